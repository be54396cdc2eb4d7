"""Traces as OTLP's ExportTraceServiceRequest. The numbers are those of the fields in its .proto files."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.arrays import array_of, numbers_of, offsets_of, strings, take, to_mask
from obsbench_environment.stack.real import protobuf as pb
from obsbench_environment.telemetry.columns import AttributeColumns, Traces
from obsbench_environment.telemetry.snapshot.traces import attribute_columns


def export_requests(traces: Traces, spans_each: int) -> Iterator[bytes]:
    """A trace is never split, so a request may hold a few more spans."""
    trace = np.repeat(np.arange(len(traces.trace_ids)), np.diff(traces.offsets))
    # A trace's spans of one resource and scope go together, where the first of them was.
    keys = (trace * len(traces.resources) + traces.resource) * len(traces.scopes) + traces.scope
    _, firsts, group = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(firsts[group], kind="stable")
    firsts, sizes = np.unique(firsts[group], return_counts=True)
    spans = pb.repeated(take(pb.sized(2, _spans(traces, trace)), order), np.cumsum([0, *sizes.tolist()]))
    scopes = pb.sized(
        1,
        pb.sized(1, strings([scope.name for scope in traces.scopes])),
        pb.sized(2, strings([scope.version for scope in traces.scopes])),
        *_mappings(3, [scope.attributes for scope in traces.scopes]),
    )
    resources = pb.sized(1, strings([""] * len(traces.resources)), *_mappings(1, traces.resources))
    groups = pb.sized(
        1, take(resources, traces.resource[firsts]), pb.sized(2, take(scopes, traces.scope[firsts]), spans)
    )
    request = traces.offsets[trace[firsts]] // spans_each
    for number in np.unique(request):
        yield pb.whole(groups[slice(*np.searchsorted(request, [number, number + 1]).tolist())])


def _spans(traces: Traces, trace: NDArray[np.intp]) -> pa.Array:
    events, links, bounds = traces.events, traces.links, np.arange(len(trace) + 1)
    each_event = pb.sized(
        11, pb.fixed64(1, events.times_ns), pb.sized(2, events.name), *_attributes(3, events.attributes)
    )
    each_link = pb.sized(
        13, _ids(1, links.trace_ids, 16), _ids(2, links.span_id, 8), *_attributes(4, links.attributes)
    )
    return pb.joined(
        _ids(1, traces.trace_ids[trace], 16),
        _ids(2, traces.span_id, 8),
        pb.only(traces.parent_id != 0, _ids(4, traces.parent_id, 8)),
        pb.sized(5, traces.name),
        pb.varints(6, traces.kind),
        pb.fixed64(7, traces.start_ns),
        pb.fixed64(8, traces.end_ns),
        *_attributes(9, traces.attributes),
        pb.repeated(each_event, np.searchsorted(events.span, bounds)),
        pb.repeated(each_link, np.searchsorted(links.span, bounds)),
        pb.sized(15, pb.sized(2, traces.status_message), pb.varints(3, traces.status)),
    )


def _ids(number: int, ids: NDArray[np.uint64], size: int) -> pa.Array:
    return pb.sized(number, pb.of_bytes(np.ascontiguousarray(ids, ">u8").view(np.uint8).reshape(-1, size)))


def _mappings(number: int, rows: Sequence[Mapping[str, Any]]) -> Iterator[pa.Array]:
    return _attributes(number, attribute_columns(rows))


def _attributes(number: int, columns: AttributeColumns) -> Iterator[pa.Array]:
    for key, column in columns:
        values = column.drop_null()
        keys = take(pb.sized(1, strings([key])), np.zeros(len(values), int))
        fields = pb.sized(number, keys, pb.sized(2, _any_values(values)))
        valid = to_mask(column.is_valid())
        yield pc.take(fields, array_of(np.cumsum(valid) - 1, valid))


def _any_values(values: pa.Array) -> pa.Array:
    if pa.types.is_list(values.type):
        offsets = offsets_of(values)
        return pb.sized(5, pb.repeated(pb.sized(1, _any_values(values.flatten())), offsets - offsets[0]))
    if pa.types.is_boolean(values.type):
        return pb.varints(2, to_mask(values).view(np.uint8))
    if pa.types.is_integer(values.type):
        return pb.varints(3, numbers_of(values, np.int64))
    if pa.types.is_floating(values.type):
        return pb.fixed64(4, numbers_of(values, np.float64))
    return pb.sized(1, values)
