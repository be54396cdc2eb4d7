"""A call in a task file: one request to Grafana, and the plain shape that its reply is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

PROXY = "/api/datasources/proxy/uid"
METHODS = ("get", "post", "put", "patch", "delete")
QUERIES = ("promql", "logql", "traceql", "traceql_metrics", "trace")
# The verbs that make a call a lookup.
READS = (*QUERIES, "get")

HELPERS = """
def number: if . == "NaN" then null elif . == "+Inf" then 1e308 elif . == "-Inf" then -1e308
  else tonumber end;
def seconds: (. // 0) | tonumber / 1e9;
def pairs: (. // [])
  | map({key, value: (.value | if .intValue then .intValue | tonumber else [.[]][0] end)}) | from_entries;
"""
SERIES_OR_LINES = """
.data | if .resultType == "scalar" then [{labels: {}, value: (.result[1] | number)}]
elif .resultType == "streams" then
  [.result[] | .stream as $labels | .values[] | {time: (.[0] | seconds), line: .[1], labels: $labels}]
  | sort_by(.time)
else .result | map({labels: .metric} + if .values then {points: (.values | map([.[0], (.[1] | number)]))}
  else {value: (.value[1] | number)} end) end
"""
FOUND_TRACES = """
.traces // [] | map({
  id: (("0" * 32 + .traceID)[-32:]), service: .rootServiceName, name: .rootTraceName,
  start: (.startTimeUnixNano | seconds), duration: ((.durationMs // 0) / 1000),
  matched: ([.spanSets[]?.matched] | add),
  spans: [.spanSets[]?.spans[] | {id: .spanID, name, start: (.startTimeUnixNano | seconds),
    duration: (.durationNanos | seconds), attributes: (.attributes | pairs)}]
}) | sort_by(.start)
"""
SPAN_SERIES = """
.series // [] | map({labels: (.labels | pairs)} + if .samples
  then {points: (.samples | map([(.timestampMs | tonumber / 1000), (.value // 0)]))}
  else {value: (.value // 0)} end)
"""
SPANS = """
[.trace.resourceSpans[]? | (.resource.attributes | pairs) as $resource | .scopeSpans[].spans[] | {
  id: .spanId, parent: .parentSpanId, name, kind, service: $resource["service.name"], resource: $resource,
  start: (.startTimeUnixNano | seconds),
  duration: ((.endTimeUnixNano | seconds) - (.startTimeUnixNano | seconds)),
  error: (.status.code == "STATUS_CODE_ERROR"), message: .status.message, attributes: (.attributes | pairs),
  events: [.events[]? | {name, attributes: (.attributes | pairs)}], links: (.links // [])
}] | sort_by(.start)
"""


@dataclass(frozen=True)
class Plan:
    """`request` has `method`, `path`, `params` and `body`. `shape` is jq, from the reply to plain data."""

    request: Mapping[str, Any]
    shape: str


class ApiCall(BaseModel):
    """Times are epoch seconds. A query with `from` runs over a range, and one without it at an instant."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    promql: str | None = None
    logql: str | None = None
    traceql: str | None = None
    traceql_metrics: str | None = None
    trace: str | None = None
    get: str | None = None
    post: str | None = None
    put: str | None = None
    patch: str | None = None
    delete: str | None = None
    at: int | str | None = None
    start: int | str | None = Field(None, alias="from")
    to: int | str | None = None
    step: int | str | None = None
    limit: int | str | None = None
    params: Mapping[str, Any] = {}
    body: Any = None

    @property
    def verbs(self) -> list[str]:
        return [verb for verb in (*QUERIES, *METHODS) if getattr(self, verb) is not None]

    @model_validator(mode="after")
    def _at_most_one_request(self) -> "ApiCall":
        if len(self.verbs) > 1:
            raise ValueError(f"one call makes one request, but this has {' and '.join(self.verbs)}")
        if self.at is not None and not (self.verbs in (["promql"], ["logql"]) and self.start is None):
            raise ValueError("`at` goes with promql or logql, and without `from`")
        if self.verbs in (["promql"], ["logql"]) and self.start is None and (self.to or self.step):
            raise ValueError("`to` and `step` go with `from`. For one instant, give `at`.")
        return self

    def plan(self) -> Plan:
        (verb,) = self.verbs
        text = getattr(self, verb)
        if verb in METHODS:
            return Plan({"method": verb.upper(), "path": text, "params": self.params, "body": self.body}, ".")
        params = {
            "time": self.at,
            "start": self.start,
            "end": self.to,
            "step": self.step,
            "limit": self.limit,
        }
        endpoint = "query" if self.start is None else "query_range"
        path, query, shape = {
            "promql": (f"prometheus/api/v1/{endpoint}", {"query": text}, SERIES_OR_LINES),
            "logql": (f"loki/loki/api/v1/{endpoint}", {"query": text}, SERIES_OR_LINES),
            "traceql": ("tempo/api/search", {"q": text}, FOUND_TRACES),
            "traceql_metrics": (
                f"tempo/api/metrics/query{'_range' * bool(self.step)}",
                {"q": text},
                SPAN_SERIES,
            ),
            "trace": (f"tempo/api/v2/traces/{text}", {}, SPANS),
        }[verb]
        params = {
            key: value for key, value in {**query, **params, **self.params}.items() if value is not None
        }
        return Plan(
            {"method": "GET", "path": f"{PROXY}/{path}", "params": params, "body": None}, HELPERS + shape
        )


class Lookup(ApiCall):
    """A call for a variable or a fact. `pick` is jq, from the shaped reply to the value."""

    pick: str = "."

    @model_validator(mode="after")
    def _reads(self) -> "Lookup":
        if not self.verbs or self.verbs[0] not in READS:
            raise ValueError(f"it needs one of {', '.join(QUERIES)} or get")
        return self
