"""Annotations: notes on a moment or a stretch of time, in epoch milliseconds."""

from collections import Counter

from obsbench_environment.grafana import dashboards
from obsbench_environment.grafana.bodies import Fields, Json, int_param, say, to_id
from obsbench_environment.grafana.state import LOGIN, RouteTable, State, check_room
from obsbench_environment.wire import HttpError, Request, Response


def _times(time: int, end: int) -> Json:
    """Either one stands in for the other when it is missing, and a reversed pair is put in order."""
    first, last = sorted((time or end, end or time))
    return {"time": first, "timeEnd": last}


def _add(state: State, text: str, tags: list[str], time: int, end: int, **more: object) -> int:
    check_room(state.annotations, "annotations")
    number, now_ms = state.next_id("annotation"), state.now * 1000
    state.annotations[number] = {
        "id": number,
        "alertId": 0,
        "alertName": "",
        "dashboardId": 0,
        "dashboardUID": "",
        "panelId": 0,
        "userId": 1,
        "newState": "",
        "prevState": "",
        "created": now_ms,
        "updated": now_ms,
        **_times(time or now_ms, end),
        "text": text,
        "tags": tags,
        "login": LOGIN,
        "data": {},
        **more,
    }
    return number


def _tags_of(body: Fields) -> list[str]:
    return list(dict.fromkeys(tag.strip() for tag in body.texts("tags") if tag.strip()))


def _post(state: State, request: Request) -> Response:
    body = Fields.of(request)
    if not body.text("text"):
        raise HttpError(400, "Failed to save annotation: text field should not be empty")
    more: Json = {"panelId": body.integer("panelId"), "data": body.any("data") or {}}
    uid, number = body.text("dashboardUID"), body.integer("dashboardId")
    if uid or number:
        saved = state.dashboards.get(uid) if uid else dashboards.with_id(state, number)
        if saved is None:
            raise HttpError(400, "Invalid dashboard UID in annotation request")
        more |= {"dashboardId": saved.id, "dashboardUID": saved.uid}
    times = body.integer("time"), body.integer("timeEnd")
    return say("Annotation added", id=_add(state, body.text("text"), _tags_of(body), *times, **more))


def _post_graphite(state: State, request: Request) -> Response:
    body = Fields.of(request)
    if not body.text("what"):
        raise HttpError(400, "Failed to save Graphite annotation: what field should not be empty")
    text = "\n".join(filter(None, (body.text("what"), body.text("data"))))
    tags = body.text("tags").split() if isinstance(body.any("tags"), str) else _tags_of(body)
    when = body.integer("when")
    if abs(when) * 1000 >= 2**63:
        raise HttpError(400, "Failed to save Graphite annotation: when is out of range")
    return say("Graphite annotation added", id=_add(state, text, tags, when * 1000, 0))


def _list(state: State, request: Request) -> Response:
    start, end, tags = int_param(request, "from"), int_param(request, "to"), request.param_list("tags")
    matches = any if request.param("matchAny").lower() == "true" else all
    equal: Json = {key: int_param(request, key) for key in ("dashboardId", "panelId", "userId", "alertId")}
    equal["dashboardUID"] = request.param("dashboardUID")
    found = [
        note
        for note in state.annotations.values()
        # Grafana filters by time only when it is given both ends.
        if not (start and end and (note["time"] > end or note["timeEnd"] < start))
        and (not tags or matches(_has_tag(note, tag) for tag in tags))
        and all(note[key] == value for key, value in equal.items() if value)
        and request.param("type") != "alert"
        and not request.param("alertUID")
    ]
    found.sort(key=lambda note: (note["timeEnd"], note["time"], note["id"]), reverse=True)
    return Response.of_json(found[: int_param(request, "limit", 100)])


def _has_tag(note: Json, tag: str) -> bool:
    """A tag is `key` or `key:value`, and a bare key matches any value."""
    return any(tag in (own, own.partition(":")[0]) for own in note["tags"])


def _tags(state: State, request: Request) -> Response:
    counts = Counter(tag for note in state.annotations.values() for tag in note["tags"])
    part = request.param("tag").lower()
    found = [{"tag": tag, "count": count} for tag, count in sorted(counts.items()) if part in tag.lower()]
    return Response.of_json({"result": {"tags": found[: int_param(request, "limit", 100)]}})


def _find(state: State, number: str) -> Json:
    if not to_id(number):
        raise HttpError(400, "annotationId is invalid")
    if to_id(number) not in state.annotations:
        raise HttpError(404, "Annotation not found")
    return state.annotations[to_id(number)]


def _change(state: State, request: Request, number: str) -> Response:
    body, old, patch = Fields.of(request), _find(state, number), request.method == "PATCH"
    state.annotations[old["id"]] = {
        **old,
        **_times(body.integer("time") or old["time"], body.integer("timeEnd") or old["timeEnd"]),
        "text": body.text("text", old["text"] if patch else ""),
        "tags": _tags_of(body) if "tags" in body else old["tags"],
        "data": body.any("data") or old["data"],
    }
    return say("Annotation patched" if patch else "Annotation updated")


def _delete(state: State, request: Request, number: str) -> Response:
    del state.annotations[_find(state, number)["id"]]
    return say("Annotation deleted")


def _mass_delete(state: State, request: Request) -> Response:
    body = Fields.of(request)
    wanted: Json = {key: body.integer(key) for key in ("dashboardId", "panelId")}
    wanted |= {"id": body.integer("annotationId"), "dashboardUID": body.text("dashboardUID")}
    if bool(wanted["dashboardId"] or wanted["dashboardUID"]) != bool(wanted["panelId"]):
        raise HttpError(400, "DashboardId and PanelId are both required for mass delete")
    wanted = {key: value for key, value in wanted.items() if value} or {"dashboardId": 0, "panelId": 0}
    state.annotations = {
        number: note for number, note in state.annotations.items() if not wanted.items() <= note.items()
    }
    return say("Annotations deleted")


ROUTES: RouteTable = [
    ("GET", "/api/annotations", _list),
    ("POST", "/api/annotations", _post),
    ("POST", "/api/annotations/graphite", _post_graphite),
    ("POST", "/api/annotations/mass-delete", _mass_delete),
    ("GET", "/api/annotations/tags", _tags),
    ("GET", "/api/annotations/{number}", lambda state, _, number: Response.of_json(_find(state, number))),
    ("PUT PATCH", "/api/annotations/{number}", _change),
    ("DELETE", "/api/annotations/{number}", _delete),
]
