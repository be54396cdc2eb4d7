"""The ruler API, which the UI uses: alert rules a whole group at a time."""

from collections.abc import Mapping, Sequence
from typing import Any

from obsbench_environment.grafana import folders
from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.bodies import Fields, Json, say
from obsbench_environment.grafana.state import RouteTable, Rule, State
from obsbench_environment.grafana.times import duration_seconds, prometheus_duration
from obsbench_environment.wire import HttpError, Request, Response

_OUTER = ("for", "keep_firing_for", "labels", "annotations")
_REPLACED = {"labels", "annotations", "notification_settings", "record"}
# The fields of `grafana_alert`, with their names in the provisioning form.
_INNER = {
    **{name: name for name in ("id", "uid", "title", "condition", "data", "updated", "provenance", "record")},
    **{name: name for name in ("notification_settings", "missing_series_evals_to_resolve")},
    "no_data_state": "noDataState",
    "exec_err_state": "execErrState",
    "is_paused": "isPaused",
    "namespace_uid": "folderUID",
    "rule_group": "ruleGroup",
}


def _rule(rule: Rule) -> Json:
    inner = {name: rule.model[key] for name, key in _INNER.items() if rule.model.get(key) is not None}
    return {
        "expr": "",
        **{name: rule.model[name] for name in _OUTER},
        "grafana_alert": inner | {"orgId": 1, "intervalSeconds": rule.interval, "version": rule.version},
    }


def _group(members: Sequence[Rule]) -> Json:
    interval = prometheus_duration(members[0].interval)
    return {"name": members[0].group[1], "interval": interval, "rules": [_rule(rule) for rule in members]}


def _list(state: State, request: Request, folder: str = "") -> Response:
    if folder:
        folders.find(state, folder)
    found: dict[str, list[Json]] = {}
    dashboard = request.param("dashboard_uid")
    for (uid, _), members in rules.groups(state).items():
        members = [
            rule for rule in members if dashboard in ("", rule.model["annotations"].get("__dashboardUid__"))
        ]
        if members and folder in ("", uid):
            found.setdefault(folders.full_title(state, uid), []).append(_group(members))
    return Response.of_json(found, 202 if folder else 200)


def _get_group(state: State, request: Request, folder: str, name: str) -> Response:
    return Response.of_json(_group(rules.find_group(state, (folders.find(state, folder).uid, name))), 202)


def provisioning_form(item: Fields, old: Mapping[str, Any] | None) -> Json:
    """A rule that exists keeps most of what the request leaves out."""
    base = old or {"noDataState": "NoData", "execErrState": "Alerting"}
    kept = {key: base[key] for key in base.keys() - _REPLACED}
    inner = item.object("grafana_alert")
    given = {key: inner.any(name) for name, key in _INNER.items()} | {name: item.any(name) for name in _OUTER}
    return kept | {key: value for key, value in given.items() if value not in (None, "")}


def _model(state: State, item: Fields, group: rules.Group) -> Json:
    if "grafana_alert" not in item:
        raise HttpError(400, "not Grafana managed alert rule: grafana_alert is missing")
    uid = item.object("grafana_alert").text("uid")
    form = provisioning_form(item, rules.find(state, uid).model if uid else None)
    return rules.checked(state, Fields(form | {"folderUID": group[0], "ruleGroup": group[1]}), "")


def _check_editable(members: Sequence[Rule]) -> None:
    if any("provenance" in rule.model for rule in members):
        raise HttpError(400, "request affects resources created via provisioning API")


def _post(state: State, request: Request, folder: str) -> Response:
    body = Fields.of(request)
    group = folders.find(state, folder).uid, body.text("name")
    if not group[1]:
        raise HttpError(400, "rule group name cannot be empty")
    interval = rules.check_interval(duration_seconds(body.text("interval", "0s")) or rules.DEFAULT_INTERVAL)
    models = [_model(state, item, group) for item in body.objects("rules")]
    uids = {model["uid"] for model in models}
    _check_editable([rule for rule in state.rules.values() if rule.group == group or rule.uid in uids])
    changes = {
        kind: uids for kind, uids in rules.replace_group(state, group, models, interval).items() if uids
    }
    return say(
        "rule group updated successfully" if changes else "no changes detected in the rule group",
        202,
        **changes,
    )


def _delete(state: State, request: Request, folder: str, name: str = "") -> Response:
    folders.find(state, folder)
    doomed = [
        rule for rule in state.rules.values() if rule.group[0] == folder and name in ("", rule.group[1])
    ]
    _check_editable(doomed)
    for rule in doomed:
        del state.rules[rule.uid]
    return say("rules deleted", 202)


def _versions(state: State, request: Request, uid: str) -> Response:
    versions = [rules.find(state, uid)]
    while earlier := versions[-1].previous:
        versions.append(earlier)
    return Response.of_json([_rule(rule) for rule in versions])


_BASE = "/api/ruler/grafana/api/v1"

ROUTES: RouteTable = [
    ("GET", _BASE + "/rules", _list),
    ("GET", _BASE + "/rules/{folder}", _list),
    ("POST", _BASE + "/rules/{folder}", _post),
    ("DELETE", _BASE + "/rules/{folder}", _delete),
    ("GET", _BASE + "/rules/{folder}/{name}", _get_group),
    ("DELETE", _BASE + "/rules/{folder}/{name}", _delete),
    ("GET", _BASE + "/rule/{uid}", lambda state, _, uid: Response.of_json(_rule(rules.find(state, uid)))),
    ("GET", _BASE + "/rule/{uid}/versions", _versions),
]
