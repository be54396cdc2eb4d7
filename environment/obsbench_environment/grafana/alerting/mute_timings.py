"""Mute timings: named stretches of time that policies and rules refer to."""

from obsbench_environment.grafana.alerting.policies import users
from obsbench_environment.grafana.alerting.provisioning import BASE, provenance_field
from obsbench_environment.grafana.alerting.routing import TIMING_KEYS
from obsbench_environment.grafana.bodies import Fields, Json
from obsbench_environment.grafana.state import (
    RouteTable,
    State,
    check_room,
)
from obsbench_environment.wire import HttpError, Request, Response


def find(state: State, name: str) -> Json:
    if name not in state.mute_timings:
        raise HttpError(404, "Time interval not found")
    return state.mute_timings[name]


def _list(state: State, request: Request) -> Response:
    return Response.of_json([state.mute_timings[name] for name in sorted(state.mute_timings)])


def _save(state: State, request: Request, name: str = "") -> Response:
    body, creating = Fields.of(request), not name
    if not creating:
        find(state, name)
    elif not (name := body.text("name")):
        raise HttpError(400, "Invalid format of the time interval: missing name")
    elif name in state.mute_timings:
        raise HttpError(
            400, "Time interval with this name already exists. Use a different name or update it."
        )
    else:
        check_room(state.mute_timings, "mute timings")
    intervals = [
        {k: v for k, v in item.raw.items() if v is not None} for item in body.objects("time_intervals")
    ]
    timing = {"name": name, "time_intervals": intervals, "version": state.digest("version")[:16]}
    state.mute_timings[name] = timing | provenance_field(request)
    return Response.of_json(state.mute_timings[name], 201 if creating else 202)


def _delete(state: State, request: Request, name: str) -> Response:
    if any(name in user.get(key, ()) for user in users(state) for key in TIMING_KEYS):
        raise HttpError(409, "Time interval is used by a notification policy or a rule")
    state.mute_timings.pop(name, None)
    return Response(204)


ROUTES: RouteTable = [
    ("GET", BASE + "/mute-timings", _list),
    ("POST", BASE + "/mute-timings", _save),
    ("GET", BASE + "/mute-timings/{name}", lambda state, _, name: Response.of_json(find(state, name))),
    ("PUT", BASE + "/mute-timings/{name}", _save),
    ("DELETE", BASE + "/mute-timings/{name}", _delete),
]
