"""Contact points. They are stored; nothing is ever sent."""

from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.alerting.policies import renamed, users
from obsbench_environment.grafana.alerting.provisioning import BASE, provenance_field
from obsbench_environment.grafana.bodies import Fields, Json, say
from obsbench_environment.grafana.state import (
    RouteTable,
    State,
    check_room,
    check_uid,
)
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


def _redacted(point: Json) -> Json:
    secrets = (*_SECRETS, "url") if point["type"] in _SECRET_URLS else _SECRETS
    return point | {
        "settings": {key: REDACTED if key in secrets else v for key, v in point["settings"].items()}
    }


def listed(state: State, name: str) -> list[Json]:
    """All of them, unless there is a name."""
    found = [point for point in state.contact_points.values() if name in ("", point["name"])]
    return [_redacted(point) for point in sorted(found, key=lambda point: point["name"])]


def _contact_points(state: State, request: Request) -> Response:
    return Response.of_json(listed(state, request.param("name")))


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
        **provenance_field(request),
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


def _put_contact_point(state: State, request: Request, uid: str) -> Response:
    if uid not in state.contact_points:
        raise HttpError(404, f"contact point with uid '{uid}' not found")
    old = state.contact_points[uid]
    point = _contact_point(request, Fields.of(request), uid, old["settings"])
    if point["name"] != old["name"] and _is_last_of_its_name(state, old):
        state.policy = renamed(state.policy, old["name"], point["name"])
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
            u.get("receiver") == point["name"] for u in users(state)
        ):
            raise HttpError(409, "Contact point is currently referenced by a notification policy or a rule.")
        del state.contact_points[uid]
    return say("contactpoint deleted", 202)


ROUTES: RouteTable = [
    ("GET", BASE + "/contact-points", _contact_points),
    ("POST", BASE + "/contact-points", _post_contact_point),
    ("PUT", BASE + "/contact-points/{uid}", _put_contact_point),
    ("DELETE", BASE + "/contact-points/{uid}", _delete_contact_point),
]
