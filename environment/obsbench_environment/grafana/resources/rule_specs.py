"""Alert and recording rules, to and from the `spec` of a resource."""

import re
from collections.abc import Callable

from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.bodies import Fields, Json, as_object
from obsbench_environment.grafana.state import Rule
from obsbench_environment.grafana.times import duration_seconds, prometheus_duration

_STATE_NAMES = {"Ok": "OK", "OK": "Ok"}
_USUAL_STATES = {"noDataState": "NoData", "execErrState": "Error"}
# The spec's names, with those of the provisioning form.
_OF_ANY_RULE = {"title": "title", "labels": "labels", "paused": "isPaused"}
_OF_AN_ALERT = {
    "for": "for",
    "keepFiringFor": "keep_firing_for",
    "annotations": "annotations",
    "missingSeriesEvalsToResolve": "missing_series_evals_to_resolve",
}


def spec_of(rule: Rule) -> Json:
    model, record = rule.model, rule.model["record"]
    source = record["from"] if record else model["condition"]
    spec = {name: model[key] for name, key in _OF_ANY_RULE.items()} | {
        "trigger": {"interval": prometheus_duration(rule.interval)},
        "expressions": {item["refId"]: _expression(item, item["refId"] == source) for item in model["data"]},
    }
    if record:
        spec |= {"metric": record["metric"], "targetDatasourceUID": record.get("target_datasource_uid", "")}
    else:
        spec |= {name: model[key] for name, key in _OF_AN_ALERT.items()}
        spec |= {name: _STATE_NAMES.get(model[name], model[name]) for name in _USUAL_STATES}
        spec["notificationSettings"] = _respelled(model["notification_settings"], _to_camel)
    return {key: value for key, value in spec.items() if value is not None}


def provisioning_form(spec: Fields, records: bool) -> Json:
    """With its `interval`, and without its uid, folder and group, which are in the metadata."""
    expressions = {ref_id: Fields(item, ref_id) for ref_id, item in spec.object("expressions").raw.items()}
    sources = [ref_id for ref_id, expression in expressions.items() if expression.flag("source")]
    if len(sources) != 1:
        raise rules.invalid("exactly one of the expressions must be marked as the source")
    form = {key: spec.any(name) for name, key in _OF_ANY_RULE.items()} | {
        "data": [_query(ref_id, expression) for ref_id, expression in expressions.items()],
        "interval": duration_seconds(spec.object("trigger").text("interval", "1m")),
    }
    if records:
        record = {"metric": spec.text("metric"), "target_datasource_uid": spec.text("targetDatasourceUID")}
        return form | {"record": record | {"from": sources[0]}}
    states = {name: spec.text(name, usual) for name, usual in _USUAL_STATES.items()}
    return form | {
        **{key: spec.any(name) for name, key in _OF_AN_ALERT.items()},
        **{name: _STATE_NAMES.get(value, value) for name, value in states.items()},
        "notification_settings": _respelled(spec.any("notificationSettings"), _to_snake),
        "condition": sources[0],
    }


def _expression(item: Json, is_source: bool) -> Json:
    return {
        "datasourceUID": item["datasourceUid"],
        "queryType": item["queryType"],
        "relativeTimeRange": {end: prometheus_duration(v) for end, v in item["relativeTimeRange"].items()},
        "model": item["model"],
        **({"source": True} if is_source else {}),
    }


def _query(ref_id: str, expression: Fields) -> Json:
    window = expression.object("relativeTimeRange")
    return {
        "refId": ref_id,
        "datasourceUid": expression.text("datasourceUID", "__expr__"),
        "queryType": expression.text("queryType"),
        "relativeTimeRange": {end: duration_seconds(window.text(end, "0s")) for end in ("from", "to")},
        "model": expression.any("model"),
    }


def _to_camel(key: str) -> str:
    return re.sub(r"_(\w)", lambda match: match[1].upper(), key)


def _to_snake(key: str) -> str:
    return re.sub(r"[A-Z]", lambda match: f"_{match[0].lower()}", key)


def _respelled(settings: object, spell: Callable[[str], str]) -> Json | None:
    return {spell(key): value for key, value in as_object(settings).items()} or None
