"""Alert rules: replaying them, their live state, and the APIs that store them."""

from itertools import groupby

import pytest

from obsbench_environment.grafana.alerting import inputs, replay_rule
from tests.environment.grafana.shop import NOW, above, expression_node, query_node, rule, stores

RULES = "/api/v1/provisioning/alert-rules"
RULER = "/api/ruler/grafana/api/v1/rules"
STATE = "/api/prometheus/grafana/api/v1/rules"
EDITABLE = {"x-disable-provenance": "true"}


def replay(model, minutes=90):
    return replay_rule(stores(), model, 60, NOW - minutes * 60, NOW)


def changes(evaluations, service=None):
    """How many minutes ago each run of states began, for one service's instance or else for all."""

    def states(evaluation):
        return "+".join(i.state for i in evaluation.instances if service in (None, i.labels.get("service")))

    return [((NOW - next(run).time) // 60, state) for state, run in groupby(evaluations, states)]


def last(ref_id, source, reducer="last"):
    return expression_node(ref_id, type="reduce", expression=source, reducer=reducer)


def test_for_and_keep_firing_for():
    assert changes(replay(rule()), "cart") == [
        (90, "Normal"),
        (39, "Pending"),
        (34, "Alerting"),
        (19, "Normal"),
    ]
    assert changes(replay(rule(**{"for": "0s"})), "cart") == [
        (90, "Normal"),
        (39, "Alerting"),
        (19, "Normal"),
    ]
    assert changes(replay(rule(**{"for": "30m"})), "cart") == [
        (90, "Normal"),
        (39, "Pending"),
        (19, "Normal"),
    ]
    kept = replay(rule(keep_firing_for="10m"))
    assert changes(kept, "cart")[-2:] == [(34, "Alerting"), (9, "Normal")]
    assert [instance.recovering for instance in kept[-11].firing] == [True]


def test_instances_carry_the_rules_labels():
    (instance,) = replay(rule(labels={"severity": "page", "owner": "{{ $labels.tier }}-team"}))[-1].firing
    own = {"__name__": "load", "service": "pay.v2", "tier": "back"}
    assert instance.labels == own | {"severity": "page", "owner": "back-team", "alertname": "High load"}


@pytest.mark.parametrize(
    ("handling", "expected"),
    [
        ("NoData", [(55, "Pending+Alerting"), (54, "Pending"), (50, "NoData")]),
        ("OK", [(55, "Normal")]),
        ("KeepLast", []),
        ("Alerting", []),
    ],
)
def test_no_data(handling, expected):
    model = rule(query_node("A", "flaky", instant=True), above("B", "A", 0), noDataState=handling)
    assert changes(replay(model)) == [(90, "Pending"), (85, "Alerting"), *expected]


def test_a_series_that_vanishes_resolves_after_two_evaluations():
    model = rule(query_node("A", "flaky or vector(0)", instant=True), above("B", "A", 0), **{"for": "0s"})
    assert changes(replay(model), "api") == [(90, "Alerting"), (54, "")]


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([query_node("A", "load"), above("B", "A", 5)], "only reduced data can be alerted on"),
        ([query_node("A", "sum("), last("B", "A")], "parse error"),
        ([query_node("A", "load", uid="gone")], "Data source not found"),
        ([query_node("A", '{service="api"}', uid="loki", maxLines=1), last("B", "A")], "wide series"),
        ([query_node("A", "load", instant=True, range=True), last("B", "A")], "duplicate results"),
    ],
)
def test_rules_that_save_but_cannot_run(client, nodes, words):
    client.post(RULES, rule(*nodes), 201)
    (shown,) = client.get(STATE)["data"]["groups"][0]["rules"]
    assert (shown["health"], shown["state"], words in shown["lastError"]) == ("error", "inactive", True)
    assert changes(replay(rule(*nodes), 10)) == [(10, "Pending"), (5, "Error")]
    assert changes(replay(rule(*nodes, execErrState="Alerting"), 10)) == [(10, "Pending"), (5, "Alerting")]
    quiet = replay(rule(*nodes, execErrState="OK"), 10)
    assert (changes(quiet), words in quiet[-1].error) == ([(10, "Normal")], True)


