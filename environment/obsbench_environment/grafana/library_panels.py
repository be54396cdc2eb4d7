"""Library panels: panels that are saved on their own, and that dashboards refer to by uid."""

from obsbench_environment.grafana import folders
from obsbench_environment.grafana.bodies import Fields, Json, as_list, as_object, as_text, int_param, say
from obsbench_environment.grafana.state import LOGIN, Dashboard, RouteTable, State, check_room, check_uid
from obsbench_environment.wire import HttpError, Request, Response

PANEL = 1

type Library = dict[str, Json]


def _find(library: Library, uid: str) -> Json:
    if uid not in library:
        raise HttpError(404, "library element could not be found")
    return library[uid]


def _users(state: State, uid: str) -> list[Dashboard]:
    def uses(model: Json) -> bool:
        panels = map(as_object, as_list(model.get("panels")))
        return as_object(model.get("libraryPanel")).get("uid") == uid or any(map(uses, panels))

    return [saved for saved in state.dashboards.values() if uses(saved.model)]


def _described(state: State, element: Json) -> Json:
    folder, author = state.folders.get(element["folderUid"]), {"id": 1, "name": LOGIN, "avatarUrl": ""}
    meta = {
        "folderName": folder.title if folder else "General",
        "folderUid": element["folderUid"],
        "connectedDashboards": len(_users(state, element["uid"])),
        **dict.fromkeys(("created", "updated"), state.stamp),
        **dict.fromkeys(("createdBy", "updatedBy"), author),
    }
    about = {key: as_text(element["model"].get(key)) for key in ("type", "description")}
    return {**element, **about, "orgId": 1, "folderId": folder.id if folder else 0, "meta": meta}


def _save(library: Library, state: State, body: Fields, old: Json) -> Response:
    if body.integer("kind") != PANEL:
        raise HttpError(400, "the element kind is not supported: `kind` must be 1")
    uid, name = body.text("uid", old["uid"]), body.text("name", old["name"])
    check_uid(uid)
    folder_uid = body.text("folderUid") if "folderUid" in body else old["folderUid"]
    if not body.text("folderUid") and body.integer("folderId") > 0:
        folder_uid = folders.uid_of(state, str(body.integer("folderId")))
    folder_uid = "" if folder_uid in ("", folders.GENERAL) else folders.find(state, folder_uid).uid
    for other in library.values():
        clashes = other["uid"] == uid or (other["name"], other["folderUid"]) == (name, folder_uid)
        if clashes and other["id"] != old["id"]:
            raise HttpError(400, "library element with that name or UID already exists")
    model = body.object("model").raw if "model" in body else old["model"]
    library.pop(old["uid"], None)
    changed = {"uid": uid, "name": name, "folderUid": folder_uid, "model": model}
    library[uid] = old | changed | {"version": old["version"] + 1}
    return _get(library, state, Request.get(""), uid)


def _post(library: Library, state: State, request: Request) -> Response:
    check_room(library, "library panels")
    identity = {"id": state.next_id("library panel"), "uid": state.new_uid("library panel", library)}
    blank = {"kind": PANEL, "name": "", "folderUid": "", "model": {}, "version": 0}
    return _save(library, state, Fields.of(request), identity | blank)


def _patch(library: Library, state: State, request: Request, uid: str) -> Response:
    old, body = _find(library, uid), Fields.of(request)
    if body.integer("version") != old["version"]:
        raise HttpError(412, "the library element has been changed by someone else")
    return _save(library, state, body, old)


def _get(library: Library, state: State, request: Request, uid: str) -> Response:
    return Response.of_json({"result": _described(state, _find(library, uid))})


def _named(library: Library, state: State, request: Request, name: str) -> Response:
    found = [_described(state, element) for element in library.values() if element["name"] == name]
    return Response.of_json({"result": found}) if found else say("library element could not be found", 404)


def _list(library: Library, state: State, request: Request) -> Response:
    words, size = request.param("searchString").lower(), int_param(request, "perPage", 100)
    page = int_param(request, "page", 1)

    def among(name: str, value: str) -> bool:
        return not request.param(name) or value in request.param(name).split(",")

    found = [
        one
        for one in sorted(library.values(), key=lambda one: one["name"].lower())
        if any(words in text.lower() for text in (one["name"], as_text(one["model"].get("description"))))
        and one["uid"] != request.param("excludeUid")
        and among("typeFilter", as_text(one["model"].get("type")))
        and among("folderFilterUIDs", one["folderUid"] or folders.GENERAL)
    ]
    if request.param("sortDirection") == "alpha-desc":
        found.reverse()
    elements = [_described(state, one) for one in found[(page - 1) * size : page * size]]
    result = {"totalCount": len(found), "elements": elements, "page": page, "perPage": size}
    return Response.of_json({"result": result})


def _connections(library: Library, state: State, request: Request, uid: str) -> Response:
    own = {"kind": PANEL, "elementId": _find(library, uid)["id"], "created": state.stamp}
    found = [own | {"connectionId": saved.id, "connectionUid": saved.uid} for saved in _users(state, uid)]
    return Response.of_json({"result": found})


def _delete(library: Library, state: State, request: Request, uid: str) -> Response:
    element = _find(library, uid)
    if _users(state, uid):
        raise HttpError(403, "the library element has connections")
    del library[uid]
    return say("Library element deleted", id=element["id"])


# Each endpoint takes the library before the state.
LIBRARY_ROUTES: RouteTable = [
    ("GET", "/api/library-elements", _list),
    ("POST", "/api/library-elements", _post),
    ("GET", "/api/library-elements/name/{name}", _named),
    ("GET", "/api/library-elements/{uid}", _get),
    ("PATCH", "/api/library-elements/{uid}", _patch),
    ("DELETE", "/api/library-elements/{uid}", _delete),
    ("GET", "/api/library-elements/{uid}/connections", _connections),
]
