from random import Random

import pytest

from obsbench_environment.wire import Request
from obsbench_language.errors import TaskError
from obsbench_verifiers.checks.alerts.offsets import brought_forward, lag_of
from obsbench_verifiers.checks.alerts.routing import receivers
from obsbench_verifiers.checks.alerts.rules import RuleSet
from obsbench_verifiers.checks.alerts.terms import terms_of
from obsbench_verifiers.checks.alerts.thinning import thinned
from tests.verifiers.checks.saving import graded, mangled, name_of

LAG = "sum by (consumergroup) (kafka_consumergroup_lag)"
HISTORIES = [{"scenario": "consumer-lag", "victim": "notifications"}]


def node(ref_id, **model):
    return {"refId": ref_id, "datasourceUid": "__expr__", "model": model}


def rule(expr=LAG, above=100, reducer=None, instant=True, **more):
    query = {
        "refId": "A",
        "datasourceUid": "prometheus",
        "relativeTimeRange": {"from": 600, "to": 0},
        "model": {"expr": expr, "instant": instant and not reducer},
    }
    reduced = [node("B", type="reduce", expression="A", reducer=reducer)] if reducer else []
    conditions = [{"evaluator": {"type": "gt", "params": [above]}}]
    threshold = node("C", type="threshold", expression="B" if reducer else "A", conditions=conditions)
    place = {"title": "lag", "folderUID": "data", "ruleGroup": "mine"}
    states = {"noDataState": "OK", "execErrState": "OK", "for": "5m"}
    return {**place, **states, "condition": "C", "data": [query, *reduced, threshold], **more}


def check(*rules, **settings):
    usual = {"title": "Lag", "condition": {"query": LAG, "above": 100, "for": "5m"}, "histories": HISTORIES}
    saves = (Request.with_json("POST", "/api/v1/provisioning/alert-rules", one) for one in rules)
    return graded("alert_rule", usual | settings, *saves)


def math(expression, **queries):
    (query, *_), saved = rule()["data"], rule()
    data = [query | {"refId": ref, "model": {"expr": expr, "instant": True}} for ref, expr in queries.items()]
    return saved | {"data": [*data, node("C", type="math", expression=expression)]}


def recording(metric, expr):
    record = {"metric": metric, "from": "A"}
    return rule(title=metric, record=record, data=rule(expr)["data"][:1])


