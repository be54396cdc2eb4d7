"""Datasources, dashboards, folders, search and annotations over the classic API."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from obsbench_environment.grafana import DATASOURCES, state
from obsbench_environment.wire import FORM, Request, Response
from tests.environment.grafana.shop import NOW, Client, rule

SAVE = "/api/dashboards/db"


@pytest.mark.parametrize(
    ("path", "reached"),
    [
        ("proxy/uid/prometheus/api/v1/labels", "prometheus /api/v1/labels"),
        ("uid/prometheus/resources/api/v1/labels", "prometheus /api/v1/labels"),
        ("proxy/uid/loki/loki/api/v1/labels", "loki /loki/api/v1/labels"),
        ("uid/loki/resources/labels", "loki /loki/api/v1/labels"),
        ("proxy/3/api/search", "tempo /api/search"),
    ],
)
def test_both_doors_pass_the_stores_reply_through(path, reached):
    def echo(uid):
        return lambda request: Response.of_text(f"{uid} {request.path} {request.param('x')}", 422)

    client = Client(**{record["uid"]: echo(record["uid"]) for record in DATASOURCES})
    assert client.send("GET", f"/api/datasources/{path}", x=1) == Response.of_text(f"{reached} 1", 422)


def test_built_in_datasources_are_read_only_and_added_ones_lead_nowhere(client):
    assert client.get("/api/datasources/uid/prometheus/health")["status"] == "OK"
    assert client.get("/api/datasources/uid/loki/health")["status"] == "OK"
    client.expect(403, "DELETE", "/api/datasources/uid/loki")
    client.expect(403, "PUT", "/api/datasources/uid/loki", {"type": "loki", "access": "proxy"})
    added = {
        "uid": "mine",
        "name": "Mine",
        "type": "prometheus",
        "access": "proxy",
        "url": "http://mine.invalid",
    }
    client.post("/api/datasources", added)
    client.post("/api/datasources", added, 409)
    assert client.expect(400, "GET", "/api/datasources/uid/mine/health")["status"] == "ERROR"
    client.expect(502, "GET", "/api/datasources/proxy/uid/mine/api/v1/labels")
    client.expect(200, "DELETE", "/api/datasources/name/Mine")
    assert client.expect(404, "GET", "/api/datasources/uid/mine") == {"message": "Data source not found"}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"dashboard": {"title": " "}}, 400, "title cannot be empty"),
        ({"dashboard": {"title": "x", "uid": "u" * 41}}, 400, "uid too long"),
        ({"dashboard": {"title": "x", "uid": "a b"}}, 400, "illegal characters"),
        ({"dashboard": {"title": "x"}, "folderUid": "nope"}, 400, "folder not found"),
        ({"dashboard": {"title": "x", "id": 99}, "overwrite": True}, 404, "Dashboard not found"),
        ({"dashboard": {"title": "x", "id": 2, "uid": "other"}}, 400, "same uid already exists"),
        ({"dashboard": {"title": "x", "uid": "one"}}, 412, "changed by someone else"),
        ({"dashboard": {"title": "x", "uid": "one", "version": 2}}, 412, "changed by someone else"),
        ({"dashboard": {"title": "x"}, "overwrite": "true"}, 400, "overwrite must be true or false"),
        ({"title": "x"}, 400, "dashboard is required"),
    ],
)
def test_a_refused_save_changes_nothing(client, body, status, words):
    assert client.post(SAVE, {"dashboard": {"title": "One", "uid": "one"}})["id"] == 2
    before = client.get("/api/search"), client.get("/api/dashboards/uid/one")
    assert words in client.post(SAVE, body, status)["message"]
    assert (client.get("/api/search"), client.get("/api/dashboards/uid/one")) == before


def test_versions_and_restore(client):
    first = client.post(SAVE, {"dashboard": {"title": "Día 1"}, "FolderUID": "ops", "message": "first"})
    path = f"/api/dashboards/uid/{first['uid']}"
    model = client.get(path)["dashboard"]
    assert client.get(path)["meta"]["folderTitle"] == "Ops"
    assert client.post(SAVE, {"dashboard": model | {"title": "Two"}})["version"] == 2
    assert client.get(path)["meta"]["folderUid"] == "", "leaving the folder out moves a dashboard to the root"
    assert client.post(f"{path}/restore", {"version": 1})["version"] == 3
    assert client.get(path)["dashboard"] == model | {"version": 3}
    messages = [entry["message"] for entry in client.get(f"{path}/versions")["versions"]]
    assert messages == ["Restored from version 1", "", "first"]
    assert client.get(f"{path}/versions/2")["data"]["title"] == "Two"
    client.expect(404, "GET", f"{path}/versions/4")
    client.expect(200, "DELETE", path)
    client.expect(404, "GET", path)


def test_generated_uids_repeat_from_one_instance_to_the_next():
    first, second = ([Client().post(SAVE, {"dashboard": {"title": "x"}}) for _ in range(2)] for _ in range(2))
    assert first == second


def test_concurrent_saves_of_one_version_have_one_winner(client):
    client.post(SAVE, {"dashboard": {"title": "x", "uid": "x"}})
    body = {"dashboard": {"title": "y", "uid": "x", "version": 1}}
    with ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(lambda _: client.send("POST", SAVE, body).status, range(32)))
    assert sorted(statuses) == [200] + [412] * 31


def test_search(client):
    client.post(SAVE, {"dashboard": {"title": "beta API", "tags": ["a", "b"]}, "folderUid": "ops"})
    client.post(SAVE, {"dashboard": {"title": "Alpha", "tags": ["a"], "uid": "alpha"}})

    def titles(**params):
        return [hit["title"] for hit in client.get("/api/search/", **params)]

    assert titles() == ["Ops", "Alpha", "beta API"]
    assert titles(query="api") == titles(tag=["a", "b"]) == titles(folderUIDs="ops") == ["beta API"]
    assert titles(type="dash-db", folderUIDs="general") == titles(dashboardUIDs="alpha") == ["Alpha"]
    assert titles(limit=2, page=2) == ["beta API"]
    client.expect(422, "GET", "/api/search", limit=5001)


def test_nested_folders(client):
    client.post("/api/folders", {"uid": "inner", "title": "Inner", "parentUid": "ops"})
    client.post("/api/folders", {"uid": "inner", "title": "Again"}, 409)
    client.post("/api/folders", {"title": "Lost", "parentUid": "nope"}, 404)
    assert [folder["uid"] for folder in client.get("/api/folders")] == ["ops"]
    assert [folder["uid"] for folder in client.get("/api/folders/inner")["parents"]] == ["ops"]
    client.post("/api/folders/ops/move", {"parentUid": "inner"}, 400)
    client.expect(412, "PUT", "/api/folders/inner", {"title": "New"})
    assert client.expect(200, "PUT", "/api/folders/inner", {"title": "New", "version": 1})["version"] == 2
    client.post(SAVE, {"dashboard": {"title": "x"}, "folderUid": "inner"})
    client.post("/api/v1/provisioning/alert-rules", rule(folderUID="inner"), 201)
    client.expect(400, "DELETE", "/api/folders/ops")
    client.expect(200, "DELETE", "/api/folders/ops", forceDeleteRules=True)
    assert client.get("/api/search") == client.get("/api/v1/provisioning/alert-rules") == []


def test_a_move_cannot_nest_folders_deeper_than_a_create(client):
    for name, parent in zip("abcd", ("ops", "a", "b", "c"), strict=True):
        client.post("/api/folders", {"uid": name, "title": name, "parentUid": parent})
    client.post("/api/folders", {"title": "e", "parentUid": "d"}, 400)
    client.post("/api/folders", {"uid": "top", "title": "top"})
    client.post("/api/folders/ops/move", {"parentUid": "top"}, 400)
    assert client.post("/api/folders/a/move", {"parentUid": "top"})["parentUid"] == "top"


def test_annotations(client):
    client.post(
        "/api/annotations", {"text": "old", "time": 1000, "timeEnd": 5000, "tags": ["deploy", "env:prod"]}
    )
    client.post("/api/annotations", {"text": "new", "tags": ["deploy"]})
    client.post("/api/annotations", {"tags": ["deploy"]}, 400)

    def texts(**params):
        return [note["text"] for note in client.get("/api/annotations", **params)]

    assert texts() == texts(tags=["deploy", "env"], matchAny=True) == ["new", "old"]
    assert texts(tags=["deploy", "env:prod"]) == texts(**{"from": 4000, "to": 9000}) == ["old"]
    assert client.get("/api/annotations/2")["time"] == NOW * 1000
    client.expect(200, "PATCH", "/api/annotations/1", {"text": "edited", "tags": None})
    edited = client.get("/api/annotations/1")
    assert (edited["text"], edited["tags"], edited["timeEnd"]) == ("edited", ["deploy", "env:prod"], 5000)
    client.expect(200, "DELETE", "/api/annotations/2")
    assert texts() == ["edited"]


def test_a_body_must_be_sent_as_json(client):
    reply = client.grafana(Request("POST", "/api/folders", (), {"content-type": FORM}, b'{"title": "x"}'))
    assert (reply.status, "Content-Type" in reply.text) == (400, True)


def test_limits(client, monkeypatch):
    client.post(SAVE, {"dashboard": {"title": "x", "notes": "x" * state.MAX_WRITE_BYTES}}, 413)
    deep = []
    for _ in range(100):
        deep = [deep]
    assert "nested" in client.post(SAVE, {"dashboard": {"title": "x", "panels": deep}}, 400)["message"]
    for number in range(state.MAX_OBJECTS):
        client.post("/api/annotations", {"text": str(number)})
    assert "Quota" in client.post("/api/annotations", {"text": "one more"}, 403)["message"]
    monkeypatch.setattr(state, "MAX_WRITTEN_BYTES", 1000)
    client.post(SAVE, {"dashboard": {"title": "x"}}, 403)
    client.expect(200, "DELETE", "/api/annotations/1")
