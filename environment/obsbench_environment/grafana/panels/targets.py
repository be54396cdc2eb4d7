"""Turning a panel's saved target into the query model that the front end sends."""

import re
from collections.abc import Callable, Mapping
from typing import Protocol

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels.variables import texts_in
from obsbench_environment.grafana.query.model import no_plugin
from obsbench_environment.grafana.query.tempo import is_metrics
from obsbench_environment.wire import HttpError

DEFAULT_LOG_LINES = 1000
DEFAULT_TRACES = 20
DEFAULT_SPANS_PER_SET = 3

_EXPRESSION_FIELDS = ("type", "reducer", "settings", "conditions", "downsampler", "upsampler")
_INTRINSICS = {
    "duration",
    "kind",
    "name",
    "rootName",
    "rootServiceName",
    "status",
    "statusMessage",
    "traceDuration",
}
_SCOPES = ("resource", "span", "event", "link", "instrumentation")
_LOG_QUERY = re.compile(r"(?:\s|\(|#[^\n]*+)*+\{")


class Fill(Protocol):
    """Substitutes variables, in the datasource's own format unless another is given."""

    def __call__(self, text: object, default: str = "") -> str: ...


def _prometheus(target: Json, fill: Fill) -> Json:
    return {
        "expr": fill(target.get("expr")),
        "legendFormat": fill(target.get("legendFormat"), "glob"),
        "interval": fill(target.get("interval"), "glob"),
        "intervalFactor": as_int(target.get("intervalFactor"), 1),
        "instant": bool(target.get("instant")),
        "range": bool(target.get("range")),
    }


def _loki(target: Json, fill: Fill) -> Json:
    expr, kind = fill(target.get("expr")), target.get("queryType")
    instant = kind == "instant" or (kind != "range" and target.get("instant") is True)
    return {
        "expr": expr,
        "legendFormat": fill(target.get("legendFormat"), "glob"),
        "queryType": "instant" if instant and not _LOG_QUERY.match(expr) else "range",
        "step": fill(target.get("step"), "glob"),
        "resolution": as_int(target.get("resolution"), 1),
        "direction": as_text(target.get("direction")) or "backward",
        "maxLines": as_int(target.get("maxLines")) or DEFAULT_LOG_LINES,
    }


def _search_filter(item: Json, fill: Fill) -> str:
    """One filter of the search builder, as TraceQL. Empty when it is not filled in."""
    tag, operator, scope = fill(item.get("tag")), as_text(item.get("operator")), item.get("scope")
    values = [fill(value) for value in texts_in(item.get("value")) if value]
    if not (tag and operator and values):
        return ""
    if tag not in _INTRINSICS and scope != "intrinsic":
        tag = f"{scope if scope in _SCOPES else ''}.{tag}"
    if operator in ("=~", "!~"):
        return f'{tag}{operator}"{"|".join(values)}"'
    quote = '"' if item.get("valueType") == "string" or len(values) > 1 else ""
    terms = [f"{tag}{operator}{quote}{value}{quote}" for value in values]
    return terms[0] if len(terms) == 1 else "(" + (" && " if operator == "!=" else " || ").join(terms) + ")"


def _tempo(target: Json, fill: Fill) -> Json:
    kind, text = as_text(target.get("queryType")) or "traceql", fill(target.get("query")).strip()
    if kind == "traceqlSearch":
        items = [as_object(item) for item in as_list(target.get("filters"))]
        whole_trace = any(
            item.get("id") == "duration-type" and item.get("value") == "trace" for item in items
        )
        renamed = {"tag": "traceDuration"} if whole_trace else {}
        terms = [
            _search_filter(item | (renamed if item.get("tag") == "duration" else {}), fill) for item in items
        ]
        text = "{" + " && ".join(filter(None, terms)) + "}"
    elif kind not in ("traceql", "traceId"):
        raise HttpError(400, f"the Tempo data source is not set up for the {kind} query type")
    return {
        "queryType": "traceId" if re.fullmatch(r"[0-9A-Fa-f]+", text) else "traceql",
        "query": text,
        "limit": as_int(target.get("limit")) or DEFAULT_TRACES,
        "spss": as_int(target.get("spss")) or DEFAULT_SPANS_PER_SET,
        "step": fill(target.get("step")),
        "metricsQueryType": "instant" if target.get("metricsQueryType") == "instant" else "range",
    }


def _expression(target: Json, fill: Fill) -> Json:
    keys = (*_EXPRESSION_FIELDS, "format") if target.get("type") == "sql" else _EXPRESSION_FIELDS
    fields = {key: target[key] for key in keys if key in target}
    return fields | {"expression": fill(target.get("expression")), "window": fill(target.get("window"))}


_MODELS = {"prometheus": _prometheus, "loki": _loki, "tempo": _tempo, "__expr__": _expression}


def query_model(kind: str, target: Json, bindings: Callable[[str], Mapping[str, Binding]]) -> Json:
    """`bindings` gives those that a text needs."""
    if kind not in _MODELS:
        raise no_plugin(kind)

    def fill(text: object, default: str = "") -> str:
        return interpolate(as_text(text), bindings(as_text(text)), default or kind)

    return _MODELS[kind](target, fill)


def query_text(model: Json) -> str:
    return as_text(model.get("expr") or model.get("query") or model.get("expression") or model.get("type"))


def is_trace_search(model: Json) -> bool:
    return model.get("queryType") == "traceql" and not is_metrics(model["query"])
