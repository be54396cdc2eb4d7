"""Finds the newest traces that match, by TraceQL or by tags, and describes them."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow.compute as pc

from obsbench_environment.arrays import to_mask
from obsbench_environment.stores.parsing import MILLISECOND
from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.limits import MAX_REPLY_ITEMS, BadQuery, new_deadline
from obsbench_environment.stores.traceql.spansets import Spansets, evaluate
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import Mask, Rows, as_json, distinct, statics, take

type Json = dict[str, Any]

_ERROR = n.KEYWORDS["status"].index("error")
_NAME = n.intrinsic("name")
# A reply has its own fields for these.
_NOT_ATTRIBUTES = {
    n.intrinsic(name)
    for name in ("duration", "traceDuration", "rootName", "rootServiceName", "trace:id", "span:id")
}
TAG_INTRINSICS = {"name": "name", "root.name": "rootName", "root.service.name": "rootServiceName"}


def search(index: Index, stage: n.Stage, traces: Rows, limit: int, spans_per_set: int) -> list[Json]:
    evaluator = Evaluator(index, stage)
    found: list[Json] = []
    room = MAX_REPLY_ITEMS
    for batch in _newest_first(traces, limit):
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
        summaries = zip(
            chosen.tolist(), _summaries(index, chosen), _service_stats(index, chosen), strict=True
        )
        found += (
            summary | {"spanSet": described[trace][0], "spanSets": described[trace], "serviceStats": stats}
            for trace, summary, stats in summaries
        )
        if len(found) == limit:
            break
    return found


def _newest_first(traces: Rows, limit: int) -> Iterator[Rows]:
    """Growing batches, so that a common match reads little and a rare one takes few rounds."""
    traces, size = traces[::-1], max(512, 2 * limit)
    while len(traces):
        yield traces[:size]
        traces, size = traces[size:], size * 16


def _describe_sets(evaluator: Evaluator, spansets: Spansets, spans_per_set: int) -> dict[int, list[Json]]:
    order = np.argsort(spansets.sets, kind="stable")
    rows, sets = spansets.rows[order], spansets.sets[order]
    numbers, firsts, sizes = np.unique(sets, return_index=True, return_counts=True)
    spans = _describe_spans(evaluator, rows[np.arange(len(rows)) - np.repeat(firsts, sizes) < spans_per_set])
    labels = [(name, statics(take(values, numbers), len(numbers))) for name, values in spansets.labels]
    described: dict[int, list[Json]] = {}
    end = 0
    owners = evaluator.index.trace[rows[firsts]]
    for place, (trace, size) in enumerate(zip(owners.tolist(), sizes.tolist(), strict=True)):
        start, end = end, end + min(size, spans_per_set)
        spanset = {"spans": spans[start:end], "matched": size}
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
            if value.type == "array":
                value = evaluator.shown_items(attribute, value)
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
            "rootServiceName": (root >= 0 and services[service]) or "<root span not yet received>",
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
    index: Index, tags: Mapping[str, str], durations: tuple[int, int], traces: Rows, limit: int
) -> list[Json]:
    """The search from before TraceQL: each tag is part of a value somewhere in the trace."""
    deadline, (shortest, longest) = new_deadline(), durations
    lasted = index.ends[traces] - index.starts[traces]
    traces = traces[(lasted >= shortest) & ((lasted <= longest) | (longest == 0))]
    for key, text in tags.items():
        deadline.check()
        rows = index.spans_of(traces)
        traces = traces[np.isin(traces, index.trace[rows[_has_tag(index, key, text, rows)]])]
    return _summaries(index, traces[::-1][:limit])


def _has_tag(index: Index, key: str, text: str, rows: Rows) -> Mask:
    if key == "status.code" or (key, text) == ("error", "true"):
        names, word = n.KEYWORDS["status"], "error" if key == "error" else text
        has_status: Mask = index.traces.status[rows] == (names.index(word) if word in names else -1)
        return has_status
    held = np.zeros(len(rows), np.bool_)
    attribute = n.intrinsic(TAG_INTRINSICS[key]) if key in TAG_INTRINSICS else n.Attribute("", key)
    for part in (part for own in attribute.scoped for part in take(index.column(own), rows)):
        if part.type == "string":
            found = to_mask(pc.match_substring(part.words, text)).take(part.data)
            held |= found if part.valid is None else found & part.valid
        elif key == "http.status_code" and text.isdecimal() and len(text) < 10:
            held |= operators.matches([part], "=", n.Static("int", int(text)), len(rows))
    return held
