"""The notification policy tree."""

from collections.abc import Iterator

from obsbench_environment.grafana.alerting.provisioning import BASE, provenance_field
from obsbench_environment.grafana.alerting.routing import TIMING_KEYS, matchers_of
from obsbench_environment.grafana.bodies import Fields, Json, as_list, say
from obsbench_environment.grafana.state import RouteTable, State, default_policy
from obsbench_environment.grafana.times import duration_seconds
from obsbench_environment.wire import HttpError, Request, Response


def _routes(route: Json) -> Iterator[Json]:
    yield route
    for child in route.get("routes", ()):
        yield from _routes(child)


def users(state: State) -> list[Json]:
    """Everything that can name a receiver or a mute timing."""
    return [
        *_routes(state.policy),
        *(rule.model["notification_settings"] or {} for rule in state.rules.values()),
    ]


def renamed(route: Json, old: str, new: str) -> Json:
    children = (
        {"routes": [renamed(child, old, new) for child in route["routes"]]} if "routes" in route else {}
    )
    return route | children | ({"receiver": new} if route.get("receiver") == old else {})


def _checked_route(state: State, body: Fields, receivers: set[str]) -> Json:
    if body.text("receiver") not in receivers:
        raise HttpError(
            400, f"invalid object specification: receiver '{body.text('receiver')}' does not exist"
        )
    for name in (name for key in TIMING_KEYS for name in body.texts(key)):
        if name not in state.mute_timings:
            raise HttpError(400, f"invalid object specification: time interval '{name}' does not exist")
    for parts in body.items("object_matchers"):
        if [type(part) for part in as_list(parts)] != [str, str, str]:
            raise HttpError(400, "bad request data: an object matcher is [name, operator, value]")
    for key in ("group_wait", "group_interval", "repeat_interval"):
        duration_seconds(body.text(key, "0s"))
    body.texts("group_by"), body.texts("matchers"), body.text_map("match"), body.text_map("match_re")
    route = {key.lower(): value for key, value in body.raw.items() if value is not None}
    matchers_of(route)
    if "routes" in route:
        route["routes"] = [_checked_route(state, child, receivers) for child in body.objects("routes")]
    return route


def _put_policy(state: State, request: Request) -> Response:
    body = Fields.of(request)
    if not body.text("receiver"):
        raise HttpError(400, "invalid object specification: root route must specify a default receiver")
    if any(body.any(key) for key in ("matchers", "object_matchers", "match", "match_re", *TIMING_KEYS)):
        raise HttpError(
            400, "invalid object specification: root route must not have matchers or time intervals"
        )
    policy = _checked_route(state, body, {"", *state.receivers})
    policy.pop("provenance", None)
    state.policy = policy | provenance_field(request)
    return say("policies updated", 202)


def _reset_policy(state: State, request: Request) -> Response:
    state.policy = default_policy()
    return Response.of_json(state.policy, 202)


ROUTES: RouteTable = [
    ("GET", BASE + "/policies", lambda state, _: Response.of_json(state.policy)),
    ("PUT", BASE + "/policies", _put_policy),
    ("DELETE", BASE + "/policies", _reset_policy),
]