def test_a_recovery_threshold_holds_an_alert_until_it_is_crossed():
    def cart(recovers_below):
        node = above("B", "A", 5, unloadEvaluator={"type": "lt", "params": [recovers_below]})
        return changes(replay(rule(query_node("A", "load", instant=True), node)), "cart")[-1]

    assert (cart(3), cart(1)) == ((19, "Normal"), (34, "Alerting"))


def test_paused_and_malformed_rules():
    assert changes(replay(rule(isPaused=True))) == [(90, "")]
    assert all("no queries" in evaluation.error for evaluation in replay({"title": "x"}))


ERRORS = 'sum by (service) (count_over_time({service=~".+"} |= "error" [1m]))'


@pytest.mark.parametrize("offset", [0, 7])
@pytest.mark.parametrize(
    ("node", "requests"),
    [
        (query_node("A", "topk(1, load)", instant=True), 1),
        (query_node("A", "scalar(sum(load))", instant=True), 1),
        (query_node("A", "load > 5", seconds=300), 1),
        (query_node("A", "rate(requests_total[$__rate_interval]) * load", interval="45s"), 1),
        (query_node("A", "flaky", seconds=900, intervalMs=120_000), 1),
        (query_node("A", "load @ end()", instant=True), 71),
        (query_node("A", "load[2m]", instant=True), 72),
        (query_node("A", ERRORS, uid="loki", queryType="instant"), 1),
        (query_node("A", ERRORS, uid="loki", step="30s"), 1),
    ],
)
def test_sharing_one_request_gives_what_each_evaluation_alone_would(node, requests, offset, monkeypatch):
    sent = []
    counting = {uid: lambda r, store=store: sent.append(r) or store(r) for uid, store in stores().items()}

    def values():
        found = replay_rule(
            counting, rule(node, last("B", "A", "sum")), 60, NOW - 4200 - offset, NOW - offset
        )
        assert not any(evaluation.error for evaluation in found)
        return [
            sorted(((sorted(i.labels.items()), i.state, i.value) for i in e.instances), key=str)
            for e in found
        ]

    monkeypatch.setattr(inputs, "POINTS_PER_REQUEST", 10_000)
    shared = values()
    assert offset or len(sent) == requests
    monkeypatch.setattr(inputs, "POINTS_PER_REQUEST", 997)
    assert values() == shared
    monkeypatch.setattr(inputs, "_shared", lambda *_: None)
    assert values() == shared


def test_replay_through_a_grafana(client):
    assert replay_rule(client.grafana, rule(), 60, NOW - 5400, NOW) == replay(rule())


def test_live_state(client):
    notes = {"summary": "{{ $labels.service }} is at {{ $values.A }}"}
    client.post(RULES, rule(uid="fires", annotations=notes), 201)
    client.post(RULES, rule(uid="waits", **{"for": "10m"}), 201)
    client.post(RULES, rule(uid="sleeps", isPaused=True), 201)
    (group,) = client.get(STATE)["data"]["groups"]
    assert (group["name"], group["file"], group["interval"]) == ("shop", "Ops", 60)
    assert [shown["state"] for shown in group["rules"]] == ["firing", "pending", "inactive"]
    alert = group["rules"][0]["alerts"][0]
    assert (alert["state"], alert["activeAt"], alert["value"]) == (
        "Alerting",
        "2023-11-14T23:58:00Z",
        "1e+00",
    )
    assert alert["annotations"] == {"summary": "pay.v2 is at 10"}
    assert [r["uid"] for r in client.get(STATE, state="pending")["data"]["groups"][0]["rules"]] == ["waits"]
    narrowed = client.get(STATE, matcher='{"name":"service","value":"cart","isEqual":true}', rule_uid="fires")
    assert [alert["state"] for alert in narrowed["data"]["groups"][0]["rules"][0]["alerts"]] == ["Normal"]


