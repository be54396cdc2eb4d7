"""Real clients, over HTTP: the mcp-grafana binary and the grafana-client package."""

import json

import anyio
import mcp_grafana
import pytest
from grafana_client import GrafanaApi
from grafana_client.client import GrafanaClientError
from mcp import Client as McpClient
from mcp import StdioServerParameters

from obsbench_environment.server import serving
from obsbench_environment.wire import Response
from tests.environment.grafana.shop import PROMETHEUS, rule

TOOLS = "search,datasource,prometheus,loki,tempo,alerting,dashboard,folder,navigation,annotations"
PANEL = {
    "id": 1,
    "title": "Load",
    "type": "stat",
    "datasource": PROMETHEUS,
    "targets": [{"refId": "A", "expr": "load"}],
}


def with_mcp(grafana, scenario):
    async def main(url):
        server = StdioServerParameters(
            command=str(mcp_grafana.get_binary_path()),
            args=["--usage-stats=disabled", "--log-level=error", "--enabled-tools", TOOLS],
            env={"GRAFANA_URL": url},
        )
        async with McpClient(server) as session:

            async def call(tool, /, fails=False, **arguments):
                result = await session.call_tool(tool, arguments)
                text = result.content[0].text
                assert bool(result.is_error) == fails, text
                return json.loads(text) if text.startswith(("{", "[", "null")) else text

            await scenario(call)

    with serving(grafana) as url:
        anyio.run(main, url)


@pytest.mark.parametrize("read_path", ["/apis/dashboard.grafana.app/v1beta1", "/api/dashboards/uid/shop"])
def test_mcp_dashboards(client, read_path):
    paths = []

    def grafana(request):
        paths.append(request.path)
        if request.path.startswith("/apis") and not read_path.startswith("/apis"):
            return Response.of_json({"message": "Not found"}, 404)
        return client.grafana(request)

    async def scenario(call):
        assert (await call("create_folder", title="Team", uid="team", parentUid="ops"))["uid"] == "team"
        assert "Team" in str(await call("search_folders", query="tea"))
        model = {"uid": "shop", "title": "Shop", "panels": [PANEL]}
        assert (await call("update_dashboard", dashboard=model, folderUid="team", message="first"))[
            "version"
        ] == 1
        assert "412" in await call("update_dashboard", fails=True, dashboard=model)
        rename = {"op": "replace", "path": "$.panels[0].title", "value": "Renamed"}
        await call("update_dashboard", uid="shop", operations=[rename])
        found = await call("get_dashboard_by_uid", uid="shop")
        assert (found["dashboard"]["panels"][0]["title"], found["meta"]["folderUid"]) == ("Renamed", "team")
        assert (await call("get_dashboard_by_uid", uid="shop", version=1))["dashboard"]["panels"] == [PANEL]
        assert "first" in str(await call("list_dashboard_versions", uid="shop"))
        assert (await call("get_dashboard_summary", uid="shop"))["panelCount"] == 1
        assert await call("get_dashboard_property", uid="shop", jsonPath="$.panels[*].title") == ["Renamed"]
        assert (await call("get_dashboard_panel_queries", uid="shop"))[0]["query"] == "load"
        assert [hit["uid"] for hit in (await call("search_dashboards", query="sho"))["dashboards"]] == [
            "shop"
        ]
        assert "not found" in (await call("get_dashboard_by_uid", fails=True, uid="nope")).lower()
        assert "/goto/" in await call(
            "generate_deeplink", resourceType="dashboard", dashboardUid="shop", shorten=True
        )

    with_mcp(grafana, scenario)
    assert any(path.startswith(read_path) for path in paths)


def test_mcp_datasources_and_annotations(client):
    async def scenario(call):
        assert [s["uid"] for s in (await call("list_datasources"))["datasources"]] == [
            "loki",
            "prometheus",
            "tempo",
        ]
        assert (await call("get_datasource", name="Loki"))["uid"] == "loki"
        assert "Successfully queried" in str(await call("check_datasources_health", uids=["prometheus"]))
        await call("create_annotation", text="deploy", tags=["release"], time=1000)
        await call("create_annotation", format="graphite", what="restart", when=5, tags=["ops"])
        await call("update_annotation", id=1, text="deploy v2")
        assert "deploy v2" in str(await call("get_annotations", tags=["release"]))
        await call("delete_annotation", id=1)
        tags = str(await call("get_annotation_tags"))
        assert ("ops" in tags, "release" in tags) == (True, False)

    with_mcp(client.grafana, scenario)


