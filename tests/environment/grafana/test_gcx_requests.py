"""The request sequences that gcx sends, as read from its source."""

import yaml

from tests.environment.grafana.shop import LOKI, PROMETHEUS, rule

DASHBOARDS = "/apis/dashboard.grafana.app/v1beta1/namespaces/default/dashboards"
FOLDERS = "/apis/folder.grafana.app/v1beta1/namespaces/default/folders"
RULES = "/apis/rules.alerting.grafana.app/v0alpha1/namespaces/default/alertrules"


def resource(kind, name, spec, folder=""):
    return {
        "kind": kind,
        "metadata": {"name": name, "annotations": {"grafana.app/folder": folder}},
        "spec": spec,
    }


def push(client, path, body, **params):
    """GET, then PUT with the stored version, or POST when there is none."""
    found = client.send("GET", f"{path}/{body['metadata']['name']}")
    if found.status == 404:
        assert (found.json()["kind"], found.json()["reason"]) == ("Status", "NotFound")
        return client.expect(201, "POST", path, body, **params)
    metadata = body["metadata"] | {"resourceVersion": found.json()["metadata"]["resourceVersion"]}
    return client.expect(200, "PUT", f"{path}/{metadata['name']}", body | {"metadata": metadata}, **params)


def test_config_check_and_discovery(client):
    assert client.get("/bootdata")["settings"]["namespace"] == "default"
    assert client.get("/api/health")["version"].startswith("12.")
    client.expect(404, "GET", "/api")
    kinds = {}
    for group in client.get("/apis")["groups"]:
        assert client.get(f"/apis/{group['name']}")["preferredVersion"] == group["preferredVersion"]
        for version in group["versions"]:
            for found in client.get(f"/apis/{version['groupVersion']}")["resources"]:
                listing = client.get(f"/apis/{version['groupVersion']}/namespaces/default/{found['name']}")
                kinds[listing["kind"]] = group["preferredVersion"]["version"]
    assert kinds == {
        **dict.fromkeys(("DashboardList", "FolderList"), "v1beta1"),
        **dict.fromkeys(("AlertRuleList", "RecordingRuleList"), "v0alpha1"),
    }


def test_queries_fall_back_to_the_classic_endpoint(client):
    for source, expr, fields in ((PROMETHEUS, "sum(load)", 2), (LOKI, '{service="api"}', 6)):
        query = {"refId": "A", "datasource": source, "expr": expr, "intervalMs": 60000, "instant": True}
        body = {"queries": [query], "from": "now-1m", "to": "now"}
        client.post("/apis/query.grafana.app/v0alpha1/namespaces/default/query", body, 404)
        (frame,) = client.post("/api/ds/query", body)["results"]["A"]["frames"]
        assert len(frame["schema"]["fields"]) == fields
    assert client.get("/api/datasources/uid/loki/resources/label/service/values")["data"] == [
        "api",
        "cart",
        "pay.v2",
    ]
    assert client.get("/api/datasources/uid/prometheus/resources/api/v1/label/tier/values")["data"] == [
        "back",
        "front",
    ]


def test_push_list_search_and_delete(client):
    push(client, FOLDERS, resource("Folder", "team", {"title": "Team"}, "ops"))
    for name in ("b", "a", "a"):
        push(client, DASHBOARDS, resource("Dashboard", name, {"title": name.upper(), "tags": [name]}, "team"))
    classic = client.get("/api/dashboards/uid/a")
    assert (classic["dashboard"]["version"], classic["meta"]["folderTitle"]) == (2, "Team")
    assert client.get(f"{DASHBOARDS}/a")["spec"]["tags"] == ["a"]

    page = client.get(DASHBOARDS, limit=1)
    rest = client.get(DASHBOARDS, limit=1, **{"continue": page["metadata"]["continue"]})
    assert [item["metadata"]["name"] for item in page["items"] + rest["items"]] == ["a", "b"]
    assert "continue" not in rest["metadata"]
    history = client.get(
        DASHBOARDS, labelSelector="grafana.app/get-history=true", fieldSelector="metadata.name=a"
    )
    assert [item["metadata"]["generation"] for item in history["items"]] == [2, 1]
    found = client.get(
        "/apis/dashboard.grafana.app/v0alpha1/namespaces/default/search", type="dashboard", tag="b"
    )
    hit = {"resource": "dashboards", "name": "b", "title": "B", "folder": "team", "tags": ["b"]}
    assert found == {"totalHits": 1, "hits": [hit]}

    client.expect(400, "DELETE", f"{FOLDERS}/team")
    client.expect(200, "DELETE", f"{DASHBOARDS}/a")
    client.expect(404, "GET", "/api/dashboards/uid/a")


