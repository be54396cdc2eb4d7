"""Folders: a tree that holds dashboards and alert rules."""

from dataclasses import replace

from obsbench_environment.grafana.bodies import Fields, Json, Refusal, int_param, say
from obsbench_environment.grafana.state import LOGIN, Folder, RouteTable, State, check_room, check_uid, slug
from obsbench_environment.wire import HttpError, Request, Response

MAX_ANCESTORS = 4
# The uid by which clients may name the root.
GENERAL = "general"


def find(state: State, uid: str) -> Folder:
    if uid not in state.folders:
        raise Refusal(404, "folder not found", status="not-found")
    return state.folders[uid]


def url(folder: Folder) -> str:
    return f"/dashboards/f/{folder.uid}/{slug(folder.title)}"


def lineage(state: State, uid: str) -> list[Folder]:
    """From the top down to this folder. The root's is empty."""
    return [*lineage(state, state.folders[uid].parent_uid), state.folders[uid]] if uid else []


def full_title(state: State, uid: str) -> str:
    return "/".join(folder.title.replace("/", r"\/") for folder in lineage(state, uid))


def placement(state: State, uid: str) -> Json:
    """The fields by which a reply says which folder something is in."""
    if not uid:
        return {}
    folder = state.folders[uid]
    return {"folderId": folder.id, "folderUid": uid, "folderTitle": folder.title, "folderUrl": url(folder)}


def _levels(state: State, uid: str) -> list[set[str]]:
    """The folder, its children, their children and so on."""
    levels = [{uid}]
    while children := {folder.uid for folder in state.folders.values() if folder.parent_uid in levels[-1]}:
        levels.append(children)
    return levels


def _checked_title(title: str) -> str:
    if not title.strip():
        raise HttpError(400, "folder title cannot be empty")
    return title.strip()


def _checked_parent(state: State, parent_uid: str, height: int) -> str:
    if parent_uid in ("", GENERAL):
        return ""
    if len(lineage(state, find(state, parent_uid).uid)) + height > MAX_ANCESTORS:
        raise Refusal(400, "Maximum nested folder depth reached", messageId="folder.maximum-depth-reached")
    return parent_uid


def create(state: State, uid: str, title: str, parent_uid: str, description: str) -> Folder:
    title, uid = _checked_title(title), uid.strip()
    check_uid(uid)
    if uid == GENERAL:
        raise HttpError(400, "invalid uid for folder provided")
    if uid in state.folders:
        raise HttpError(409, "a folder with the same uid already exists")
    parent_uid = _checked_parent(state, parent_uid, 0)
    check_room(state.folders, "folders")
    uid = uid or state.new_uid("folder", state.folders)
    # Folders and dashboards draw their ids from one sequence.
    state.folders[uid] = Folder(state.next_id("dashboard"), uid, title, parent_uid, description)
    return state.folders[uid]


def update(state: State, folder: Folder, title: str, parent_uid: str, description: str) -> Folder:
    if parent_uid != folder.parent_uid:
        levels = _levels(state, folder.uid)
        if any(parent_uid in level for level in levels):
            raise Refusal(400, "Circular reference detected", messageId="folder.circular-reference")
        parent_uid = _checked_parent(state, parent_uid, len(levels) - 1)
    state.folders[folder.uid] = replace(
        folder,
        title=_checked_title(title),
        parent_uid=parent_uid,
        description=description,
        version=folder.version + 1,
    )
    return state.folders[folder.uid]


def delete(state: State, uid: str, with_rules: bool = False) -> None:
    """Everything beneath the folder goes with it."""
    doomed = set[str]().union(*_levels(state, uid))
    kept_rules = {key: rule for key, rule in state.rules.items() if rule.group[0] not in doomed}
    if len(kept_rules) < len(state.rules) and not with_rules:
        message = "Folder cannot be deleted: folder contains alert rules"
        raise Refusal(400, message, messageId="folder.not-empty")
    state.rules = kept_rules
    state.dashboards = {
        key: saved for key, saved in state.dashboards.items() if saved.folder_uid not in doomed
    }
    state.folders = {key: folder for key, folder in state.folders.items() if key not in doomed}


