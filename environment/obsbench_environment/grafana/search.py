"""Finding dashboards and folders by title, tag and place."""

from collections import Counter
from collections.abc import Collection, Iterator

from obsbench_environment.grafana import dashboards, folders
from obsbench_environment.grafana.bodies import Json, int_param
from obsbench_environment.grafana.state import RouteTable, State, slug
from obsbench_environment.wire import HttpError, Request, Response

MAX_HITS = 5000


def _hit(state: State, kind: str, number: int, uid: str, title: str, folder_uid: str, **more: object) -> Json:
    return {
        "id": number,
        "uid": uid,
        "orgId": 1,
        "title": title,
        "uri": f"db/{slug(title)}",
        "slug": "",
        "type": kind,
        **more,
        "isStarred": False,
        **folders.placement(state, folder_uid),
        "sortMeta": 0,
        "isDeleted": False,
    }


def _everything(state: State) -> Iterator[Json]:
    for folder in state.folders.values():
        url = folders.url(folder)
        yield _hit(
            state, "dash-folder", folder.id, folder.uid, folder.title, folder.parent_uid, url=url, tags=[]
        )
    for saved in state.dashboards.values():
        url, tags = dashboards.url(saved), dashboards.tags(saved.model)
        yield _hit(state, "dash-db", saved.id, saved.uid, saved.title, saved.folder_uid, url=url, tags=tags)


def hits(
    state: State, kind: str, query: str, tags: Collection[str], folder_uids: Collection[str]
) -> list[Json]:
    """Folders first, then by title."""
    query = query.strip("*").lower()
    found = [
        hit
        for hit in _everything(state)
        if kind in ("", hit["type"])
        and query in hit["title"].lower()
        and all(tag in hit["tags"] for tag in tags)
        and (not folder_uids or hit.get("folderUid", folders.GENERAL) in folder_uids)
    ]
    return sorted(found, key=lambda hit: (hit["type"] == "dash-db", hit["title"].lower()))


def _search(state: State, request: Request) -> Response:
    limit, page = int_param(request, "limit", 1000), int_param(request, "page", 1)
    if limit > MAX_HITS:
        message = (
            f"Limit is above maximum allowed ({MAX_HITS}), use paging instead to access hits beyond limit"
        )
        raise HttpError(422, message)
    kind = request.param("type")
    folder_uids = {uid or folders.GENERAL for uid in request.param_list("folderUIDs")} | {
        folders.GENERAL if number == "0" else folders.uid_of(state, number)
        for number in request.param_list("folderIds")
    }
    kind = kind if kind in ("dash-db", "dash-folder") else ""
    found = hits(state, kind, request.param("query"), request.param_list("tag"), folder_uids)
    if uids := set(request.param_list("dashboardUIDs") or request.param_list("dashboardUID")):
        found = [hit for hit in found if hit["uid"] in uids]
    if numbers := set(request.param_list("dashboardIds")):
        found = [hit for hit in found if str(hit["id"]) in numbers]
    if order := request.param("sort"):
        found.sort(key=lambda hit: hit["title"].lower(), reverse=order == "alpha-desc")
    if "true" in (request.param("starred"), request.param("deleted")):
        found = []
    return Response.of_json(found[(page - 1) * limit : page * limit])


def _tags(state: State, request: Request) -> Response:
    counts = Counter(tag for saved in state.dashboards.values() for tag in dashboards.tags(saved.model))
    return Response.of_json([{"term": tag, "count": count} for tag, count in sorted(counts.items())])


ROUTES: RouteTable = [("GET", "/api/search", _search), ("GET", "/api/dashboards/tags", _tags)]
