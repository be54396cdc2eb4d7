"""traces.jsonl.gz: one trace a line, in the OTLP/JSON that Tempo's receiver takes."""

import codecs
import gzip
import math
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from obsbench_environment.telemetry.columns import AttributeColumns, Scope, SpanEvents, SpanLinks, Traces
from obsbench_environment.telemetry.text import coded

type Json = dict[str, Any]

SPAN_KINDS = tuple(
    f"SPAN_KIND_{name}" for name in ("UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER")
)
STATUS_CODES = ("STATUS_CODE_UNSET", "STATUS_CODE_OK", "STATUS_CODE_ERROR")
_ARROW_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_HEX = re.compile(r"[0-9a-fA-F]+")
_SPANS_AT_ONCE = 5_000


def any_value(value: Any) -> Json:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": json_float(value)}
    return {"arrayValue": {"values": [any_value(item) for item in value]} if value else {}}


def json_float(value: float) -> float | str:
    """Protobuf's JSON spells out the numbers that JSON lacks."""
    if math.isfinite(value):
        return value
    return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"


def plain_value(value: Json) -> Any:
    """The reverse of `any_value`."""
    match value:
        case {"stringValue": str(plain)} | {"boolValue": bool(plain)}:
            return plain
        case {"intValue": str(number) | int(number)} if -(2**63) <= int(number) < 2**63:
            return int(number)
        case {"doubleValue": str(real) | int(real) | float(real)}:
            return float(real)
        case {"arrayValue": dict(array)}:
            items = tuple(plain_value(item) for item in array.get("values", ()))
            if len(types := set(map(type, items))) <= 1 and tuple not in types:
                return items
    raise ValueError(f"{value!r:.80} is not a string, integer, double, boolean or an array of one of those")


def otlp_traces(traces: Traces, first: int, last: int) -> list[list[Json]]:
    """The `resourceSpans` of each trace from `first` to just before `last`."""
    offsets = traces.offsets[first : last + 1]
    rows = slice(int(offsets[0]), int(offsets[-1]))
    spans = iter(zip(_spans(traces, rows), traces.resource[rows], traces.scope[rows], strict=True))
    resources = {
        number: _present(attributes=_pairs(traces.resources[number]))
        for number in np.unique(traces.resource[rows]).tolist()
    }
    scopes = [
        _present(name=scope.name, version=scope.version, attributes=_pairs(scope.attributes))
        for scope in traces.scopes
    ]
    rendered = []
    for (high, low), count in zip(traces.trace_ids[first:last].tolist(), np.diff(offsets), strict=True):
        groups: dict[int, dict[int, list[Json]]] = {}
        for _, (span, resource, scope) in zip(range(count), spans, strict=False):
            groups.setdefault(resource, {}).setdefault(scope, []).append(
                {"traceId": f"{high:016x}{low:016x}", **span}
            )
        rendered.append(
            [
                {
                    "resource": resources[resource],
                    "scopeSpans": [{"scope": scopes[scope], "spans": own} for scope, own in scoped.items()],
                }
                for resource, scoped in groups.items()
            ]
        )
    return rendered


def otlp_batches(traces: Traces, spans_per_batch: int) -> Iterator[bytes]:
    """Bodies for `POST /v1/traces`. A trace is never split, so one that is larger goes alone."""
    for batch in _batches(traces, spans_per_batch):
        yield orjson.dumps({"resourceSpans": [group for trace in batch for group in trace]})


