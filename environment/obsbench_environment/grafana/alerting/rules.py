"""Checking and storing alert rules. Every API converts to the provisioning form and comes through here."""

import re
from collections.abc import Sequence

from obsbench_environment.grafana.bodies import Fields, Json
from obsbench_environment.grafana.query.model import EXPRESSION_UIDS, MAX_QUERIES
from obsbench_environment.grafana.state import Rule, State, check_room, check_uid
from obsbench_environment.grafana.times import duration_seconds, prometheus_duration
from obsbench_environment.wire import HttpError

DEFAULT_INTERVAL = 60
MAX_INTERVAL = 365 * 86_400
SCHEDULER_TICK = 10
MAX_NAME_LENGTH = 190
MAX_NOTES_LENGTH = 20_000
# With its uid, the group of a rule that was made as a resource.
NO_GROUP = "no_group_for_rule_"

type Group = tuple[str, str]


def invalid(reason: str) -> HttpError:
    return HttpError(400, f"invalid alert rule: {reason}")


def _choice(body: Fields, name: str, *allowed: str) -> str:
    if body.text(name) not in allowed:
        raise invalid(f"unknown {name} option '{body.text(name)}', expected one of {', '.join(allowed)}")
    return body.text(name)


def _duration(body: Fields, name: str) -> str:
    return prometheus_duration(duration_seconds(body.text(name, "0s")))


def _query(item: Fields) -> Json:
    ref_id, uid, window = item.text("refId"), item.text("datasourceUid"), item.object("relativeTimeRange")
    start, end = int(window.number("from")), int(window.number("to"))
    if not ref_id:
        raise invalid("refID is not specified for a data query or expression")
    if max(abs(start), abs(end)) > 2**33 or (uid not in EXPRESSION_UIDS and start <= end):
        raise invalid(f"invalid relative time range of query {ref_id}: from {start}, to {end}")
    return {
        "refId": ref_id,
        "queryType": item.object("model").text("queryType", item.text("queryType")),
        "relativeTimeRange": {"from": start, "to": end},
        "datasourceUid": uid,
        "model": {"intervalMs": 1000, "maxDataPoints": 43200, **item.object("model").raw, "refId": ref_id},
    }


def queries(body: Fields) -> list[Json]:
    data = [_query(item) for item in body.objects("data")]
    if not data:
        raise invalid("no queries or expressions are found")
    if len(data) > MAX_QUERIES:
        raise invalid(f"more than {MAX_QUERIES} queries and expressions")
    if len({query["refId"] for query in data}) < len(data):
        raise invalid("a refID is used by more than one query or expression")
    return data


def _record(record: Fields) -> Json:
    return {key: record.text(key) for key in ("metric", "from", "target_datasource_uid") if record.text(key)}


def definition(body: Fields) -> Json:
    """The part of a rule that decides how it evaluates, checked and with Grafana's defaults."""
    data = queries(body)
    ref_ids = [query["refId"] for query in data]
    if len(str((body.text_map("labels"), body.text_map("annotations")))) > MAX_NOTES_LENGTH:
        raise invalid(f"labels and annotations are over {MAX_NOTES_LENGTH} characters in all")
    record = body.object("record") if "record" in body else None
    condition = record.text("from") if record else body.text("condition")
    if condition not in ref_ids:
        raise invalid(f"condition '{condition}' does not exist, must be one of [{','.join(ref_ids)}]")
    if record and not re.fullmatch(r"[a-zA-Z_:][\w:]*", record.text("metric"), re.ASCII):
        raise invalid("metric name for recording rule must be a valid Prometheus metric name")
    return {
        "title": body.text("title"),
        "condition": "" if record else condition,
        "data": data,
        "noDataState": "" if record else _choice(body, "noDataState", "NoData", "Alerting", "OK", "KeepLast"),
        "execErrState": ""
        if record
        else _choice(body, "execErrState", "Error", "Alerting", "OK", "KeepLast"),
        "for": "0s" if record else _duration(body, "for"),
        "keep_firing_for": _duration(body, "keep_firing_for"),
        "annotations": body.text_map("annotations"),
        "labels": body.text_map("labels"),
        "isPaused": body.flag("isPaused"),
        "record": _record(record) if record else None,
        "missing_series_evals_to_resolve": body.integer("missing_series_evals_to_resolve") or None,
    }