def counts(state: State, uid: str) -> dict[str, int]:
    inside = set[str]().union(*_levels(state, uid))
    return {
        "folder": len(inside) - 1,
        "dashboard": sum(saved.folder_uid in inside for saved in state.dashboards.values()),
        "alertrule": sum(rule.group[0] in inside for rule in state.rules.values()),
        "librarypanel": 0,
    }


def _brief(folder: Folder) -> Json:
    parent = {"parentUid": folder.parent_uid} if folder.parent_uid else {}
    return {"id": folder.id, "uid": folder.uid, "title": folder.title, **parent}


def _detail(state: State, folder: Folder) -> Json:
    return {
        **_brief(folder),
        "orgId": 1,
        "url": url(folder),
        "hasAcl": False,
        **dict.fromkeys(("canSave", "canEdit", "canAdmin", "canDelete"), True),
        "createdBy": LOGIN,
        "created": state.stamp,
        "updatedBy": LOGIN,
        "updated": state.stamp,
        "version": folder.version,
    }


def _reply(state: State, folder: Folder) -> Response:
    parents = [_detail(state, parent) for parent in lineage(state, folder.parent_uid)]
    return Response.of_json(_detail(state, folder) | ({"parents": parents} if parents else {}))


def _list(state: State, request: Request) -> Response:
    parent_uid = request.param("parentUid")
    if parent_uid:
        find(state, parent_uid)
    children = [folder for folder in state.folders.values() if folder.parent_uid == parent_uid]
    children.sort(key=lambda folder: folder.title.lower())
    limit, page = int_param(request, "limit", 1000), int_param(request, "page", 1)
    return Response.of_json([_brief(folder) for folder in children[(page - 1) * limit : page * limit]])


def uid_of(state: State, number: str) -> str:
    """The uid of the folder with this id, or a uid that no folder has."""
    return next((folder.uid for folder in state.folders.values() if str(folder.id) == number), f"#{number}")


def _post(state: State, request: Request) -> Response:
    body = Fields.of(request)
    return _reply(state, create(state, *map(body.text, ("uid", "title", "parentUid", "description"))))


def _put(state: State, request: Request, uid: str) -> Response:
    body, folder = Fields.of(request), find(state, uid)
    if not body.flag("overwrite") and body.integer("version") != folder.version:
        raise Refusal(412, "the folder has been changed by someone else", status="version-mismatch")
    title = body.text("title") if "title" in body else folder.title
    description = body.text("description", folder.description)
    return _reply(state, update(state, folder, title, folder.parent_uid, description))


def _move(state: State, request: Request, uid: str) -> Response:
    folder, parent_uid = find(state, uid), Fields.of(request).text("parentUid")
    return _reply(state, update(state, folder, folder.title, parent_uid, folder.description))


def _delete(state: State, request: Request, uid: str) -> Response:
    folder = find(state, uid)
    delete(state, uid, with_rules=request.param("forceDeleteRules").lower() == "true")
    return say("Folder deleted", id=folder.id)


ROUTES: RouteTable = [
    ("GET", "/api/folders", _list),
    ("POST", "/api/folders", _post),
    ("GET", "/api/folders/id/{number}", lambda s, _, number: _reply(s, find(s, uid_of(s, number)))),
    ("GET", "/api/folders/{uid}", lambda s, _, uid: _reply(s, find(s, uid))),
    ("PUT", "/api/folders/{uid}", _put),
    ("DELETE", "/api/folders/{uid}", _delete),
    ("POST", "/api/folders/{uid}/move", _move),
    ("GET", "/api/folders/{uid}/counts", lambda s, _, uid: Response.of_json(counts(s, find(s, uid).uid))),
]
