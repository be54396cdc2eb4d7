"""The provisioning API for alert rules and their groups."""

from collections.abc import Iterable

from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.bodies import Fields, Json
from obsbench_environment.grafana.state import RouteTable, Rule, State
from obsbench_environment.wire import HttpError, Request, Response

BASE = "/api/v1/provisioning"


def provenance(request: Request) -> str:
    """What this API saves is locked against the UI and the ruler API, unless the header says otherwise."""
    return "" if "x-disable-provenance" in request.headers else "api"


def provenance_field(request: Request) -> Json:
    return {"provenance": origin} if (origin := provenance(request)) else {}


def _list(state: State, request: Request) -> Response:
    return Response.of_json([rule.model for members in rules.groups(state).values() for rule in members])


def _post(state: State, request: Request) -> Response:
    model = rules.checked(state, Fields.of(request), provenance(request))
    if model["uid"] in state.rules:
        raise HttpError(409, f"alert rule with the uid '{model['uid']}' already exists")
    return Response.of_json(rules.save(state, model).model, 201)


def _check_provenance(state: State, request: Request, uid: str) -> None:
    """A rule that was locked cannot be reached with the header that says not to lock."""
    if uid in state.rules and state.rules[uid].model.get("provenance", "") not in ("", provenance(request)):
        raise HttpError(409, "cannot change provenance from 'api' to '': leave out X-Disable-Provenance")


def _put(state: State, request: Request, uid: str) -> Response:
    _check_provenance(state, request, uid)
    body = Fields.of(request).overridden(uid=rules.find(state, uid).uid)
    return Response.of_json(rules.save(state, rules.checked(state, body, provenance(request))).model)


def _delete(state: State, request: Request, uid: str) -> Response:
    _check_provenance(state, request, uid)
    state.rules.pop(uid, None)
    return Response(204)


def _group_reply(group: rules.Group, interval: int, members: Iterable[Rule]) -> Response:
    models = [rule.model for rule in members]
    return Response.of_json({"title": group[1], "folderUid": group[0], "interval": interval, "rules": models})


def _get_group(state: State, request: Request, folder: str, name: str) -> Response:
    members = rules.find_group(state, (folder, name))
    return _group_reply((folder, name), members[0].interval, members)


def _put_group(state: State, request: Request, folder: str, name: str) -> Response:
    body, group = Fields.of(request), (folder, name)
    interval = rules.check_interval(body.integer("interval"))
    if "rules" in body:
        place = {"folderUID": folder, "ruleGroup": name}
        models = [
            rules.checked(state, item.overridden(**place), provenance(request))
            for item in body.objects("rules")
        ]
    else:
        # Leaving the rules out changes the interval alone.
        models = [rule.model for rule in state.rules.values() if rule.group == group]
    rules.replace_group(state, group, models, interval)
    return _group_reply(group, interval, (rule for rule in state.rules.values() if rule.group == group))


def _delete_group(state: State, request: Request, folder: str, name: str) -> Response:
    for rule in rules.find_group(state, (folder, name)):
        del state.rules[rule.uid]
    return Response(204)


GROUP = BASE + "/folder/{folder}/rule-groups/{name}"

ROUTES: RouteTable = [
    ("GET", BASE + "/alert-rules", _list),
    ("POST", BASE + "/alert-rules", _post),
    (
        "GET",
        BASE + "/alert-rules/{uid}",
        lambda state, _, uid: Response.of_json(rules.find(state, uid).model),
    ),
    ("PUT", BASE + "/alert-rules/{uid}", _put),
    ("DELETE", BASE + "/alert-rules/{uid}", _delete),
    ("GET", GROUP, _get_group),
    ("PUT", GROUP, _put_group),
    ("DELETE", GROUP, _delete_group),
]
