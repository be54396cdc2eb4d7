"""Alerting's objects in the form of a provisioning file."""

import yaml

from obsbench_environment.grafana import folders
from obsbench_environment.grafana.alerting import contact_points, mute_timings, rules
from obsbench_environment.grafana.alerting.provisioning import BASE, GROUP
from obsbench_environment.grafana.bodies import Json
from obsbench_environment.grafana.state import RouteTable, Rule, State
from obsbench_environment.grafana.times import prometheus_duration
from obsbench_environment.wire import HttpError, Request, Response

_ORG = {"orgId": 1}
_NOT_EXPORTED = ("id", "orgID", "folderUID", "ruleGroup", "updated", "provenance", "version")


def _file(request: Request, key: str, items: list[Json]) -> Response:
    document = {"apiVersion": 1, **({key: items} if items else {})}
    form = request.param("format", request.headers.get("accept", ""))
    if "hcl" in form:
        raise HttpError(400, "obsbench does not export HCL: ask for format=yaml or format=json")
    if "json" in form:
        return Response.of_json(document)
    return Response(200, yaml.safe_dump(document, sort_keys=False, allow_unicode=True).encode(), "text/yaml")


def _exported(model: Json, *more: str) -> Json:
    left_out = (*_NOT_EXPORTED, *more)
    return {key: value for key, value in model.items() if key not in left_out and value is not None}


def _group(state: State, members: list[Rule]) -> Json:
    folder, name = members[0].group
    return _ORG | {
        "name": name,
        "folder": folders.full_title(state, folder),
        "interval": prometheus_duration(members[0].interval),
        "rules": [_exported(rule.model) for rule in members],
    }


def _rules(state: State, request: Request, uid: str = "", folder: str = "", name: str = "") -> Response:
    if uid := uid or request.param("ruleUid"):
        found = [[rules.find(state, uid)]]
    elif name:
        found = [rules.find_group(state, (folder, name))]
    else:
        uids, group = request.param_list("folderUid"), request.param("group")
        found = [
            members
            for key, members in rules.groups(state).items()
            if (not uids or key[0] in uids) and group in ("", key[1])
        ]
    return _file(request, "groups", [_group(state, members) for members in found])


def _contact_points(state: State, request: Request) -> Response:
    receivers: dict[str, list[Json]] = {}
    for point in contact_points.listed(state, request.param("name")):
        receivers.setdefault(point["name"], []).append(_exported(point, "name"))
    points = [_ORG | {"name": name, "receivers": own} for name, own in receivers.items()]
    return _file(request, "contactPoints", points)


def _policies(state: State, request: Request) -> Response:
    return _file(request, "policies", [_ORG | _exported(state.policy)])


def _mute_timings(state: State, request: Request, name: str = "") -> Response:
    names = [name] if name else sorted(state.mute_timings)
    return _file(request, "muteTimes", [_ORG | _exported(mute_timings.find(state, one)) for one in names])


# They come before the routes in which `export` would be taken for a name.
ROUTES: RouteTable = [
    ("GET", BASE + "/alert-rules/export", _rules),
    ("GET", BASE + "/alert-rules/{uid}/export", _rules),
    ("GET", GROUP + "/export", _rules),
    ("GET", BASE + "/contact-points/export", _contact_points),
    ("GET", BASE + "/policies/export", _policies),
    ("GET", BASE + "/mute-timings/export", _mute_timings),
    ("GET", BASE + "/mute-timings/{name}/export", _mute_timings),
]
