"""Datasource records, and the two doors to each store.

Only the built-in uids lead anywhere. A datasource that a client adds is stored and never connected to.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from obsbench_environment.grafana.bodies import Fields, Json, say
from obsbench_environment.grafana.state import RouteTable, State, check_room, check_uid
from obsbench_environment.wire import Handler, HttpError, Request, Response


def _record(number: int, uid: str, name: str, kind: str, url: str, **fields: object) -> Json:
    return {
        "id": number,
        "uid": uid,
        "orgId": 1,
        "name": name,
        "type": kind,
        "typeName": kind.title(),
        "typeLogoUrl": f"public/plugins/{kind}/img/{kind}_logo.svg",
        "access": "proxy",
        "url": url,
        "user": "",
        "database": "",
        "basicAuth": False,
        "isDefault": False,
        "jsonData": {},
        "secureJsonFields": {},
        "version": 1,
        "readOnly": True,
        **fields,
    }


DATASOURCES: tuple[Mapping[str, Any], ...] = (
    _record(
        1,
        "prometheus",
        "Prometheus",
        "prometheus",
        "http://prometheus:9090",
        isDefault=True,
        jsonData={"timeInterval": "30s", "httpMethod": "POST"},
    ),
    _record(2, "loki", "Loki", "loki", "http://loki:3100"),
    _record(3, "tempo", "Tempo", "tempo", "http://tempo:3200"),
)

_HEALTH = {
    "prometheus": ("/api/v1/query", {"query": "1+1"}, "Successfully queried the Prometheus API."),
    "loki": ("/loki/api/v1/query", {"query": "vector(1)+vector(1)"}, "Data source successfully connected."),
    "tempo": ("/api/echo", {}, "Data source is working"),
}


def find(state: State, **key: object) -> Json:
    """By one of `uid`, `name` or `id`."""
    ((name, value),) = key.items()
    for record in list(state.datasources.values()):
        if str(record[name]) == value:
            return record
    raise HttpError(404, "Data source not found")


def store_of(stores: Mapping[str, Handler], record: Mapping[str, Any]) -> Handler:
    if store := stores.get(record["uid"]):
        return store
    return lambda _: say(f"data source {record['name']} is unreachable: there is no route to its URL", 502)


def _proxy(state: State, request: Request, rest: str, **key: str) -> Response:
    return store_of(state.stores, find(state, **key))(replace(request, path=f"/{rest}"))


def _resource(state: State, request: Request, rest: str, **key: str) -> Response:
    record = find(state, **key)
    prefix = "/loki/api/v1" if record["type"] == "loki" else ""
    return store_of(state.stores, record)(replace(request, path=f"{prefix}/{rest}"))


def _health(state: State, request: Request, **key: str) -> Response:
    record = find(state, **key)
    path, params, success = _HEALTH.get(record["type"], ("/", {}, ""))
    reply = store_of(state.stores, record)(Request.get(path, params))
    if reply.ok:
        return say(success, status="OK")
    return say(f"Unable to connect with {record['name']}: {reply.text}", 400, status="ERROR")


def _list(state: State, request: Request) -> Response:
    return Response.of_json(sorted(state.datasources.values(), key=lambda record: record["name"]))


def _get(state: State, request: Request, **key: str) -> Response:
    return Response.of_json(find(state, **key))


def _save(state: State, body: Fields, old: Json | None) -> Response:
    for required in ("type", "access"):
        if not body.text(required):
            raise HttpError(400, f"bad request data: {required} is required")
    uid = old["uid"] if old else body.text("uid") or state.new_uid("datasource", state.datasources)
    check_uid(uid)
    name = body.text("name", body.text("type"))
    if any(other["name"] == name and other is not old for other in state.datasources.values()):
        raise HttpError(409, "data source with the same name already exists")
    if not old and uid in state.datasources:
        raise HttpError(409, "data source with the same uid already exists")
    record = _record(
        old["id"] if old else len(DATASOURCES) + state.next_id("datasource"),
        uid,
        name,
        body.text("type"),
        body.text("url"),
        access=body.text("access"),
        jsonData=body.object("jsonData").raw,
        secureJsonFields=dict.fromkeys(body.object("secureJsonData").raw, True),
        version=old["version"] + 1 if old else 1,
        readOnly=False,
    )
    state.datasources[uid] = record
    return say(f"Datasource {'updated' if old else 'added'}", id=record["id"], name=name, datasource=record)


def _create(state: State, request: Request) -> Response:
    check_room(state.datasources, "datasources")
    return _save(state, Fields.of(request), None)


def _writable(state: State, verb: str, key: Mapping[str, str]) -> Json:
    record = find(state, **key)
    if record["readOnly"]:
        raise HttpError(403, f"Cannot {verb} read-only data source")
    return record


def _update(state: State, request: Request, **key: str) -> Response:
    return _save(state, Fields.of(request), _writable(state, "update", key))


def _delete(state: State, request: Request, **key: str) -> Response:
    record = state.datasources.pop(_writable(state, "delete", key)["uid"])
    return say("Data source deleted", id=record["id"])


_ANY = "GET HEAD POST PUT PATCH DELETE"
_ADDRESSES = ("uid/{uid}", "{id:int}")

QUERY_ROUTES: RouteTable = [
    route
    for address in _ADDRESSES
    for route in (
        (_ANY, f"/api/datasources/proxy/{address}/{{rest:path}}", _proxy),
        (_ANY, f"/api/datasources/{address}/resources/{{rest:path}}", _resource),
        ("GET POST", f"/api/datasources/{address}/health", _health),
    )
]
ROUTES: RouteTable = [
    ("GET", "/api/datasources", _list),
    ("POST", "/api/datasources", _create),
    (
        "GET",
        "/api/datasources/id/{name}",
        lambda s, _, name: Response.of_json({"id": find(s, name=name)["id"]}),
    ),
    *(("GET", f"/api/datasources/{address}", _get) for address in (*_ADDRESSES, "name/{name}")),
    *(("DELETE", f"/api/datasources/{address}", _delete) for address in (*_ADDRESSES, "name/{name}")),
    *(("PUT", f"/api/datasources/{address}", _update) for address in _ADDRESSES),
]
