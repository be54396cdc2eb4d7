"""Each kind of resource, as a view of the same objects that the classic API stores."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from obsbench_environment.grafana import dashboards, folders
from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.bodies import Fields, Json
from obsbench_environment.grafana.resources import rule_specs
from obsbench_environment.grafana.state import Dashboard, Folder, Rule, State
from obsbench_environment.wire import HttpError

MESSAGE = "grafana.app/message"
FOLDER = "grafana.app/folder"
GROUP_LABEL = "grafana.com/group"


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
    # Grafana's alert rules take no notice of `dryRun`.
    has_dry_run: bool = True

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
    labels = {} if rule.group[1].startswith(rules.NO_GROUP) else {GROUP_LABEL: rule.group[1]}
    return Resource(rule.uid, rule_specs.spec_of(rule), rule.group[0], rule.version, labels)


def _save_rule(records: bool, state: State, sent: Resource) -> None:
    old, group = state.rules.get(sent.name), sent.labels.get(GROUP_LABEL)
    if group and (not old or old.group[1].startswith(rules.NO_GROUP)):
        raise HttpError(
            400, f"cannot set group when creating a rule, or on one with none: drop {GROUP_LABEL}"
        )
    form = rule_specs.provisioning_form(Fields(sent.spec), records)
    interval = rules.check_interval(form.pop("interval"))
    place = {"uid": sent.name, "folderUID": sent.folder_uid, "ruleGroup": group or rules.NO_GROUP + sent.name}
    rules.save(state, rules.checked(state, Fields(form | place), ""), interval)


def _rules(name: str, records: bool) -> Kind:
    return Kind(
        "rules.alerting.grafana.app",
        ("v0alpha1",),
        name,
        lambda state: {uid: one for uid, one in state.rules.items() if bool(one.model["record"]) == records},
        _rule,
        partial(_save_rule, records),
        lambda state, uid: state.rules.pop(uid),
        has_dry_run=False,
    )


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
    _rules("AlertRule", records=False),
    _rules("RecordingRule", records=True),
)
