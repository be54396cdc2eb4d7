"""What Grafana says about itself: health, settings, the user and the organisation; and short URLs."""

from obsbench_environment.grafana.bodies import Fields, Json, Refusal
from obsbench_environment.grafana.state import LOGIN, RouteTable, State, check_room
from obsbench_environment.versions import PROGRAM_VERSIONS
from obsbench_environment.wire import Request, Response

# Grafana's default root_url, which it gives out whatever address it was reached at.
APP_URL = "http://localhost:3000/"
# Off by default in Grafana 12. gcx writes rules through the first.
FEATURE_TOGGLES = ("kubernetesAlertingRules", "sqlExpressions")
_ORG = {"id": 1, "name": "Main Org."}
_EMAIL = f"{LOGIN}@localhost"


def _health(state: State, request: Request) -> Response:
    return Response.of_json({"database": "ok", "version": PROGRAM_VERSIONS["grafana"], "commit": "embedded"})


def _settings(state: State) -> Json:
    shown = ("id", "uid", "name", "type", "access", "isDefault", "readOnly", "jsonData")
    records = state.datasources.values()
    return {
        "appUrl": APP_URL,
        "appSubUrl": "",
        "namespace": "default",
        "buildInfo": {
            "version": PROGRAM_VERSIONS["grafana"],
            "commit": "embedded",
            "edition": "Open Source",
            "env": "production",
        },
        "defaultDatasource": next((record["name"] for record in records if record["isDefault"]), ""),
        "datasources": {
            record["name"]: {key: record[key] for key in shown}
            | {"url": f"/api/datasources/proxy/uid/{record['uid']}"}
            for record in records
        },
        "unifiedAlertingEnabled": True,
        "featureToggles": dict.fromkeys(("nestedFolders", *FEATURE_TOGGLES), True),
    }


def _user(state: State) -> Json:
    return {
        "id": 1,
        "uid": LOGIN,
        "login": LOGIN,
        "email": _EMAIL,
        "name": "",
        "orgId": 1,
        "isGrafanaAdmin": False,
        "isDisabled": False,
        "createdAt": state.stamp,
        "updatedAt": state.stamp,
    }


def _shorten(state: State, request: Request) -> Response:
    path = Fields.of(request).text("path").strip()
    if path.startswith("/"):
        raise Refusal(400, "Path should be relative", messageId="shorturl.absolute-path", statusCode=400)
    if "../" in path:
        raise Refusal(400, "Invalid short URL path", messageId="shorturl.invalid-path", statusCode=400)
    check_room(state.short_urls, "short URLs")
    uid = state.new_uid("short URL", state.short_urls)
    state.short_urls[uid] = path
    return Response.of_json({"uid": uid, "url": f"{APP_URL}goto/{uid}?orgId=1"})


def _short_url(state: State, request: Request, uid: str) -> Response:
    if uid not in state.short_urls:
        raise Refusal(404, "Not found", messageId="shorturl.not-found", statusCode=404)
    return Response.of_json({"uid": uid, "path": state.short_urls[uid]})


_MEMBER = {"orgId": 1, "userId": 1, "login": LOGIN, "email": _EMAIL, "role": "Admin"}
_FIXED: Json = {
    "/api/org": _ORG,
    "/api/org/users": [_MEMBER],
    "/api/org/preferences": {},
    "/api/user/orgs": [{"orgId": 1, "name": _ORG["name"], "role": "Admin"}],
    "/api/user/teams": [],
    "/api/user/stars": [],
    "/api/user/preferences": {},
    "/api/teams/search": {"totalCount": 0, "teams": [], "page": 1, "perPage": 1000},
}

ROUTES: RouteTable = [
    ("GET HEAD", "/api/health", _health),
    ("GET", "/api/frontend/settings", lambda state, _: Response.of_json(_settings(state))),
    (
        "GET",
        "/bootdata",
        lambda state, _: Response.of_json({"user": _user(state), "settings": _settings(state)}),
    ),
    ("GET", "/api/user", lambda state, _: Response.of_json(_user(state))),
    ("POST", "/api/short-urls", _shorten),
    ("GET", "/api/short-urls/{uid}", _short_url),
    *(("GET", path, lambda _, request: Response.of_json(_FIXED[request.path])) for path in _FIXED),
]