def test_mcp_alerting(client):
    fields = {
        "title": "High load",
        "folder_uid": "ops",
        "rule_group": "shop",
        "condition": "B",
        "data": rule()["data"],
        "no_data_state": "OK",
        "exec_err_state": "Alerting",
        "org_id": 1,
        "for": "5m",
    }

    async def scenario(call):
        await call(
            "alerting_routing_write",
            operation="create_contact_point",
            name="mail",
            type="email",
            settings={"addresses": "a@example.com"},
        )
        assert "mail" in str(
            await call("alerting_manage_routing", operation="get_contact_point", contact_point_title="mail")
        )
        assert "empty" in str(await call("alerting_manage_routing", operation="get_notification_policies"))
        client.post(
            "/api/v1/provisioning/mute-timings",
            {"name": "night", "time_intervals": [{"weekdays": ["sunday"]}]},
            201,
        )
        assert "night" in str(await call("alerting_manage_routing", operation="get_time_intervals"))

        routed = {"notification_settings": {"receiver": "mail"}, "labels": {"severity": "page"}}
        uid = (await call("alerting_rules_write", operation="create", **fields, **routed))["uid"]
        assert [
            r["state"] for r in await call("alerting_rules_read", operation="list", states=["firing"])
        ] == ["firing"]
        assert "pay.v2" in str(await call("alerting_rules_read", operation="get", rule_uid=uid))
        assert not await call("alerting_rules_read", operation="list", search_folder="other")
        await call("alerting_rules_write", operation="update", rule_uid=uid, **fields | {"for": "10m"})
        assert [r["state"] for r in await call("alerting_rules_read", operation="list")] == ["pending"]
        assert len(await call("alerting_rules_read", operation="versions", rule_uid=uid)) == 2
        assert "folder does not exist" in await call(
            "alerting_rules_write", fails=True, operation="create", **fields | {"folder_uid": "nope"}
        )
        await call("alerting_rules_write", operation="delete", rule_uid=uid)

        silence = {
            "matchers": [{"name": "service", "value": "api", "isRegex": False, "isEqual": True}],
            "starts_at": "2023-11-15T00:00:00Z",
            # mcp-grafana refuses an end that has passed on its own clock.
            "ends_at": "2200-01-01T00:00:00Z",
            "comment": "maintenance",
        }
        created = (await call("alerting_silences_write", operation="create", **silence))["silenceID"]
        assert "maintenance" in str(await call("alerting_silences_read", operation="list"))
        await call("alerting_silences_write", operation="delete", silence_id=created)
        assert "expired" in str(await call("alerting_silences_read", operation="get", silence_id=created))

    with_mcp(client.grafana, scenario)
    assert client.get("/api/v1/provisioning/alert-rules") == []


def test_grafana_client(client):
    with serving(client.grafana) as url:
        api = GrafanaApi.from_url(url)
        assert api.connect()["version"].startswith("12.")
        assert api.user.get_actual_user()["login"] == "admin"
        assert api.organization.get_current_organization()["id"] == 1
        assert api.datasource.find_datasource("Loki")["uid"] == "loki"
        assert api.datasource.health("prometheus")["status"] == "OK"
        answer = api.datasource.smartquery(api.datasource.get_datasource_by_uid("prometheus"), "1+1")
        assert answer["results"]["test"]["frames"][0]["data"]["values"][1][0] == 2

        folder = api.folder.create_folder("Team", parent_uid="ops")
        assert api.folder.move_folder(folder["uid"], "")["version"] == 2
        assert api.folder.update_folder(folder["uid"], title="Squad", overwrite=True)["title"] == "Squad"
        saved = api.dashboard.update_dashboard(
            {"dashboard": {"title": "Shop", "tags": ["a"]}, "folderUid": folder["uid"]}
        )
        api.dashboard.update_dashboard(api.dashboard.get_dashboard(saved["uid"]))
        assert api.dashboard_versions.restore_dashboard_by_uid(saved["uid"], 1)["version"] == 3
        assert [hit["folderTitle"] for hit in api.search.search_dashboards(tag="a")] == ["Squad"]
        note = api.annotations.add_annotation(dashboard_uid=saved["uid"], text="deploy", tags=["x"])
        assert [found["id"] for found in api.annotations.find_annotations(tags=["x"])] == [note["id"]]

        created = api.alertingprovisioning.create_alertrule(rule(), disable_provenance=True)
        assert api.alertingprovisioning.get_rule_group("ops", "shop")["rules"] == [created]
        api.alertingprovisioning.delete_alertrule(created["uid"])
        assert api.alertingprovisioning.get_alertrules_all() == []

        api.folder.delete_folder(folder["uid"])
        with pytest.raises(GrafanaClientError, match="Dashboard not found"):
            api.dashboard.get_dashboard(saved["uid"])