def _notification_settings(state: State, body: Fields) -> Json | None:
    if "notification_settings" not in body or "record" in body:
        return None
    settings = body.object("notification_settings")
    receiver = settings.text("receiver")
    if receiver not in state.receivers:
        raise invalid(f"invalid notification settings: receiver '{receiver}' does not exist")
    for key in ("mute_time_intervals", "active_time_intervals"):
        for name in settings.texts(key):
            if name not in state.mute_timings:
                raise invalid(f"invalid notification settings: time interval '{name}' does not exist")
    return {key.lower(): value for key, value in settings.raw.items() if value is not None}


def checked(state: State, body: Fields, provenance: str) -> Json:
    """The provisioning form of a rule that can be saved. Its uid is empty when the client gave none."""
    check_uid(body.text("uid"))
    for name in ("title", "ruleGroup"):
        if not body.text(name):
            raise invalid(f"{name} is empty")
        if len(body.text(name)) > MAX_NAME_LENGTH:
            raise invalid(f"{name} length should not be greater than {MAX_NAME_LENGTH}")
    if body.text("folderUID") not in state.folders:
        raise invalid("folder does not exist" if body.text("folderUID") else "folderUID must be set")
    return {
        "uid": body.text("uid"),
        "orgID": 1,
        "folderUID": body.text("folderUID"),
        "ruleGroup": body.text("ruleGroup"),
        **definition(body),
        "notification_settings": _notification_settings(state, body),
        "updated": state.stamp,
        **({"provenance": provenance} if provenance else {}),
    }


def find(state: State, uid: str) -> Rule:
    if uid not in state.rules:
        raise HttpError(404, "could not find alert rule")
    return state.rules[uid]


def groups(state: State) -> dict[Group, list[Rule]]:
    found: dict[Group, list[Rule]] = {}
    for rule in sorted(state.rules.values(), key=lambda rule: rule.group):
        found.setdefault(rule.group, []).append(rule)
    return found


def find_group(state: State, group: Group) -> list[Rule]:
    members = [rule for rule in state.rules.values() if rule.group == group]
    if not members:
        raise HttpError(404, "rule group not found")
    return members


def check_interval(seconds: float) -> int:
    if seconds <= 0 or seconds % SCHEDULER_TICK:
        raise invalid(
            f"interval ({seconds:g}s) should be non-zero and divided exactly by scheduler interval: "
            f"{SCHEDULER_TICK}"
        )
    if seconds > MAX_INTERVAL:
        raise invalid(f"interval should be at most {MAX_INTERVAL}s")
    return int(seconds)


def _store(state: State, model: Json, interval: int) -> Rule:
    uid = model["uid"] or state.new_uid("rule", state.rules)
    old = state.rules.get(uid)
    model = {"id": old.model["id"] if old else state.next_id("rule"), **model, "uid": uid}
    if not (old and (old.model, old.interval) == (model, interval)):
        state.rules[uid] = Rule(model, interval, old.version + 1 if old else 1, old)
    return state.rules[uid]


def save(state: State, model: Json, interval: int = DEFAULT_INTERVAL) -> Rule:
    """Saving one rule sets no group's interval: a rule keeps its own even when it moves to another group.

    A new rule takes its group's. `interval` is for one that starts a group.
    """
    if old := state.rules.get(model["uid"]):
        return _store(state, model, old.interval)
    check_room(state.rules, "alert rules")
    members = (
        rule for rule in state.rules.values() if rule.group == (model["folderUID"], model["ruleGroup"])
    )
    return _store(state, model, next((rule.interval for rule in members), interval))


def replace_group(state: State, group: Group, models: Sequence[Json], interval: int) -> dict[str, list[str]]:
    """Rules of the group that are not among `models` are deleted. Gives the uids by what became of them."""
    uids = [model["uid"] for model in models if model["uid"]]
    if len(set(uids)) < len(uids):
        raise invalid("two rules in the group have the same uid")
    before = dict(state.rules)
    deleted = [uid for uid, rule in before.items() if rule.group == group and uid not in uids]
    check_room(before, "alert rules", sum(model["uid"] not in before for model in models) - len(deleted))
    for uid in deleted:
        del state.rules[uid]
    saved = [_store(state, model, interval) for model in models]
    for rule in saved:
        # A group keeps the order in which its rules were sent.
        state.rules[rule.uid] = state.rules.pop(rule.uid)
    return {
        "created": [rule.uid for rule in saved if rule.uid not in before],
        "updated": [rule.uid for rule in saved if before.get(rule.uid, rule) is not rule],
        "deleted": deleted,
    }