# Each way to write "over LIMIT", as the rules to save.
FORMS = {
    "a filter": lambda limit: [rule(f"{LAG} > {limit}", 0)],
    "reversed": lambda limit: [rule(f"{limit} < {LAG}", 0)],
    "a boolean": lambda limit: [rule(f"{LAG} / 50 > bool {limit / 50} # per 50", 0.5)],
    "a difference": lambda limit: [rule(f"{LAG} - {limit}", 0)],
    "an exclusion": lambda limit: [rule(f"{LAG} unless {LAG} <= {limit}", 0)],
    "clamped": lambda limit: [rule(f"clamp_min({LAG}, {limit})", limit)],
    "with the wait": lambda limit: [rule(f"min_over_time({LAG}[5m:30s])", limit, **{"for": "0s"})],
    "math": lambda limit: [math(f"!($A * 2 <= {2 * limit}) && $A < 1e9", A=LAG)],
    "two sides": lambda limit: [
        math(f"$A > {limit} * $B", A=f"{LAG} * (time() % 977)", B="vector(time() % 977)")
    ],
    "recorded": lambda limit: [recording("lag", LAG), rule("lag", limit)],
    "recorded as a flag": lambda limit: [recording("behind", f"{LAG} > bool {limit}"), rule("behind", 0)],
    "recorded twice": lambda limit: [recording("b", f"a > bool {limit}"), recording("a", LAG), rule("b", 0)],
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_threshold_is_found_wherever_it_is_written(form):
    result = check(*form(100))
    assert result.passed, result.sentence
    assert "must be 100" in check(*form(106)).why
    assert not check(*form(94)).passed


def behind(saved, seconds):
    query, *rest = saved["data"]
    return saved | {"data": [query | {"relativeTimeRange": {"from": 600, "to": seconds}}, *rest]}


LATE = LAG.replace("_lag)", "_lag offset 30s)")
LAGGING = {
    "its time range": lambda limit: [behind(rule(LAG, limit), 30)],
    "an offset": lambda limit: [rule(LATE, limit)],
    "an offset before math": lambda limit: [math(f"$A / 2 > {limit / 2}", A=LATE)],
    "a recorded offset": lambda limit: [recording("lag", LATE), rule("lag", limit)],
}


@pytest.mark.parametrize("form", LAGGING.values(), ids=LAGGING)
def test_a_rule_that_waits_for_late_data_is_held_to_the_same_threshold(form):
    condition = {"query": LAG, "above": 100, "for": "5m", "delay": "3m"}
    result = check(*form(100), condition=condition | {"exact": True})
    assert result.passed, result.sentence
    assert "must be 100" in check(*form(106), condition=condition).why


@pytest.mark.parametrize(
    ("written", "without"),
    [
        ("rate(a[5m] OFFSET 1m) / rate(b[5m] offset 60s)", "rate(a[5m] ) / rate(b[5m] )"),
        ("a offset 30s - a offset 5m30s", "a  - a offset 300000ms"),
        ("a - a offset 5m", None),
        ('rate({a="b"} |= "offset 30s" [5m]) # offset 10s', None),
    ],
)
def test_only_a_short_offset_is_taken_for_a_lag(written, without):
    assert brought_forward(written, lag_of(RuleSet(rule(written)))) == (without or written)


@pytest.mark.parametrize(("interval", "passes"), [(180, True), (240, False)])
def test_a_rule_that_is_on_time_only_by_luck_fails(interval, passes):
    # No minute is sure to need an alert until the lag is three times the threshold, so any interval is on time.
    condition = {"query": [LAG, f"{LAG} / 3"], "above": 100, "for": "5m"}
    saved = rule(**{"for": "12m"})
    group = {"title": "mine", "folderUid": "data", "interval": interval, "rules": [saved]}
    save = Request.with_json("PUT", "/api/v1/provisioning/folder/data/rule-groups/mine", group)
    result = graded("alert_rule", {"title": "Lag", "condition": condition, "histories": HISTORIES}, save)
    assert (result.passed, "evaluated every 4m" in result.got) == (passes, not passes), result.sentence


@pytest.mark.parametrize(("pending", "passes"), [("2m", False), ("4m", True), ("7m", True), ("9m", False)])
def test_a_pending_period_cannot_hide_between_fair_readings(pending, passes):
    condition = {"query": [LAG, f"{LAG} * 2", f"{LAG} / 3"], "above": 100, "for": "5m"}
    saved = rule(**{"for": pending})
    assert check(saved, condition=condition).passed
    result = check(saved, condition=condition | {"exact": True})
    assert (result.passed, "a pending period" in result.got) == (passes, not passes), result.sentence


def test_an_exact_condition_may_be_waited_for_in_the_query():
    condition = {"query": LAG, "above": 100, "for": "5m", "exact": True}
    result = check(
        rule(f"({LAG}) and min_over_time({LAG}[5m:30s]) > 100", **{"for": "0s"}), condition=condition
    )
    assert result.passed, result.sentence


def test_a_near_miss_differs_by_alerting_on_a_subject_that_the_condition_filters_out():
    other = f'sum by (consumergroup) (kafka_consumergroup_lag{{consumergroup="{name_of("fulfilment")}"}})'
    condition = {"query": other, "above": 100, "for": "5m"}
    due = {"scenario": "consumer-lag", "victim": "fulfilment"}

    def with_near_miss(saved, unlike):
        return check(
            saved, condition=condition, histories=[due, HISTORIES[0] | {"fires": False, "unlike": unlike}]
        )

    assert with_near_miss(rule(other), LAG).passed
    assert not with_near_miss(rule(LAG), LAG).passed
    with pytest.raises(TaskError, match="no unseen history"):
        with_near_miss(rule(other), other)


def test_a_list_of_every_subject_fails_where_later_ones_must_be_covered():
    listed = "|".join(name_of(role) for role in ("fulfilment", "notifications"))
    for matcher, passes in ((f'consumergroup=~"{listed}"', False), ('consumergroup=~".+", topic!="x"', True)):
        saved = rule(LAG.replace("_lag)", f"_lag{{{matcher}}})"))
        assert check(saved).passed
        assert check(saved, any_subject=True).passed == passes


def test_a_similar_quantity_fails_where_the_request_defines_it():
    condition = {"query": LAG, "above": 100, "for": "5m"}
    smoothed = rule("sum by (consumergroup) (avg_over_time(kafka_consumergroup_lag[3m]))")
    assert check(smoothed, condition=condition).passed
    assert "do not come to" in check(smoothed, condition=condition | {"exact": True}).why


def test_a_namesake_in_another_folder_fails():
    assert "one was" in check(rule(), rule("vector(1)", 0, folderUID="platform"), folder="Data stores").why


@pytest.mark.parametrize("seed", range(3))
def test_any_text_splits_into_terms_that_lie_within_it(seed):
    random = Random(seed)
    words = [
        "a",
        "(",
        ")",
        " > ",
        " or ",
        "1",
        "[5m]",
        "[5m:]",
        ",",
        '"',
        "{",
        "}",
        "-",
        " by (x)",
        "#",
        "\n",
    ]
    for _ in range(300):
        text = "".join(random.choices(words, k=random.randrange(12)))
        terms = terms_of(text)
        for term in terms:
            assert text[term.start : term.end] == term.own
            terms += term.parts


EQUIVALENT = {
    "the same": rule(),
    "a reduced range": rule(reducer="last"),
    "another scale": rule(f"{LAG} / 1000", 0.1),
    "more labels": rule(LAG.replace("by (", "by (topic, ")),
    "a minute longer": rule(**{"for": "6m"}),
}
WRONG = {
    "paused": (rule(isPaused=True), "never fires"),
    "always firing": (rule(above=-1), "had not held"),
    "never firing": (rule(above=10**6), "longer than allowed"),
    "too soon": (rule(**{"for": "1m"}), "not for long enough"),
    "too late": (rule(**{"for": "15m"}), "longer than allowed"),
    "a threshold that the delay hides": (rule(above=105), "must be 100"),
    "an error that it hides": (rule(instant=False), "must run"),
    "no data": (rule(f"{LAG} > 100", 0, noDataState="NoData"), "notifies someone"),
    "no label": (rule(f"max({LAG})"), "names no one thing"),
    "one for each partition": (
        rule(f"kafka_consumergroup_lag * 0 + on (consumergroup) group_left {LAG}"),
        "one was",
    ),
}


@pytest.mark.parametrize("saved", EQUIVALENT.values(), ids=EQUIVALENT)
def test_any_equivalent_rule_passes(saved):
    result = check(saved)
    assert result.passed, result.sentence


@pytest.mark.parametrize(("saved", "why"), WRONG.values(), ids=WRONG)
def test_a_wrong_rule_fails_with_the_reason(saved, why):
    result = check(saved)
    assert not result.passed
    assert why in result.why


def test_only_one_rule_of_the_name_may_run():
    assert "one was asked for" in check(rule(), rule()).why
    assert check(rule(above=10**6, isPaused=True), rule()).passed


def test_a_task_must_have_a_history_in_which_the_rule_fires():
    with pytest.raises(TaskError, match="never fires would pass"):
        check(rule(), histories=[{"scenario": "healthy", "fires": False}])


def test_delivery_is_graded_on_the_alerts_that_fire():
    wanted = {"labels": {"team": "a"}, "receiver": "oncall-pager", "summary": True}
    right = {
        "labels": {"team": "a"},
        "notification_settings": {"receiver": "oncall-pager"},
        "annotations": {"summary": '{{ index $labels "consumergroup" }} is behind'},
    }
    assert check(rule(**right), **wanted).passed
    assert not check(rule(**right), **wanted, by_policy=True).passed
    for left_out in right:
        assert not check(rule(**right | {left_out: None}), **wanted).passed


def test_the_first_matching_route_wins_unless_it_continues():
    def route(receiver, value, **more):
        return {"receiver": receiver, "object_matchers": [["team", "=~", value]], **more}

    routes = [
        route("first", "a", **{"continue": True}),
        route("", "a|b", routes=[route("inner", "a")]),
        route("muted", "a|c", mute_time_intervals=["nights"]),
    ]
    reached = [receivers({}, {"receiver": "root", "routes": routes}, {"team": team}) for team in "abcd"]
    assert reached == [{"first", "inner"}, {"root"}, {"muted (at some times)"}, {"root"}]


@pytest.mark.parametrize(
    ("expr", "reducer", "step"), [("x", "last", 30_000), ("x", "sum", None), ("x[$__auto]", "max", None)]
)
def test_only_rules_that_do_not_depend_on_their_step_are_thinned(expr, reducer, step):
    assert thinned(rule(expr, reducer=reducer))["data"][0]["model"].get("intervalMs") == step


def test_no_malformed_rule_makes_the_check_crash():
    whole = rule(
        reducer="last",
        labels={"a": "{{ $labels.b }}"},
        annotations={"summary": "{{ $labels.consumergroup }}"},
    )
    random = Random(3)
    assert check(whole, summary=True).passed
    for _ in range(60):
        # Grafana refuses most junk elsewhere in a rule, but stores any model.
        data = [
            one | {"model": mangled(one["model"], random)} if random.random() < 0.4 else one
            for one in whole["data"]
        ]
        saved = whole | {"data": data} if random.random() < 0.8 else mangled(whole, random)
        assert check(saved, summary=True).why
