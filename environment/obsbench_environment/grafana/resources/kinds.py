"""Each kind of resource, as a view of the same objects that the classic API stores."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from obsbench_environment.grafana import dashboards, folders
from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.bodies import Fields, Json, as_object
from obsbench_environment.grafana.state import Dashboard, Folder, Rule, State
from obsbench_environment.grafana.times import duration_seconds, prometheus_duration
from obsbench_environment.wire import HttpError

MESSAGE = "grafana.app/message"
_GROUP_LABEL = "grafana.com/group"
_STATE_NAMES = {"Ok": "OK", "OK": "Ok"}


@dataclass(frozen=True, slots=True)
class Resource:
    """`version` is 0 in one that a client sent."""

    name: str
    spec: Json
    folder_uid: str
    version: int = 0
    labels: Mapping[str, str] = field(default_factory=dict)
    message: str = ""


@dataclass(frozen=True, slots=True)
class Kind:
    group: str
    # The preferred one first.
    versions: tuple[str, ...]
    name: str
    stored: Callable[[State], Mapping[str, Any]]
    view: Callable[[Any], Resource]
    save: Callable[[State, Resource], object]
    delete: Callable[[State, str], object]

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"


def _dashboard(saved: Dashboard) -> Resource:
    spec = {key: value for key, value in saved.model.items() if key not in ("id", "uid", "version")}
    labels = {"grafana.app/deprecatedInternalID": str(saved.id)}
    return Resource(saved.uid, spec, saved.folder_uid, saved.version, labels, saved.message)


def _save_dashboard(state: State, sent: Resource) -> None:
    if "elements" in sent.spec and "panels" not in sent.spec:
        raise HttpError(
            400, "the spec looks like a v2 dashboard, and this API version takes the classic JSON"
        )
    dashboards.save(state, sent.spec | {"id": None, "uid": sent.name}, sent.folder_uid, True, sent.message)


def _folder(folder: Folder) -> Resource:
    spec = {"title": folder.title, **({"description": folder.description} if folder.description else {})}
    labels = {"grafana.app/deprecatedInternalID": str(folder.id)}
    return Resource(folder.uid, spec, folder.parent_uid, folder.version, labels)


def _save_folder(state: State, sent: Resource) -> None:
    spec = Fields(sent.spec)
    values = spec.text("title"), sent.folder_uid, spec.text("description")
    if sent.name in state.folders:
        folders.update(state, state.folders[sent.name], *values)
    else:
        folders.create(state, sent.name, *values)


def _delete_folder(state: State, uid: str) -> None:
    if any(folders.counts(state, uid).values()):
        raise HttpError(400, "Folder cannot be deleted: folder is not empty")
    folders.delete(state, uid)


def _rule(rule: Rule) -> Resource:
    model = rule.model
    expressions = {
        item["refId"]: {
            "datasourceUID": item["datasourceUid"],
            "queryType": item["queryType"],
            "relativeTimeRange": {
                end: prometheus_duration(v) for end, v in item["relativeTimeRange"].items()
            },
            "model": item["model"],
            **({"source": True} if item["refId"] == model["condition"] else {}),
        }
        for item in model["data"]
    }
    spec = {
        "title": model["title"],
        "trigger": {"interval": prometheus_duration(rule.interval)},
        "for": model["for"],
        "keepFiringFor": model["keep_firing_for"],
        **{name: _STATE_NAMES.get(model[name], model[name]) for name in ("noDataState", "execErrState")},
        "labels": model["labels"],
        "annotations": model["annotations"],
        "paused": model["isPaused"],
        "missingSeriesEvalsToResolve": model["missing_series_evals_to_resolve"],
        "notificationSettings": _respelled(model["notification_settings"], _to_camel),
        "expressions": expressions,
    }
    spec = {key: value for key, value in spec.items() if value is not None}
    return Resource(rule.uid, spec, rule.group[0], rule.version, {_GROUP_LABEL: rule.group[1]})


def _to_camel(key: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), key)


def _to_snake(key: str) -> str:
    return re.sub(r"[A-Z]", lambda match: f"_{match[0].lower()}", key)


def _respelled(settings: object, spell: Callable[[str], str]) -> Json | None:
    return {spell(key): value for key, value in as_object(settings).items()} or None


def _query(ref_id: str, expression: Fields) -> Json:
    window = expression.object("relativeTimeRange")
    return {
        "refId": ref_id,
        "datasourceUid": expression.text("datasourceUID", "__expr__"),
        "queryType": expression.text("queryType"),
        "relativeTimeRange": {end: duration_seconds(window.text(end, "0s")) for end in ("from", "to")},
        "model": expression.any("model"),
    }


def _save_rule(state: State, sent: Resource) -> None:
    spec, old = Fields(sent.spec), state.rules.get(sent.name)
    expressions = {ref_id: Fields(item, ref_id) for ref_id, item in spec.object("expressions").raw.items()}
    sources = [ref_id for ref_id, expression in expressions.items() if expression.flag("source")]
    if len(sources) != 1:
        raise rules.invalid("exactly one of the expressions must be marked as the source")
    states = {
        "noDataState": spec.text("noDataState", "NoData"),
        "execErrState": spec.text("execErrState", "Error"),
    }
    body = {
        "uid": sent.name,
        "folderUID": sent.folder_uid,
        "ruleGroup": sent.labels.get(_GROUP_LABEL)
        or (old.group[1] if old else f"no_group_for_rule_{sent.name}"),
        **{name: spec.any(name) for name in ("title", "for", "labels", "annotations")},
        **{name: _STATE_NAMES.get(value, value) for name, value in states.items()},
        "keep_firing_for": spec.any("keepFiringFor"),
        "isPaused": spec.any("paused"),
        "missing_series_evals_to_resolve": spec.any("missingSeriesEvalsToResolve"),
        "notification_settings": _respelled(spec.any("notificationSettings"), _to_snake),
        "condition": sources[0],
        "data": [_query(ref_id, expression) for ref_id, expression in expressions.items()],
    }
    interval = rules.check_interval(duration_seconds(spec.object("trigger").text("interval", "1m")))
    rules.save(state, rules.checked(state, Fields(body), ""), interval)


DASHBOARDS = Kind(
    "dashboard.grafana.app",
    ("v1beta1", "v0alpha1"),
    "Dashboard",
    lambda state: state.dashboards,
    _dashboard,
    _save_dashboard,
    lambda state, uid: state.dashboards.pop(uid),
)
KINDS = (
    DASHBOARDS,
    Kind(
        "folder.grafana.app",
        ("v1beta1",),
        "Folder",
        lambda s: s.folders,
        _folder,
        _save_folder,
        _delete_folder,
    ),
    Kind(
        "rules.alerting.grafana.app",
        ("v0alpha1",),
        "AlertRule",
        lambda state: {uid: rule for uid, rule in state.rules.items() if not rule.model["record"]},
        _rule,
        _save_rule,
        lambda state, uid: state.rules.pop(uid),
    ),
)
