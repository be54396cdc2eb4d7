"""Finds the traces that match, by TraceQL or by tags, and describes them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from obsbench_environment.arrays import to_mask
from obsbench_environment.stores.parsing import MILLISECOND
from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.layout import OWN_COLUMNS
from obsbench_environment.stores.traceql.limits import MAX_REPLY_ITEMS, BadQuery, new_deadline
from obsbench_environment.stores.traceql.plan import Plan, plan_query
from obsbench_environment.stores.traceql.spansets import Spansets, evaluate
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import Mask, Rows, as_json, distinct, present, statics, take

type Json = dict[str, Any]

_ERROR = n.KEYWORDS["status"].index("error")
_NAME = n.intrinsic("name")
# A reply has its own fields for these.
_NOT_ATTRIBUTES = {
    n.intrinsic(name)
    for name in ("duration", "traceDuration", "rootName", "rootServiceName", "trace:id", "span:id")
}
_SUMMARY_FIELDS = {
    "rootName": "rootTraceName",
    "rootServiceName": "rootServiceName",
    "traceDuration": "durationMs",
}
_NO_ROOT = "<root span not yet received>"
TAG_INTRINSICS = {"name": "name", "root.name": "rootName", "root.service.name": "rootServiceName"}


def search(
    index: Index, query: n.Query, window: tuple[int, int], limit: int, spans_per_set: int
) -> list[Json]:
    """A limit keeps the traces with the lowest ids, unless a hint asks for the newest."""
    evaluator, stage = Evaluator(index, plan_query(query.spans)), query.spans
    if evaluator.finds_nothing():
        return []
    wants_newest = query.hints.get("most_recent") == n.TRUE
    traces = index.overlapping(*window)[::-1] if wants_newest else index.overlapping_by_id(*window)
    found: list[Json] = []
    room = MAX_REPLY_ITEMS
    for batch in _batches(traces, limit):
        spansets = evaluate(evaluator, stage, batch)
        if not len(spansets.rows):
            continue
        owners = index.trace.take(spansets.rows)
        chosen = batch[np.isin(batch, owners, kind="table")][: limit - len(found)]
        spansets = spansets.keep(np.isin(owners, chosen, kind="table"))
        shown = int(np.minimum(spansets.sizes(), spans_per_set).sum())
        if (room := room - shown * (1 + len(evaluator.mentioned()) + len(spansets.labels))) < 0:
            raise BadQuery(
                f"the reply would hold over {MAX_REPLY_ITEMS} spans and attributes: lower limit or spss"
            )
        described = _describe_sets(evaluator, spansets, spans_per_set)
        if len(found) + len(chosen) == limit and not wants_newest:
            # Tempo stops at the first spanset of the trace that reaches the limit.
            del described[int(chosen[-1])][1:]
        summaries = zip(
            chosen.tolist(), _summaries(index, chosen), _service_stats(index, chosen), strict=True
        )
        found += (
            summary | {"spanSet": described[trace][0], "spanSets": described[trace], "serviceStats": stats}
            for trace, summary, stats in summaries
        )
        if len(found) == limit:
            break
    for key in _lost_fields(evaluator.plan, stage):
        for summary in found:
            summary.pop(key, None)
            summary.setdefault("rootServiceName", _NO_ROOT)
    return _newest_first(found)


def _lost_fields(plan: Plan, stage: n.Stage) -> list[str]:
    """`by` and `coalesce` forget what the first pass read of a trace, and the second does not read it."""
    stages = stage.stages if isinstance(stage, n.Pipeline) else ()
    if not any(isinstance(own, n.Group | n.Coalesce) for own in stages):
        return []
    read = {own.attribute for own in plan.first if plan.needs_all or not own.op}
    read -= {own.attribute for own in plan.second}
    return [key for name, key in _SUMMARY_FIELDS.items() if n.intrinsic(name) in read]


def _newest_first(summaries: list[Json]) -> list[Json]:
    return sorted(summaries, key=lambda summary: -int(summary.get("startTimeUnixNano", 0)))


def _batches(traces: Rows, limit: int) -> Iterator[Rows]:
    """They grow, so that a common match reads little and a rare one takes few rounds."""
    size = max(512, 2 * limit)
    while len(traces):
        yield traces[:size]
        traces, size = traces[size:], size * 16


def _describe_sets(evaluator: Evaluator, spansets: Spansets, spans_per_set: int) -> dict[int, list[Json]]:
    """A trace's spansets are in the order in which the last span that each shows is stored."""
    index, order = evaluator.index, spansets.order(evaluator.index)
    rows, sets = spansets.rows[order], spansets.sets[order]
    numbers, firsts, sizes = np.unique(sets, return_index=True, return_counts=True)
    spans = _describe_spans(evaluator, rows[np.arange(len(rows)) - np.repeat(firsts, sizes) < spans_per_set])
    labels = [(name, statics(take(values, numbers), len(numbers))) for name, values in spansets.labels]
    shown = np.minimum(sizes, spans_per_set)
    ends, owners = np.cumsum(shown), index.trace[rows[firsts]]
    places = np.argsort(index.places(rows[firsts + shown - 1])) if labels else np.arange(len(numbers))
    described: dict[int, list[Json]] = {}
    for place, trace, size, end in zip(
        *(column.tolist() for column in (places, owners[places], sizes[places], ends[places])), strict=True
    ):
        spanset = {"spans": spans[end - min(size, spans_per_set) : end], "matched": size}
        if labels:
            spanset["attributes"] = [{"key": name, "value": as_json(own[place])} for name, own in labels]
        described.setdefault(trace, []).append(spanset)
    return described


