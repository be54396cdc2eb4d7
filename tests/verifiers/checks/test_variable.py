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
