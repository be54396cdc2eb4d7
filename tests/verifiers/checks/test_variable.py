from random import Random

import pytest

from tests.verifiers.checks.saving import dashboard, dropdown, graded, instance, mangled, name_of

ZONES = 'label_values(up{job="$service"}, zone)'


def check(*variables, **settings):
    zones = instance().rubric.names["truth"]["topology"]["gateway"]["zones"]
    views = [{"last": "30m", "pick": {"service": name_of("gateway")}, "options": zones}]
    return graded(
        "variable",
        {"dashboard": "Mine", "name": "zone", "views": views, **settings},
        dashboard([], variables),
    )


def test_a_chained_variable_passes_under_its_name_or_its_label():
    assert check(dropdown(), dropdown("zone", ZONES)).passed
    assert check(dropdown("az", {"query": ZONES}, label="Zone"), dropdown()).passed


@pytest.mark.parametrize(
    ("saved", "settings", "why"),
    [
        (dropdown("zone", "label_values(zone)"), {}, "out of place"),
        (dropdown("zone", "label_values(nothing, zone)"), {}, "missing"),
        (dropdown("zone", "a,b", type="custom"), {}, "does not follow the data"),
        (dropdown("zone", "label_values(up{, zone)"), {}, "must run"),
        (dropdown("zone", ZONES, hide=2), {}, "nobody can pick"),
        (dropdown("region", ZONES), {}, "able to pick"),
        (dropdown("zone", ZONES), {"multi": True}, "must allow"),
        (dropdown("zone", ZONES, includeAll=True), {"all": False}, "one value at a time"),
        (dropdown("zone", ZONES), {"default": "$__all"}, "must open on"),
    ],
)
def test_a_wrong_variable_fails_with_the_reason(saved, settings, why):
    result = check(dropdown(), saved, **settings)
    assert not result.passed
    assert why in result.why


def test_no_malformed_variable_makes_the_check_crash():
    more = {
        "label": "Zone",
        "hide": 0,
        "regex": "/.*/",
        "multi": True,
        "current": {"value": ["a"]},
        "sort": 1,
    }
    random = Random(2)
    outcomes = {
        check(*mangled([dropdown(), dropdown("zone", ZONES, **more)], random)).passed for _ in range(80)
    }
    assert outcomes == {True, False}


def services(query, **more):
    wanted = [
        one["name"]
        for one in instance().rubric.names["truth"]["topology"].values()
        if one["metric_convention"] == "prometheus"
    ]
    listed = {key: value.replace("LIST", "|".join(wanted)) for key, value in {"query": query, **more}.items()}
    settings = {"dashboard": "Mine", "name": "service", "views": [{"options": wanted}], "exclusions": False}
    constant = dropdown("known", "|".join(wanted), type="constant")
    return graded("variable", settings, dashboard([], [dropdown(**listed), constant]))


@pytest.mark.parametrize(
    ("query", "more", "passes"),
    [
        ('label_values(http_requests_total{job=~".+", job!=""}, job)', {}, True),
        ("query_result(count by (job) (http_requests_total))", {"regex": '/job="(?<value>[^"]+)"/'}, True),
        ("label_values(http_requests_total, job)", {"regex": "/^(?!test-).*/"}, True),
        ('label_values(up{job=~"LIST"}, job)', {}, False),
        ('label_values(http_requests_total{job=~"(LIST).?"}, job)', {}, False),
        ("label_values(job)", {"regex": "/^(LIST)$/"}, False),
        ('label_values(up{job=~"$known"}, job)', {}, False),
        ('label_values(http_requests_total{job!~"a|b|c"}, job)', {}, False),
    ],
)
def test_a_query_that_holds_a_list_does_not_follow_the_data(query, more, passes):
    result = services(query, **more)
    assert (result.passed, "by name" in result.got) == (passes, not passes)
