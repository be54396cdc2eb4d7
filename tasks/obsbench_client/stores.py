"""Prometheus, Loki and Tempo, through Grafana's datasource proxy. A time that is left out is now."""

import base64
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from obsbench_client.results import (
    Event,
    FoundSpan,
    FoundTrace,
    Labels,
    Line,
    Point,
    Sample,
    Series,
    Span,
    Trace,
)

PROXY = "/api/datasources/proxy/uid"


class _Store:
    _api: str

    def __init__(self, get: Callable[[str, Mapping[str, Any]], Any], now: int) -> None:
        self._get = get
        self._now = now

    def get(self, endpoint: str, params: Mapping[str, Any] | None = None) -> Any:
        """Any endpoint of this store's API, such as Prometheus's `metadata`, as it replies."""
        return self._get(f"{PROXY}/{self._api}/{endpoint}", params or {})

    def _range(self, start: float | None, end: float | None) -> dict[str, float | None]:
        return {"start": start, "end": self._now if end is None and start is not None else end}


class _LabelledStore(_Store):
    """What Prometheus and Loki share. Without `start`, a look-up covers the store's default range."""

    # The parameter that narrows a look-up of names.
    _selector: str

    def query(self, query: str, at: float | None = None) -> list[Sample]:
        data = self.get("query", {"query": query, "time": at})["data"]
        if data["resultType"] == "scalar":
            return [Sample({}, float(data["result"][1]))]
        return [Sample(one["metric"], float(one["value"][1])) for one in _result(data, "vector")]

    def value(self, query: str, at: float | None = None) -> float | None:
        """For a query with one result. None if it has none."""
        samples = self.query(query, at)
        if len(samples) > 1:
            raise ValueError(f"{query} has {len(samples)} results, and `value` is for one")
        return samples[0].value if samples else None

    def query_range(
        self, query: str, start: float, end: float | None = None, step: float = 60
    ) -> list[Series]:
        data = self.get("query_range", {"query": query, **self._range(start, end), "step": step})["data"]
        return [
            Series(one["metric"], [Point(time, float(value)) for time, value in one["values"]])
            for one in _result(data, "matrix")
        ]

    def labels(
        self, match: str | None = None, start: float | None = None, end: float | None = None
    ) -> list[str]:
        return self._listed("labels", {self._selector: match}, start, end)

    def label_values(
        self, label: str, match: str | None = None, start: float | None = None, end: float | None = None
    ) -> list[str]:
        return self._listed(f"label/{label}/values", {self._selector: match}, start, end)

    def series(self, match: str, start: float | None = None, end: float | None = None) -> list[Labels]:
        return self._listed("series", {"match[]": match}, start, end)

    def _listed(
        self, endpoint: str, params: Mapping[str, Any], start: float | None, end: float | None
    ) -> list[Any]:
        return self.get(endpoint, {**params, **self._range(start, end)}).get("data") or []


class Prometheus(_LabelledStore):
    _api, _selector = "prometheus/api/v1", "match[]"


class Loki(_LabelledStore):
    _api, _selector = "loki/loki/api/v1", "query"

    def lines(
        self, query: str, start: float, end: float | None = None, limit: int = 100, earliest: bool = False
    ) -> list[Line]:
        """The latest `limit` lines, or the earliest. Either way they come oldest first."""
        direction = "forward" if earliest else None
        params = {"query": query, **self._range(start, end), "limit": limit, "direction": direction}
        entries = [
            (int(entry[0]), entry[1], one["stream"])
            for one in _result(self.get("query_range", params)["data"], "streams")
            for entry in one["values"]
        ]
        entries.sort(key=lambda entry: entry[:2])
        return [Line(_seconds(time), text, labels) for time, text, labels in entries]