def _describe_spans(evaluator: Evaluator, rows: Rows) -> list[Json]:
    traces = evaluator.index.traces
    spans: list[Json] = [
        {"spanID": f"{span_id:016x}", "startTimeUnixNano": str(start)}
        | ({"durationNanos": str(end - start)} if end > start else {})
        for span_id, start, end in zip(
            traces.span_id[rows].tolist(),
            traces.start_ns[rows].tolist(),
            traces.end_ns[rows].tolist(),
            strict=True,
        )
    ]
    for attribute in evaluator.mentioned():
        if attribute in _NOT_ATTRIBUTES:
            continue
        is_name = attribute == _NAME
        for span, value in zip(spans, statics(evaluator.shown(attribute, rows), len(rows)), strict=True):
            if value is n.NIL:
                continue
            if is_name:
                span["name"] = value.value
            else:
                span.setdefault("attributes", []).append({"key": attribute.name, "value": as_json(value)})
    return spans


def _summaries(index: Index, traces: Rows) -> list[Json]:
    roots, (services, places) = index.roots[traces], index.services
    columns = (index.traces.trace_ids[traces], index.starts[traces], index.ends[traces], roots)
    summaries = []
    for (high, low), start, end, root, service, name in zip(
        *(column.tolist() for column in (*columns, places[index.traces.resource[roots]])),
        statics(take(index.column(_NAME), roots), len(roots)),
        strict=True,
    ):
        summary = {
            "traceID": f"{high << 64 | low:x}",
            "rootServiceName": (root >= 0 and services[service]) or _NO_ROOT,
            "rootTraceName": root >= 0 and name.value,
            "startTimeUnixNano": str(start),
            "durationMs": max(end - start, 0) // MILLISECOND,
        }
        summaries.append({key: value for key, value in summary.items() if value})
    return summaries


def _service_stats(index: Index, traces: Rows) -> list[Json]:
    rows, (services, places) = index.spans_of(traces), index.services
    owners = np.repeat(
        np.arange(len(traces)), index.traces.offsets[traces + 1] - index.traces.offsets[traces]
    )
    service = places[index.traces.resource[rows]]
    pairs, examples = distinct(owners * len(services) + service)
    failures = np.bincount(pairs[index.traces.status[rows] == _ERROR], minlength=len(examples))
    stats: list[Json] = [{} for _ in traces]
    columns = (owners[examples], service[examples], np.bincount(pairs), failures)
    for owner, place, spans, errors in zip(*(column.tolist() for column in columns), strict=True):
        stats[owner][services[place]] = (
            {"spanCount": spans, "errorCount": errors} if errors else {"spanCount": spans}
        )
    return stats


def search_tags(
    index: Index, tags: Mapping[str, str], durations: tuple[int, int], window: tuple[int, int], limit: int
) -> list[Json]:
    """The search from before TraceQL."""
    deadline, (shortest, longest) = new_deadline(), durations
    traces = index.overlapping_by_id(*window)
    lasted = index.ends[traces] - index.starts[traces]
    traces = traces[(lasted >= shortest) & ((lasted <= longest) | (longest == 0))]
    # Attributes without a column of their own must all be under one resource of the trace.
    rows = listed = index.spans_of(traces)
    for key, text in tags.items():
        deadline.check()
        if (held := _column_has(index, key, text, rows)) is not None:
            traces = traces[np.isin(traces, index.trace[rows[held]])]
            continue
        values = [part for own in n.Attribute("", key).scoped for part in take(index.column(own), listed)]
        resources = index.trace[listed] * len(index.traces.resources) + index.traces.resource[listed]
        held = operators.matches(values, "=", n.Static("string", text), len(listed))
        listed = listed[np.isin(resources, resources[held])]
    return _newest_first(_summaries(index, traces[np.isin(traces, index.trace[listed])][:limit]))


def _column_has(index: Index, key: str, text: str, rows: Rows) -> Mask | None:
    """Text in a column matches by any part of it. None for a tag that has no column."""
    if key == "status.code":
        names = n.KEYWORDS["status"]
        has_status: Mask = index.traces.status[rows] == (names.index(text) if text in names else 0)
        return has_status
    attribute = next((own for own in n.Attribute("", key).scoped if own in OWN_COLUMNS), None)
    if not (attribute := n.intrinsic(TAG_INTRINSICS[key]) if key in TAG_INTRINSICS else attribute):
        return None
    values = take(index.column(attribute), rows)
    if OWN_COLUMNS.get(attribute) == "int":
        is_number = text.isascii() and text.isdecimal() and len(text) < 10
        return operators.matches(values, "=", n.Static("int", int(text)), len(rows)) if is_number else None
    held = np.zeros(len(rows), np.bool_)
    for part in (part for part in values if part.type == "string"):
        held |= to_mask(pc.match_substring(part.words, text)).take(part.data) & present([part], len(rows))
    return held