def test_conflicts_and_patches(client):
    created = client.post(DASHBOARDS, resource("Dashboard", "a", {"title": "A", "tags": ["x"]}), 201)
    assert client.post(DASHBOARDS, created, 409)["reason"] == "AlreadyExists"
    merge = {"content-type": "application/merge-patch+json"}
    assert (
        client.expect(200, "PATCH", f"{DASHBOARDS}/a", {"spec": {"tags": None}}, merge)["spec"]["tags"] == []
    )
    listed = {"content-type": "application/json-patch+json"}
    add = [{"op": "add", "path": "/spec/tags/-", "value": "y"}]
    assert client.expect(200, "PATCH", f"{DASHBOARDS}/a", add, listed)["spec"]["tags"] == ["y"]
    for bad in ([{"op": "remove", "path": "/nothing"}], [{"op": "add"}], [3], [{"op": "move", "path": 1}]):
        client.expect(422, "PATCH", f"{DASHBOARDS}/a", bad, listed)
    assert client.expect(409, "PUT", f"{DASHBOARDS}/a", created)["reason"] == "Conflict"


def test_a_dry_run_changes_nothing(client):
    push(client, DASHBOARDS, resource("Dashboard", "a", {"title": "A"}))
    before = client.get("/api/search")
    assert (
        push(client, DASHBOARDS, resource("Dashboard", "a", {"title": "New"}), dryRun="All")["spec"]["title"]
        == "New"
    )
    push(client, FOLDERS, resource("Folder", "new", {"title": "New"}), dryRun="All")
    client.expect(200, "DELETE", f"{DASHBOARDS}/a", {"dryRun": ["All"]})
    assert client.get("/api/search") == before


def test_alert_rules_round_trip(client):
    fields = {
        "noDataState": "OK",
        "notification_settings": {"receiver": "empty", "group_wait": "1m"},
    }
    saved = client.expect(
        201, "POST", "/api/v1/provisioning/alert-rules", rule(uid="r", **fields), {"x-disable-provenance": ""}
    )
    pulled = client.get(f"{RULES}/r")
    assert (pulled["spec"]["noDataState"], pulled["spec"]["expressions"]["B"]["source"]) == ("Ok", True)
    push(client, RULES, pulled)
    assert client.get("/api/v1/provisioning/alert-rules/r") == saved
    push(
        client, RULES, resource("AlertRule", "copy", pulled["spec"] | {"trigger": {"interval": "30s"}}, "ops")
    )
    (group,) = client.get("/api/prometheus/grafana/api/v1/rules", rule_uid="copy")["data"]["groups"]
    assert (group["interval"], group["rules"][0]["state"]) == (30, "firing")


def test_a_v1beta1_read_adds_the_dashboards_defaults_and_drops_its_panels(client):
    panels = [{"gridPos": {"y": 9}, "options": {}, "targets": [{"expr": "a"}]}, {"id": 4, "title": "top"}]
    saved = {"uid": "a", "title": "A", "schemaVersion": 41, "editable": False, "panels": panels}
    client.post("/api/dashboards/db", {"dashboard": saved})
    spec = client.get(f"{DASHBOARDS}/a")["spec"]
    added = {"graphTooltip": 0, "fiscalYearStartMonth": 0, "time": {"from": "now-6h", "to": "now"}}
    assert spec == spec | added | {"editable": False, "schemaVersion": 42}
    assert spec["panels"] == [
        panels[1],
        {"id": 5, "gridPos": {"y": 9}, "targets": [{"expr": "a", "refId": "A"}]},
    ]
    assert client.get(f"{DASHBOARDS.replace('v1beta1', 'v0alpha1')}/a")["spec"]["panels"] == panels