def write_traces(traces: Traces, path: Path) -> None:
    """The same traces give the same bytes."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
        for batch in _batches(traces, _SPANS_AT_ONCE):
            packed.write(b"".join(orjson.dumps({"resourceSpans": trace}) + b"\n" for trace in batch))


def _batches(traces: Traces, size: int) -> Iterator[list[list[Json]]]:
    first = 0
    while first < len(traces.trace_ids):
        fitting = int(np.searchsorted(traces.offsets, traces.offsets[first] + size, "right")) - 1
        last = max(fitting, first + 1)
        yield otlp_traces(traces, first, last)
        first = last


def _present(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value}


def _pairs(attributes: Mapping[str, Any]) -> list[Json]:
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def _listed(column: pa.Array, rows: slice) -> list[Any]:
    part = column[rows]
    values: list[Any] = (part.dictionary_decode() if pa.types.is_dictionary(part.type) else part).to_pylist()
    return values


def _row_pairs(columns: AttributeColumns, rows: slice) -> list[list[Json]]:
    pairs: list[list[Json]] = [[] for _ in range(rows.start, rows.stop)]
    for key, column in columns if pairs else ():
        for own, value in zip(pairs, _listed(column, rows), strict=True):
            if value is not None:
                own.append({"key": key, "value": any_value(value)})
    return pairs


def _spans(traces: Traces, rows: slice) -> list[Json]:
    numbers = (traces.span_id, traces.parent_id, traces.kind, traces.start_ns, traces.end_ns, traces.status)
    spans = [
        _present(
            spanId=f"{span_id:016x}",
            parentSpanId=parent and f"{parent:016x}",
            name=name,
            kind=kind,
            startTimeUnixNano=str(start),
            endTimeUnixNano=str(end),
            attributes=pairs,
        )
        | {"status": _present(message=message, code=code)}
        for span_id, parent, kind, start, end, code, name, message, pairs in zip(
            *(column[rows].tolist() for column in numbers),
            _listed(traces.name, rows),
            _listed(traces.status_message, rows),
            _row_pairs(traces.attributes, rows),
            strict=True,
        )
    ]
    events, links, bounds = traces.events, traces.links, np.array([rows.start, rows.stop], np.int32)
    own = slice(*np.searchsorted(events.span, bounds).tolist())
    for row, time, name, pairs in zip(
        events.span[own],
        events.times_ns[own],
        _listed(events.name, own),
        _row_pairs(events.attributes, own),
        strict=True,
    ):
        event = _present(timeUnixNano=str(time), name=name, attributes=pairs)
        spans[row - rows.start].setdefault("events", []).append(event)
    own = slice(*np.searchsorted(links.span, bounds).tolist())
    for row, (high, low), span_id, pairs in zip(
        links.span[own],
        links.trace_ids[own],
        links.span_id[own],
        _row_pairs(links.attributes, own),
        strict=True,
    ):
        link = _present(traceId=f"{high:016x}{low:016x}", spanId=f"{span_id:016x}", attributes=pairs)
        spans[row - rows.start].setdefault("links", []).append(link)
    return spans


class _Span(NamedTuple):
    span_id: int
    parent_id: int
    name: str
    kind: int
    start_ns: int
    end_ns: int
    status: int
    status_message: str
    attributes: Json
    resource: int
    scope: int
    events: list[tuple[int, str, Json]]
    links: list[tuple[int, int, Json]]


def read_traces(path: Path) -> Traces:
    """A line may hold several traces, and a trace may be spread over several lines."""
    reader = _Reader()
    try:
        with gzip.open(path) as file:
            for number, line in enumerate(file, 1):
                if text := line.removeprefix(codecs.BOM_UTF8).strip():
                    try:
                        reader.add(orjson.loads(text))
                    except KeyError as error:
                        raise ValueError(f"{path}, line {number}: the field {error} is missing") from None
                    except (TypeError, AttributeError) as error:
                        raise ValueError(f"{path}, line {number}: not OTLP/JSON ({error})") from None
                    except ValueError as error:
                        raise ValueError(f"{path}, line {number}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None
    return reader.traces()


class _Reader:
    def __init__(self) -> None:
        self._by_trace: defaultdict[int, list[_Span]] = defaultdict(list)
        self._resources: dict[str, tuple[int, Json]] = {}
        self._scopes: dict[str, tuple[int, Scope]] = {}

    def add(self, document: Json) -> None:
        for group in document["resourceSpans"]:
            attributes = _attributes(group.get("resource", {}))
            resource = _numbered(self._resources, attributes)
            for scoped in group.get("scopeSpans", ()):
                fields = scoped.get("scope", {})
                named = Scope(_text(fields, "name"), _text(fields, "version"), _attributes(fields))
                scope = _numbered(self._scopes, named)
                for span in scoped.get("spans", ()):
                    self._by_trace[_id(span, "traceId", 32)].append(_read_span(span, resource, scope))

    def traces(self) -> Traces:
        spans = [span for own in self._by_trace.values() for span in own]
        events = [(row, *event) for row, span in enumerate(spans) for event in span.events]
        links = [(row, *link) for row, span in enumerate(spans) for link in span.links]
        return Traces(
            trace_ids=_halves(list(self._by_trace)),
            offsets=np.cumsum([0, *map(len, self._by_trace.values())], dtype=np.int64),
            span_id=np.array([span.span_id for span in spans], np.uint64),
            parent_id=np.array([span.parent_id for span in spans], np.uint64),
            name=pa.array([span.name for span in spans], pa.string()),
            kind=np.array([span.kind for span in spans], np.int8),
            start_ns=np.array([span.start_ns for span in spans], np.int64),
            end_ns=np.array([span.end_ns for span in spans], np.int64),
            status=np.array([span.status for span in spans], np.int8),
            status_message=pa.array([span.status_message for span in spans], pa.string()),
            attributes=attribute_columns([span.attributes for span in spans]),
            resource=np.array([span.resource for span in spans], np.int32),
            resources=[resource for _, resource in self._resources.values()],
            scope=np.array([span.scope for span in spans], np.int32),
            scopes=[scope for _, scope in self._scopes.values()],
            events=SpanEvents(
                np.array([event[0] for event in events], np.int32),
                np.array([event[1] for event in events], np.int64),
                pa.array([event[2] for event in events], pa.string()),
                attribute_columns([event[3] for event in events]),
            ),
            links=SpanLinks(
                np.array([link[0] for link in links], np.int32),
                _halves([link[1] for link in links]),
                np.array([link[2] for link in links], np.uint64),
                attribute_columns([link[3] for link in links]),
            ),
        )


def attribute_columns(rows: Sequence[Mapping[str, Any]]) -> AttributeColumns:
    columns: defaultdict[tuple[str, pa.DataType], list[Any]] = defaultdict(lambda: [None] * len(rows))
    for row, attributes in enumerate(rows):
        for key, value in attributes.items():
            kind = _ARROW_TYPES.get(type(value)) or pa.list_(_ARROW_TYPES[type(value[0]) if value else str])
            columns[key, kind][row] = value
    return [
        (key, coded(values, np.arange(len(rows))) if kind == pa.string() else pa.array(values, kind))
        for (key, kind), values in columns.items()
    ]


def _numbered[T](known: dict[str, tuple[int, T]], item: T) -> int:
    return known.setdefault(repr(item), (len(known), item))[0]


def _halves(ids: list[int]) -> Any:
    return np.array([divmod(number, 2**64) for number in ids], np.uint64).reshape(-1, 2)


def _read_span(span: Json, resource: int, scope: int) -> _Span:
    status = span.get("status", {})
    return _Span(
        _id(span, "spanId", 16),
        _id(span, "parentSpanId", 16) if span.get("parentSpanId") else 0,
        _text(span, "name"),
        _choice(span.get("kind", 0), SPAN_KINDS),
        _time(span["startTimeUnixNano"]),
        _time(span["endTimeUnixNano"]),
        _choice(status.get("code", 0), STATUS_CODES),
        _text(status, "message"),
        _attributes(span),
        resource,
        scope,
        [
            (_time(event.get("timeUnixNano", 0)), _text(event, "name"), _attributes(event))
            for event in span.get("events", ())
        ],
        [
            (_id(link, "traceId", 32), _id(link, "spanId", 16), _attributes(link))
            for link in span.get("links", ())
        ],
    )


def _attributes(holder: Json) -> Json:
    return {_text(pair, "key"): plain_value(pair["value"]) for pair in holder.get("attributes", ())}


def _text(holder: Json, key: str) -> str:
    if not isinstance(text := holder.get(key, ""), str):
        raise ValueError(f"{key} must be a string, not {text!r:.80}")
    return text


def _id(holder: Json, key: str, digits: int) -> int:
    if len(text := _text(holder, key)) != digits or not _HEX.fullmatch(text):
        raise ValueError(f"{key} must be {digits} hex digits, not {text!r:.80}")
    return int(text, 16)


def _time(value: object) -> int:
    if not str(value).isdecimal() or int(str(value)) >= 2**63:
        raise ValueError(f"{value!r:.80} is not a time in epoch nanoseconds")
    return int(str(value))


def _choice(value: object, names: tuple[str, ...]) -> int:
    for number, name in enumerate(names):
        if value in (number, name):
            return number
    raise ValueError(f"{value!r:.80} is not one of {', '.join(names)} or their numbers")
