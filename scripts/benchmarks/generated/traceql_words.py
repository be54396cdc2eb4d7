"""The attributes and values that a set of traces really has, so that queries find something."""

from dataclasses import dataclass
from random import Random
from typing import Any

from obsbench_environment.telemetry.columns import Traces
from obsbench_environment.telemetry.snapshot.traces import otlp_traces, plain_value

KINDS = ("unspecified", "internal", "server", "client", "producer", "consumer")
STATUSES = ("unset", "ok", "error")
SAMPLED_TRACES = 300


class Keyword(str):
    """Written without quotes."""


class Nanoseconds(int):
    """Written as a duration."""


@dataclass(frozen=True)
class Span:
    """`fields` has each attribute and intrinsic under the name that a query gives it."""

    second: int
    trace_id: str
    fields: dict[str, Any]


def sample(traces: Traces, random: Random) -> list[list[Span]]:
    """Whole traces, with more than their share of those that have events or errors."""
    rare = traces.offsets.searchsorted(
        [*traces.events.span[:500], *(traces.status == 2).nonzero()[0][:500]], "right"
    )
    chosen = random.choices(range(len(traces.trace_ids)), k=SAMPLED_TRACES)
    chosen += random.choices((rare - 1).tolist() or chosen, k=SAMPLED_TRACES // 4)
    return [_spans(otlp_traces(traces, trace, trace + 1)[0]) for trace in chosen]


def _spans(groups: list[dict[str, Any]]) -> list[Span]:
    rows = [
        (group, scoped, span)
        for group in groups
        for scoped in group["scopeSpans"]
        for span in scoped["spans"]
    ]
    group, _, root = next((row for row in rows if not row[2].get("parentSpanId")), rows[0])
    of_trace = {
        "trace:id": root["traceId"],
        "rootName": root.get("name", ""),
        "rootServiceName": _scoped("resource", group["resource"]).get("resource.service.name", ""),
        "traceDuration": _between(root["startTimeUnixNano"], root["endTimeUnixNano"]),
    }
    return [
        Span(
            int(span["startTimeUnixNano"]) // 10**9,
            span["traceId"],
            of_trace | _scoped("resource", group["resource"]) | _fields(scoped["scope"], span),
        )
        for group, scoped, span in rows
    ]


def _fields(scope: dict[str, Any], span: dict[str, Any]) -> dict[str, Any]:
    start = span["startTimeUnixNano"]
    fields = {
        "name": span.get("name", ""),
        "kind": Keyword(KINDS[span.get("kind", 0)]),
        "status": Keyword(STATUSES[span["status"].get("code", 0)]),
        "statusMessage": span["status"].get("message", ""),
        "duration": _between(start, span["endTimeUnixNano"]),
        "span:id": span["spanId"],
        "span:parentID": span.get("parentSpanId", "0" * 16),
        "instrumentation:name": scope.get("name", ""),
        "instrumentation:version": scope.get("version", ""),
    }
    for event in span.get("events", ()):
        fields |= _scoped("event", event) | {"event:name": event.get("name", "")}
        fields["event:timeSinceStart"] = _between(start, event["timeUnixNano"])
    for link in span.get("links", ()):
        fields |= _scoped("link", link) | {"link:traceID": link["traceId"], "link:spanID": link["spanId"]}
    return fields | _scoped("span", span) | _scoped("instrumentation", scope)


def _between(start: str, end: str) -> Nanoseconds:
    return Nanoseconds(int(end) - int(start))


def _scoped(scope: str, holder: dict[str, Any]) -> dict[str, Any]:
    values = {pair["key"]: plain_value(pair["value"]) for pair in holder.get("attributes", ())}
    return {f'{scope}."{key}"' if " " in key else f"{scope}.{key}": value for key, value in values.items()}