def test_a_silence_suppresses_the_alerts_that_it_matches(client):
    base = "/api/alertmanager/grafana/api/v2"
    client.post(RULES, rule(), 201)
    silence = {
        "matchers": [{"name": "service", "value": "pay.*", "isRegex": True}],
        "startsAt": "2023-11-14T00:00:00Z",
        "endsAt": "2023-11-15T02:00:00Z",
        "comment": "known",
        "createdBy": "me",
    }
    client.post(f"{base}/silences", silence | {"endsAt": "2023-11-14T01:00:00Z"}, 400)
    client.post(f"{base}/silences", silence | {"matchers": []}, 400)
    uid = client.post(f"{base}/silences", silence, 202)["silenceID"]
    assert [alert["status"]["silencedBy"] for alert in client.get(f"{base}/alerts")] == [[uid]]
    client.expect(200, "DELETE", f"{base}/silence/{uid}")
    assert client.get(f"{base}/silence/{uid}")["status"] == {"state": "expired"}
    assert [alert["status"]["state"] for alert in client.get(f"{base}/alerts")] == ["active"]


@pytest.mark.parametrize(
    "fields",
    [
        {"folderUID": "nope"},
        {"title": ""},
        {"noDataState": "Ok"},
        {"for": 300},
        {"condition": "Z"},
        {"data": [query_node("B", "load", seconds=0)]},
        {"notification_settings": {"receiver": "nobody"}},
    ],
)
def test_invalid_rules(client, fields):
    client.post(RULES, rule(**fields), 400)
    assert client.get(RULES) == []


def test_the_interval_belongs_to_the_group(client):
    group = "/api/v1/provisioning/folder/ops/rule-groups/shop"
    saved = client.post(RULES, rule(**{"for": "5m0s"}), 201)
    assert (saved["for"], saved["data"][0]["model"]["maxDataPoints"]) == ("5m", 43200)
    client.expect(400, "PUT", group, {"interval": 15})
    client.expect(200, "PUT", group, {"interval": 30})
    client.post(RULES, rule(title="Second"), 201)
    assert (client.get(group)["interval"], len(client.get(group)["rules"])) == (30, 2)
    client.expect(200, "PUT", group, {"interval": 30, "rules": [saved]})
    assert client.get(RULES) == [saved]
    assert client.get(f"{RULES}/export", format="json")["groups"][0]["interval"] == "30s"


def test_the_ruler_and_provisioning_apis_share_rules(client):
    saved = client.expect(201, "POST", RULES, rule(uid="r", labels={"a": "b"}), EDITABLE)
    (group,) = client.get(RULER)["Ops"]
    assert "no changes" in client.post(f"{RULER}/ops", group, 202)["message"]
    group["rules"][0]["for"] = "2m"
    assert client.post(f"{RULER}/ops", group, 202)["updated"] == ["r"]
    assert client.get(f"{RULES}/r") == saved | {"for": "2m"}
    assert [old["for"] for old in client.get("/api/ruler/grafana/api/v1/rule/r/versions")] == ["2m", "5m"]
    client.expect(200, "PUT", f"{RULES}/r", saved)
    assert "provisioning" in client.post(f"{RULER}/ops", group, 400)["message"]


def test_routing_objects_cannot_be_removed_while_in_use(client):
    base = "/api/v1/provisioning"
    point = {"uid": "pd", "name": "pager", "type": "pagerduty", "settings": {"integrationKey": "k"}}
    client.post(f"{base}/contact-points", point | {"settings": {}}, 400)
    assert client.post(f"{base}/contact-points", point, 202)["settings"] == {"integrationKey": "[REDACTED]"}
    route = {
        "receiver": "pager",
        "object_matchers": [["severity", "=", "page"]],
        "mute_time_intervals": ["night"],
    }
    policy = client.get(f"{base}/policies") | {"routes": [route]}
    client.expect(400, "PUT", f"{base}/policies", policy)
    client.post(f"{base}/mute-timings", {"name": "night", "time_intervals": [{"weekdays": ["sunday"]}]}, 201)
    client.expect(202, "PUT", f"{base}/policies", policy)
    client.expect(202, "PUT", f"{base}/contact-points/pd", point | {"name": "on call"})
    assert client.get(f"{base}/policies")["routes"][0]["receiver"] == "on call"
    client.expect(409, "DELETE", f"{base}/contact-points/pd")
    client.expect(409, "DELETE", f"{base}/mute-timings/night")
    client.expect(202, "DELETE", f"{base}/policies")
    client.expect(202, "DELETE", f"{base}/contact-points/pd")
    client.expect(204, "DELETE", f"{base}/mute-timings/night")
    client.expect(202, "PUT", f"{base}/templates/short", {"template": "{{ .Status }}"})
    assert [template["name"] for template in client.get(f"{base}/templates")] == ["short"]
