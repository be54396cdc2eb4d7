"""Contact points, the policy tree, mute timings and templates. They are stored; nothing is ever sent."""

from collections.abc import Iterator

from obsbench_environment.grafana.alerting import rules, silences
from obsbench_environment.grafana.alerting.provisioning import BASE, provenance
from obsbench_environment.grafana.bodies import Fields, Json, as_list, say
from obsbench_environment.grafana.state import (
    DEFAULT_RECEIVER,
    RouteTable,
    State,
    check_room,
    check_uid,
    default_contact_points,
    default_policy,
)
from obsbench_environment.grafana.times import duration_seconds
from obsbench_environment.wire import HttpError, Request, Response

REDACTED = "[REDACTED]"

# For each type of contact point, the settings of which it needs at least one.
_NEEDED = {
    "email": ("addresses",),
    "slack": ("url", "token"),
    "pagerduty": ("integrationKey",),
    "opsgenie": ("apiKey",),
    "telegram": ("bottoken",),
    **dict.fromkeys(
        ("webhook", "teams", "discord", "googlechat", "oncall", "victorops", "dingding", "sensugo"), ("url",)
    ),
    **dict.fromkeys(
        (
            "jira",
            "kafka",
            "line",
            "mqtt",
            "prometheus-alertmanager",
            "pushover",
            "sns",
            "threema",
            "webex",
            "wecom",
        ),
        (),
    ),
}
_SECRETS = ("token", "integrationKey", "apiKey", "bottoken", "password", "authorization_credentials")
_SECRET_URLS = ("slack", "discord", "googlechat", "victorops", "dingding")
_TIMING_KEYS = ("mute_time_intervals", "active_time_intervals")


def _origin(request: Request) -> Json:
    return {"provenance": origin} if (origin := provenance(request)) else {}


def _routes(route: Json) -> Iterator[Json]:
    yield route
    for child in route.get("routes", ()):
        yield from _routes(child)


def _users(state: State) -> list[Json]:
    """Everything that can name a receiver or a mute timing."""
    return [
        *_routes(state.policy),
        *(rule.model["notification_settings"] or {} for rule in state.rules.values()),
    ]


def _redacted(point: Json) -> Json:
    secrets = (*_SECRETS, "url") if point["type"] in _SECRET_URLS else _SECRETS
    return point | {
        "settings": {key: REDACTED if key in secrets else v for key, v in point["settings"].items()}
    }


def _contact_points(state: State, request: Request) -> Response:
    found = [point for point in state.contact_points.values() if request.param("name") in ("", point["name"])]
    return Response.of_json([_redacted(point) for point in sorted(found, key=lambda point: point["name"])])


def _contact_point(request: Request, body: Fields, uid: str, old_settings: Json) -> Json:
    kind = body.text("type").lower()
    settings = {
        k: old_settings.get(k) if v == REDACTED else v for k, v in body.object("settings").raw.items()
    }
    if not body.text("name") or "settings" not in body:
        raise HttpError(400, "invalid object specification: name and settings should not be empty")
    if kind not in _NEEDED:
        raise HttpError(400, f"invalid object specification: notifier '{kind}' is not supported")
    if _NEEDED[kind] and not any(settings.get(key) for key in _NEEDED[kind]):
        raise HttpError(
            400, f"invalid object specification: could not find {' or '.join(_NEEDED[kind])} in settings"
        )
    return {
        "uid": uid,
        "name": body.text("name"),
        "type": kind,
        "settings": settings,
        "disableResolveMessage": body.flag("disableResolveMessage"),
        **_origin(request),
    }


def _post_contact_point(state: State, request: Request) -> Response:
    body = Fields.of(request)
    check_uid(body.text("uid"))
    if body.text("uid") in state.contact_points:
        raise HttpError(400, f"receiver configuration with UID '{body.text('uid')}' already exists")
    check_room(state.contact_points, "contact points")
    point = _contact_point(request, body, body.text("uid"), {})
    point["uid"] = point["uid"] or state.new_uid("contact point", state.contact_points)
    state.contact_points[point["uid"]] = point
    return Response.of_json(_redacted(point), 202)


def _is_last_of_its_name(state: State, point: Json) -> bool:
    return sum(other["name"] == point["name"] for other in state.contact_points.values()) == 1


def _renamed(route: Json, old: str, new: str) -> Json:
    children = (
        {"routes": [_renamed(child, old, new) for child in route["routes"]]} if "routes" in route else {}
    )
    return route | children | ({"receiver": new} if route.get("receiver") == old else {})


def _put_contact_point(state: State, request: Request, uid: str) -> Response:
    if uid not in state.contact_points:
        raise HttpError(404, f"contact point with uid '{uid}' not found")
    old = state.contact_points[uid]
    point = _contact_point(request, Fields.of(request), uid, old["settings"])
    if point["name"] != old["name"] and _is_last_of_its_name(state, old):
        state.policy = _renamed(state.policy, old["name"], point["name"])
        for rule in list(state.rules.values()):
            if (settings := rule.model["notification_settings"]) and settings["receiver"] == old["name"]:
                rules.save(
                    state, rule.model | {"notification_settings": settings | {"receiver": point["name"]}}
                )
    state.contact_points[uid] = point
    return say("contactpoint updated", 202)