def test_selectors_take_sets(client):
    for name in "abc":
        push(client, DASHBOARDS, resource("Dashboard", name, {"title": name}))
    key = "grafana.app/deprecatedInternalID"
    for selector, names in {
        f"{key} in (2, 4),!other": "ac",
        f"{key} notin (2),{key}!=3": "c",
        f"!{key}": "",
    }.items():
        found = client.get(DASHBOARDS, labelSelector=selector)["items"]
        assert "".join(one["metadata"]["name"] for one in found) == names


def test_saving_one_rule_never_changes_its_interval(client):
    provisioning = "/api/v1/provisioning"
    group = {"interval": 900, "rules": [rule(uid="r")]}
    client.expect(200, "PUT", f"{provisioning}/folder/ops/rule-groups/shop", group)
    client.expect(200, "PUT", f"{provisioning}/alert-rules/r", rule(ruleGroup="other"))
    client.expect(409, "PUT", f"{provisioning}/alert-rules/r", rule(), {"x-disable-provenance": "true"})
    pulled = client.get(f"{RULES}/r")
    pulled["spec"]["trigger"]["interval"] = "1m"
    assert push(client, RULES, pulled)["spec"]["trigger"] == {"interval": "15m"}


def test_rules_have_no_dry_run(client):
    client.post("/api/v1/provisioning/alert-rules", rule(uid="r"), 201)
    client.expect(200, "DELETE", f"{RULES}/r", dryRun="All")
    client.expect(404, "GET", f"{RULES}/r")


def test_a_recording_rule_is_a_resource(client):
    query = {"datasourceUID": "prometheus", "relativeTimeRange": {"from": "5m", "to": "0s"}, "source": True}
    expressions = {"A": query | {"model": {"expr": "count(load)", "instant": True}}}
    spec = {"title": "n", "metric": "loads", "targetDatasourceUID": "prometheus", "expressions": expressions}
    push(client, RULES.replace("alertrules", "recordingrules"), resource("RecordingRule", "n", spec, "ops"))
    reply = client.get("/api/datasources/proxy/uid/prometheus/api/v1/query", query="loads")
    assert reply["data"]["result"][0]["value"][1] == "3"


def test_routing_is_exported_as_provisioning_files(client):
    base = "/api/v1/provisioning"
    assert client.get(f"{base}/mute-timings/export", format="json") == {"apiVersion": 1}
    night = {"name": "night", "time_intervals": [{"weekdays": ["sunday"]}]}
    client.post(f"{base}/mute-timings", night, 201)
    chat = {"uid": "c", "type": "slack", "settings": {"url": "https://chat.invalid"}}
    client.post(f"{base}/contact-points", chat | {"name": "chat"}, 202)
    tree = {"receiver": "chat", "routes": [{"mute_time_intervals": ["night"]}]}
    client.expect(202, "PUT", f"{base}/policies", tree)

    redacted = chat | {"settings": {"url": "[REDACTED]"}, "disableResolveMessage": False}
    for path, key, item in (
        ("mute-timings", "muteTimes", night),
        ("mute-timings/night", "muteTimes", night),
        ("policies", "policies", tree),
        ("contact-points", "contactPoints", {"name": "chat", "receivers": [redacted]}),
    ):
        wanted = {"apiVersion": 1, key: [{"orgId": 1, **item}]}
        assert client.get(f"{base}/{path}/export", format="json") == wanted
        assert yaml.safe_load(client.send("GET", f"{base}/{path}/export").text) == wanted
    client.expect(404, "GET", f"{base}/mute-timings/day/export")
    client.expect(400, "GET", f"{base}/policies/export", format="hcl")