class Tempo(_Store):
    _api = "tempo/api"

    def search(
        self, query: str, start: float, end: float | None = None, limit: int = 20, spans: int | None = None
    ) -> list[FoundTrace]:
        """Any `limit` of the traces that match, oldest first. `spans` is how many to list of each set."""
        reply = self.get("search", {"q": query, **self._whole(start, end), "limit": limit, "spss": spans})
        return sorted(map(_found_trace, reply.get("traces") or ()), key=lambda one: (one.start, one.id))

    def trace(self, trace_id: str) -> Trace:
        """It has no spans if Tempo does not have it."""
        batches = (self.get(f"v2/traces/{trace_id}").get("trace") or {}).get("resourceSpans", ())
        spans = [
            _span(span, resource)
            for batch in batches
            for resource in [_attributes(batch["resource"])]
            for scope in batch["scopeSpans"]
            for span in scope["spans"]
        ]
        return Trace(
            trace_id.zfill(32), sorted(spans, key=lambda span: (span.start, -span.duration, span.id))
        )

    def query(self, query: str, start: float, end: float | None = None) -> list[Sample]:
        """TraceQL metrics: one value for the whole range."""
        reply = self.get("metrics/query", {"q": query, **self._whole(start, end)})
        return [
            Sample(_attributes(one, "labels"), float(one.get("value", 0)))
            for one in reply.get("series") or ()
        ]

    def query_range(self, query: str, start: float, end: float | None = None, step: int = 60) -> list[Series]:
        reply = self.get("metrics/query_range", {"q": query, **self._whole(start, end), "step": step})
        return [
            Series(
                _attributes(one, "labels"),
                [
                    Point(int(at["timestampMs"]) / 1000, float(at.get("value", 0)))
                    for at in one.get("samples", ())
                ],
            )
            for one in reply.get("series") or ()
        ]

    def tag_values(
        self, tag: str, start: float, end: float | None = None, match: str | None = None
    ) -> list[str]:
        """`tag` has its scope, as in `resource.service.name`."""
        reply = self.get(f"v2/search/tag/{tag}/values", {"q": match, **self._whole(start, end)})
        return sorted(one.get("value", "") for one in reply.get("tagValues") or ())

    def _whole(self, start: float, end: float | None) -> dict[str, int]:
        """Tempo's search takes only whole seconds."""
        return {"start": math.floor(start), "end": self._now if end is None else math.ceil(end)}


def _result(data: Mapping[str, Any], wanted: str) -> Sequence[Any]:
    if data["result"] and data["resultType"] != wanted:
        remedy = "Log lines come from `lines`, and numbers from `query` or `query_range`."
        raise ValueError(f"the result is of type {data['resultType']}, not {wanted}. {remedy}")
    return data["result"] or ()


def _seconds(nanoseconds: str | int) -> float:
    return int(nanoseconds) / 10**9


def _attributes(holder: Mapping[str, Any], key: str = "attributes") -> dict[str, Any]:
    return {pair["key"]: _any_value(pair.get("value", {})) for pair in holder.get(key) or ()}


def _any_value(value: Mapping[str, Any]) -> Any:
    if "intValue" in value:
        return int(value["intValue"])
    if "doubleValue" in value:
        return float(value["doubleValue"])
    if "arrayValue" in value:
        return [_any_value(item) for item in value["arrayValue"].get("values", ())]
    return next(iter(value.values()), None)


def _hex(encoded: str) -> str:
    """A whole trace has its ids in base64, where searches and logs have them in hex."""
    return base64.b64decode(encoded).hex()


def _found_trace(found: Mapping[str, Any]) -> FoundTrace:
    sets = found.get("spanSets") or ()
    return FoundTrace(
        id=found["traceID"].zfill(32),
        service=found.get("rootServiceName"),
        name=found.get("rootTraceName"),
        start=_seconds(found.get("startTimeUnixNano", 0)),
        duration=found.get("durationMs", 0) / 1000,
        matched=sum(one.get("matched", 0) for one in sets),
        spans=[
            FoundSpan(
                id=span["spanID"],
                name=span.get("name"),
                start=_seconds(span.get("startTimeUnixNano", 0)),
                duration=_seconds(span.get("durationNanos", 0)),
                attributes=_attributes(span),
            )
            for one in sets
            for span in one.get("spans", ())
        ],
    )


def _span(span: Mapping[str, Any], resource: Mapping[str, Any]) -> Span:
    status = span.get("status", {})
    return Span(
        id=_hex(span["spanId"]),
        parent=_hex(span.get("parentSpanId", "")) or None,
        name=span.get("name", ""),
        kind=span.get("kind", "unspecified").removeprefix("SPAN_KIND_").lower(),
        service=resource.get("service.name"),
        start=_seconds(span["startTimeUnixNano"]),
        duration=_seconds(int(span["endTimeUnixNano"]) - int(span["startTimeUnixNano"])),
        error=status.get("code") == "STATUS_CODE_ERROR",
        message=status.get("message", ""),
        attributes=_attributes(span),
        resource=resource,
        events=[
            Event(_seconds(one.get("timeUnixNano", 0)), one.get("name", ""), _attributes(one))
            for one in span.get("events", ())
        ],
        links=[(_hex(one["traceId"]), _hex(one["spanId"])) for one in span.get("links", ())],
    )