def _delete_contact_point(state: State, request: Request, uid: str) -> Response:
    if point := state.contact_points.get(uid):
        if _is_last_of_its_name(state, point) and any(
            u.get("receiver") == point["name"] for u in _users(state)
        ):
            raise HttpError(409, "Contact point is currently referenced by a notification policy or a rule.")
        del state.contact_points[uid]
    return say("contactpoint deleted", 202)


def _checked_route(state: State, body: Fields, receivers: set[str]) -> Json:
    if body.text("receiver") not in receivers:
        raise HttpError(
            400, f"invalid object specification: receiver '{body.text('receiver')}' does not exist"
        )
    for name in (name for key in _TIMING_KEYS for name in body.texts(key)):
        if name not in state.mute_timings:
            raise HttpError(400, f"invalid object specification: time interval '{name}' does not exist")
    for parts in body.items("object_matchers"):
        if [type(part) for part in as_list(parts)] != [str, str, str]:
            raise HttpError(400, "bad request data: an object matcher is [name, operator, value]")
        silences.from_parts(*parts)
    for key in ("group_wait", "group_interval", "repeat_interval"):
        duration_seconds(body.text(key, "0s"))
    body.texts("group_by")
    route = {key.lower(): value for key, value in body.raw.items() if value is not None}
    if "routes" in route:
        route["routes"] = [_checked_route(state, child, receivers) for child in body.objects("routes")]
    return route


def _put_policy(state: State, request: Request) -> Response:
    body = Fields.of(request)
    if not body.text("receiver"):
        raise HttpError(400, "invalid object specification: root route must specify a default receiver")
    if any(body.any(key) for key in ("matchers", "object_matchers", "match", "match_re", *_TIMING_KEYS)):
        raise HttpError(
            400, "invalid object specification: root route must not have matchers or time intervals"
        )
    policy = _checked_route(state, body, {"", *(point["name"] for point in state.contact_points.values())})
    policy.pop("provenance", None)
    state.policy = policy | _origin(request)
    return say("policies updated", 202)


def _reset_policy(state: State, request: Request) -> Response:
    if all(point["name"] != DEFAULT_RECEIVER for point in state.contact_points.values()):
        state.contact_points |= default_contact_points()
    state.policy = default_policy()
    return Response.of_json(state.policy, 202)


def _by_name(table: dict[str, Json]) -> Response:
    return Response.of_json([table[name] for name in sorted(table)])


def _named(table: dict[str, Json], name: str, kind: str) -> Json:
    if name not in table:
        raise HttpError(404, f"{kind} not found")
    return table[name]


def _save_timing(state: State, request: Request, name: str = "") -> Response:
    body, creating = Fields.of(request), not name
    if not creating:
        _named(state.mute_timings, name, "Time interval")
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
    state.mute_timings[name] = timing | _origin(request)
    return Response.of_json(state.mute_timings[name], 201 if creating else 202)


def _delete_timing(state: State, request: Request, name: str) -> Response:
    if any(name in user.get(key, ()) for user in _users(state) for key in _TIMING_KEYS):
        raise HttpError(409, "Time interval is used by a notification policy or a rule")
    state.mute_timings.pop(name, None)
    return Response(204)


def _put_template(state: State, request: Request, name: str) -> Response:
    text = Fields.of(request).text("template")
    if not text:
        raise HttpError(400, "Invalid format of the submitted template: template must have content")
    if name not in state.templates:
        check_room(state.templates, "templates")
    state.templates[name] = {
        "name": name,
        "template": text,
        "version": state.digest("version")[:16],
    } | _origin(request)
    return Response.of_json(state.templates[name], 202)


def _delete_template(state: State, request: Request, name: str) -> Response:
    state.templates.pop(name, None)
    return Response(204)


def _get_timing(state: State, request: Request, name: str) -> Response:
    return Response.of_json(_named(state.mute_timings, name, "Time interval"))


def _get_template(state: State, request: Request, name: str) -> Response:
    return Response.of_json(_named(state.templates, name, "Template"))


ROUTES: RouteTable = [
    ("GET", BASE + "/contact-points", _contact_points),
    ("POST", BASE + "/contact-points", _post_contact_point),
    ("PUT", BASE + "/contact-points/{uid}", _put_contact_point),
    ("DELETE", BASE + "/contact-points/{uid}", _delete_contact_point),
    ("GET", BASE + "/policies", lambda state, _: Response.of_json(state.policy)),
    ("PUT", BASE + "/policies", _put_policy),
    ("DELETE", BASE + "/policies", _reset_policy),
    ("GET", BASE + "/mute-timings", lambda state, _: _by_name(state.mute_timings)),
    ("POST", BASE + "/mute-timings", _save_timing),
    ("GET", BASE + "/mute-timings/{name}", _get_timing),
    ("PUT", BASE + "/mute-timings/{name}", _save_timing),
    ("DELETE", BASE + "/mute-timings/{name}", _delete_timing),
    ("GET", BASE + "/templates", lambda state, _: _by_name(state.templates)),
    ("GET", BASE + "/templates/{name}", _get_template),
    ("PUT", BASE + "/templates/{name}", _put_template),
    ("DELETE", BASE + "/templates/{name}", _delete_template),
]
