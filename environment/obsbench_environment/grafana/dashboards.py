"""Saved dashboards and their versions. As in Grafana, a save never looks at panels or queries."""

from obsbench_environment.grafana import folders
from obsbench_environment.grafana.bodies import (
    Fields,
    Json,
    Refusal,
    as_int,
    as_list,
    as_text,
    bad_data,
    int_param,
    say,
    to_id,
)
from obsbench_environment.grafana.state import (
    LOGIN,
    Dashboard,
    RouteTable,
    State,
    check_room,
    check_uid,
    slug,
)
from obsbench_environment.wire import HttpError, Request, Response

MAX_TITLE_LENGTH = 5000
MAX_MESSAGE_LENGTH = 500
MAX_TAG_LENGTH = 50


def find(state: State, uid: str) -> Dashboard:
    if uid not in state.dashboards:
        raise HttpError(404, "Dashboard not found")
    return state.dashboards[uid]


def url(saved: Dashboard) -> str:
    return f"/d/{saved.uid}/{slug(saved.title)}"


def tags(model: Json) -> list[str]:
    return sorted({tag for tag in as_list(model.get("tags")) if isinstance(tag, str)})


def with_id(state: State, number: int) -> Dashboard | None:
    return next((saved for saved in state.dashboards.values() if saved.id == number), None)


def save(
    state: State, model: Json, folder_uid: str, overwrite: bool, message: str = "", restored_from: int = 0
) -> Dashboard:
    title, uid = as_text(model.get("title")).strip(), as_text(model.get("uid")).strip()
    _check(model, title, message)
    check_uid(uid)
    folder_uid = "" if folder_uid == folders.GENERAL else folder_uid
    if folder_uid and folder_uid not in state.folders:
        raise HttpError(400, "folder not found")
    old = _replaced(state, as_int(model.get("id")), uid)
    if old and not overwrite and as_int(model.get("version")) != old.version:
        raise Refusal(412, "The dashboard has been changed by someone else", status="version-mismatch")
    if old:
        number, uid, version = old.id, old.uid, old.version + 1
    else:
        check_room(state.dashboards, "dashboards")
        number, uid, version = (
            state.next_id("dashboard"),
            uid or state.new_uid("dashboard", state.dashboards),
            1,
        )
    model = {**model, "id": number, "uid": uid, "title": title, "version": version}
    state.dashboards[uid] = Dashboard(
        number, uid, title, folder_uid, version, model, message, restored_from, old
    )
    return state.dashboards[uid]


def _check(model: Json, title: str, message: str) -> None:
    if not title:
        raise Refusal(400, "Dashboard title cannot be empty", status="empty-name")
    if len(title) > MAX_TITLE_LENGTH:
        text = f"Dashboard title cannot contain more than {MAX_TITLE_LENGTH} characters"
        raise Refusal(400, text, status="title-too-long")
    if len(message) > MAX_MESSAGE_LENGTH:
        raise HttpError(400, f"message too long, max {MAX_MESSAGE_LENGTH} characters")
    if any(len(tag) > MAX_TAG_LENGTH for tag in tags(model)):
        raise Refusal(400, f"dashboard tag too long, max {MAX_TAG_LENGTH} characters", status="tag-too-long")


def _replaced(state: State, number: int, uid: str) -> Dashboard | None:
    if number <= 0:
        return state.dashboards.get(uid)
    old = with_id(state, number)
    if old is None:
        raise Refusal(404, "Dashboard not found", status="not-found")
    if uid not in ("", old.uid):
        raise HttpError(400, "A dashboard with the same uid already exists")
    return old


def _saved_reply(saved: Dashboard) -> Response:
    return Response.of_json(
        {
            "folderUid": saved.folder_uid,
            "id": saved.id,
            "slug": slug(saved.title),
            "status": "success",
            "uid": saved.uid,
            "url": url(saved),
            "version": saved.version,
        }
    )


def _post(state: State, request: Request) -> Response:
    body = Fields.of(request)
    if "dashboard" not in body:
        raise bad_data("dashboard is required")
    folder_uid = body.text("folderUid")
    if not folder_uid and (number := body.integer("folderId")):
        folder_uid = folders.uid_of(state, str(number))
    model = body.object("dashboard").raw
    return _saved_reply(save(state, model, folder_uid, body.flag("overwrite"), body.text("message")))


def _get(state: State, request: Request, uid: str) -> Response:
    saved = find(state, uid)
    meta = {
        "type": "db",
        **dict.fromkeys(("canSave", "canEdit", "canAdmin", "canStar", "canDelete"), True),
        "slug": slug(saved.title),
        "url": url(saved),
        "created": state.stamp,
        "updated": state.stamp,
        "updatedBy": LOGIN,
        "createdBy": LOGIN,
        "version": saved.version,
        "hasAcl": False,
        "isFolder": False,
        "folderId": 0,
        "folderUid": "",
        "folderTitle": "General",
        "folderUrl": "",
        **folders.placement(state, saved.folder_uid),
        "provisioned": False,
        "provisionedExternalId": "",
    }
    return Response.of_json({"meta": meta, "dashboard": saved.model})


def _delete(state: State, request: Request, uid: str) -> Response:
    saved = state.dashboards.pop(find(state, uid).uid)
    return say(f"Dashboard {saved.title} deleted", id=saved.id, uid=uid, title=saved.title)


def _version_entry(state: State, saved: Dashboard) -> Json:
    return {
        "id": saved.version,
        "dashboardId": saved.id,
        "uid": saved.uid,
        "parentVersion": saved.version - 1,
        "restoredFrom": saved.restored_from,
        "version": saved.version,
        "created": state.stamp,
        "createdBy": LOGIN,
        "message": saved.message,
    }


def _versions(state: State, request: Request, uid: str) -> Response:
    history = find(state, uid).history()
    start = int_param(request, "continueToken", int_param(request, "start"))
    end = start + int_param(request, "limit", 1000)
    entries = [_version_entry(state, saved) for saved in history[start:end]]
    return Response.of_json({"continueToken": str(end) if end < len(history) else "", "versions": entries})


def _find_version(state: State, uid: str, version: int) -> Dashboard:
    for saved in find(state, uid).history():
        if saved.version == version:
            return saved
    raise HttpError(404, "Dashboard version not found")


def _version(state: State, request: Request, uid: str, version: str) -> Response:
    saved = _find_version(state, uid, to_id(version))
    return Response.of_json({**_version_entry(state, saved), "data": saved.model})


def _restore(state: State, request: Request, uid: str) -> Response:
    old = _find_version(state, uid, Fields.of(request).integer("version"))
    message = f"Restored from version {old.version}"
    return _saved_reply(save(state, old.model, find(state, uid).folder_uid, True, message, old.version))


ROUTES: RouteTable = [
    ("POST", "/api/dashboards/db", _post),
    ("GET", "/api/dashboards/uid/{uid}", _get),
    ("DELETE", "/api/dashboards/uid/{uid}", _delete),
    ("GET", "/api/dashboards/uid/{uid}/versions", _versions),
    ("GET", "/api/dashboards/uid/{uid}/versions/{version}", _version),
    ("POST", "/api/dashboards/uid/{uid}/restore", _restore),
]
