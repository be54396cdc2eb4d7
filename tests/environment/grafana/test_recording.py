import pytest

from obsbench_environment.grafana.alerting import replay_rule
from tests.environment.grafana.shop import NOW, PROMETHEUS, above, expression_node, query_node, rule, stores

RULES = "/api/v1/provisioning/alert-rules"
API = "/api/datasources/proxy/uid/prometheus/api/v1"
RANGE = {"start": NOW - 3600, "end": NOW, "step": 60}


def recording(metric, *nodes, **more):
    return rule(*nodes, title=metric, record={"metric": metric, "from": nodes[-1]["refId"]}, **more)


def record(client, metric, expr, **more):
    return client.post(RULES, recording(metric, query_node("A", expr, instant=True), **more), 201)


def series(client, query, **params):
    found = client.get(f"{API}/{'query_range' if 'step' in params else 'query'}", query=query, **params)
    return {
        frozenset(one["metric"].items()): one.get("values") or one["value"] for one in found["data"]["result"]
    }


@pytest.mark.parametrize(
    "shape",
    [
        "sum(X)",
        "X / on (tier) group_right sum by (tier, service) (rate(requests_total[5m]))",
        "topk(1, X * 1)",
        "X * scalar(sum(load @ end()))",
        "max_over_time(X[10m:1m])",
        "(X > 6) * 1 or sum by (tier) (flaky)",
    ],
)
def test_a_recorded_metric_answers_as_its_query_does(client, shape):
    record(client, "tier:load:sum", "sum by (tier) (load)")
    for params in ({}, RANGE):
        wanted = series(client, shape.replace("X", "(sum by (tier) (load))"), **params)
        assert wanted and series(client, shape.replace("X", "(tier:load:sum)"), **params) == wanted


def test_samples_fall_on_the_interval_and_have_the_rules_labels(client):
    record(client, "busy", 'load{service="api"}', labels={"tier": "mine"})
    ((labels, points),) = series(client, "busy[3m]").items()
    assert dict(labels) == {"__name__": "busy", "service": "api", "tier": "mine"}
    assert points == [[NOW - 120, "1"], [NOW - 60, "1"], [NOW, "1"]]


def test_a_series_that_ends_stays_for_the_lookback_since_grafana_marks_none_as_stale(client):
    record(client, "high", 'load{service="cart"} > 5')
    ((_, points),) = series(client, "high", **RANGE).items()
    assert points[-1][0] == NOW - 1200 + 240


def test_rules_read_logs_expressions_and_each_other(client):
    lines = query_node("A", 'sum by (service) (count_over_time({service=~".+"}[1m]))', "loki")
    last = expression_node("B", type="reduce", expression="A", reducer="last")
    client.post(RULES, recording("lines", lines, last), 201)
    record(client, "all_lines", "sum(lines)")
    body = {"queries": [{"datasource": PROMETHEUS, "expr": "all_lines", "instant": True}]}
    (frame,) = client.post("/api/ds/query", body)["results"]["A"]["frames"]
    assert frame["data"]["values"][1] == [18]


def test_recorded_metrics_are_listed(client):
    record(client, "tier:load:sum", "sum by (tier) (load)")
    assert {"tier:load:sum", "load"} < set(client.get(f"{API}/label/__name__/values")["data"])
    match = {"match[]": 'tier:load:sum{tier!="front"}'}
    assert client.get(f"{API}/label/tier/values", **match)["data"] == ["back"]
    assert client.get(f"{API}/series", **match)["data"] == [{"__name__": "tier:load:sum", "tier": "back"}]


def test_a_rule_that_cannot_run_writes_nothing(client):
    record(client, "paused", "load", isPaused=True)
    record(client, "itself", "itself + 1")
    record(client, "misspelt", "sum(")
    unreduced = client.post(RULES, recording("unreduced", query_node("A", "load", intervalMs=60000)), 201)
    assert series(client, "paused or itself or misspelt or unreduced") == {}
    (group,) = client.get("/api/prometheus/grafana/api/v1/rules", rule_uid=unreduced["uid"])["data"]["groups"]
    assert "only numbers can be recorded" in group["rules"][0]["lastError"]


def test_no_rule_changes_a_stored_metric(client):
    before = series(client, "load")
    record(client, "load", "vector(7)")
    assert series(client, "load") == before


def test_a_read_of_too_many_evaluations_is_refused(client):
    record(client, "copy", "load")
    assert (
        "evaluations" in client.expect(422, "GET", f"{API}/query", query="max_over_time(copy[1y])")["error"]
    )


def test_a_replay_reads_what_recording_rules_write():
    def firing(expr, *recording_rules):
        alert = rule(query_node("A", expr, instant=True), above("B", "A", 5))
        evaluations = replay_rule(stores(), alert, 60, NOW - 3600, NOW, recording_rules)
        return [[one.labels["service"] for one in evaluation.firing] for evaluation in evaluations]

    copy = recording("copy", query_node("A", "load", instant=True), interval=60)
    assert any(firing("load")) and firing("copy", copy) == firing("load")
