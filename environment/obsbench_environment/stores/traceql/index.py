"""A world's traces as the columns that queries read. Each is built when it is first asked for."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.arrays import runs, strings, to_mask
from obsbench_environment.stores.traceql.layout import OWN_COLUMNS
from obsbench_environment.stores.traceql.plan import SERVICE
from obsbench_environment.stores.traceql.syntax.nodes import INTRINSIC_TYPES, Attribute, intrinsic
from obsbench_environment.stores.traceql.tree import Tree, build_tree
from obsbench_environment.stores.traceql.values import Mask, Part, Rows, Values, from_arrow, take
from obsbench_environment.telemetry.columns import AttributeColumns, Traces
from obsbench_environment.telemetry.snapshot.traces import attribute_columns
from obsbench_environment.telemetry.text import hexadecimal


class Index:
    """Threads may build the same column at once. They get equal results, so no lock is needed."""

    def __init__(self, traces: Traces) -> None:
        self.traces = traces
        self._columns: dict[Attribute, Values] = {}
        self._has_list: dict[str, Mask] = {}

    @cached_property
    def trace(self) -> Rows:
        """Each span's trace."""
        return np.repeat(np.arange(len(self.traces.trace_ids)), np.diff(self.traces.offsets))

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        return np.minimum.reduceat(self.traces.start_ns, self.traces.offsets[:-1])

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        return np.maximum.reduceat(self.traces.end_ns, self.traces.offsets[:-1])

    @cached_property
    def roots(self) -> Rows:
        """Each trace's root span, or -1."""
        roots, rows = np.full(len(self.traces.trace_ids), -1), np.flatnonzero(self.traces.parent_id == 0)
        np.maximum.at(roots, self.trace[rows], rows)
        return roots

    @cached_property
    def tree(self) -> Tree:
        return build_tree(self.traces, self.trace, self.places(np.arange(len(self.trace))))

    @cached_property
    def services(self) -> tuple[list[str], Rows]:
        """The names of the services, and each resource's place among them."""
        own = [str(resource.get(SERVICE.name, "")) for resource in self.traces.resources]
        places = {name: place for place, name in enumerate(sorted(set(own)))}
        return list(places), np.array([places[name] for name in own], np.intp)

    @cached_property
    def attributes(self) -> dict[str, AttributeColumns]:
        traces = self.traces
        return {
            "resource": attribute_columns(traces.resources),
            "span": traces.attributes,
            "event": traces.events.attributes,
            "link": traces.links.attributes,
            "instrumentation": attribute_columns([scope.attributes for scope in traces.scopes]),
        }

    @cached_property
    def _timeline(self) -> tuple[Rows, NDArray[np.int64], NDArray[np.int64]]:
        """Traces by their start, those starts, and the latest end so far."""
        order = np.argsort(self.starts, kind="stable")
        return order, self.starts[order], np.maximum.accumulate(self.ends[order])

    def overlapping(self, start: int, end: int) -> Rows:
        """The traces that were under way at some moment of the window, the earliest first."""
        order, starts, latest = self._timeline
        traces = order[np.searchsorted(latest, start) : np.searchsorted(starts, end, "right")]
        found: Rows = traces[self.ends.take(traces) >= start]
        return found

    @cached_property
    def _block(self) -> tuple[Rows, NDArray[np.int64], NDArray[np.int64]]:
        """Traces by their id, with their starts and ends."""
        order = np.lexsort(self.traces.trace_ids.T[::-1])
        return order, self.starts[order], self.ends[order]

    @cached_property
    def ranks(self) -> Rows:
        """Each trace's place in a block of Tempo's."""
        return np.argsort(self._block[0])

    def overlapping_by_id(self, start: int, end: int) -> Rows:
        """The same traces, in the order in which Tempo comes to them."""
        order, starts, ends = self._block
        return order.take(np.flatnonzero((starts <= end) & (ends >= start)))

    def places(self, rows: Rows) -> Rows:
        """Keys that sort the spans of a trace as Tempo stores them: by resource, and then by scope."""
        whole = self.spans_of(np.unique(self.trace.take(rows)))
        keys, firsts = self.trace.take(whole), []
        for column, count in (
            (self.traces.resource, self.traces.resources),
            (self.traces.scope, self.traces.scopes),
        ):
            keys = keys * len(count) + column.take(whole)
            _, first, numbers = np.unique(keys, return_index=True, return_inverse=True)
            firsts.append(first.take(numbers))
        places = np.empty(len(whole), np.intp)
        places[np.argsort(firsts[0] * len(whole) + firsts[1], kind="stable")] = np.arange(len(whole))
        return places.take(np.searchsorted(whole, rows))

    def has_list(self, scope: str) -> Mask:
        """Which rows of a column of the scope have any attribute that is not in a column of its own."""
        if scope not in self._has_list:
            owner = self._owner(scope)
            sizes = {"resource": len(self.traces.resources), "instrumentation": len(self.traces.scopes)}
            rows = self.trace if scope == "span" else self.owners(scope)
            held = np.zeros(sizes.get(scope, len(rows)), np.bool_)
            for key, column in self.attributes[scope]:
                if Attribute(scope, key) not in OWN_COLUMNS:
                    held |= to_mask(column.is_valid())
            self._has_list[scope] = held if owner is None else held.take(owner)
        return self._has_list[scope]

    def _owner(self, scope: str) -> NDArray[np.int32] | None:
        return {"resource": self.traces.resource, "instrumentation": self.traces.scope}.get(scope)

    def has_data_near(self, start: int, end: int) -> bool:
        """Whether the window meets the time that the traces cover, as a block of Tempo's would."""
        _, starts, latest = self._timeline
        return bool(len(starts) and starts[0] <= end and start <= latest[-1])

    def spans_of(self, traces: Rows) -> Rows:
        firsts = self.traces.offsets.take(traces)
        counts = self.traces.offsets.take(traces + 1) - firsts
        if len(traces) and (np.diff(traces) == 1).all():
            return np.arange(firsts[0], firsts[-1] + counts[-1])
        return runs(firsts, counts)

    def owners(self, level: str) -> NDArray[np.int32]:
        """The span of each event, or of each link."""
        return self.traces.events.span if level == "event" else self.traces.links.span

    def column(self, attribute: Attribute) -> Values:
        """One row a span, or for their own attributes one row an event or link."""
        if (values := self._columns.get(attribute)) is None:
            values = self._intrinsic(attribute.name) if attribute.is_intrinsic else self._attribute(attribute)
            if values:
                self._columns[attribute] = values
        return values

    def _attribute(self, attribute: Attribute) -> Values:
        columns = (column for key, column in self.attributes[attribute.scope] if key == attribute.name)
        values = [part for column in columns for part in from_arrow(column)]
        owner = self._owner(attribute.scope)
        return values if owner is None else take(values, owner)

    def _intrinsic(self, name: str) -> Values:
        traces = self.traces
        match name:
            case "span:childCount":
                return []
            case "name":
                return from_arrow(traces.name)
            case "statusMessage":
                return from_arrow(traces.status_message)
            case "event:name":
                return from_arrow(traces.events.name)
            case "rootName" | "rootServiceName":
                return self._of_root(intrinsic("name") if name == "rootName" else SERVICE)
            case "instrumentation:name" | "instrumentation:version":
                texts = [getattr(scope, name.partition(":")[2]) for scope in traces.scopes]
                return take(from_arrow(strings(texts)), traces.scope)
            case "trace:id":
                return take(_ids(traces.trace_ids), self.trace)
            case "link:traceID":
                return _ids(traces.links.trace_ids)
            case "link:spanID":
                return _ids(traces.links.span_id)
            case "span:id":
                return _ids(traces.span_id)
            case "span:parentID":
                return _ids(traces.parent_id)
        return [Part(INTRINSIC_TYPES[name], self._numbers(name))]

    def _numbers(self, name: str) -> NDArray[Any]:
        traces = self.traces
        match name:
            case "status":
                return traces.status
            case "kind":
                return traces.kind
            case "duration":
                return np.maximum(traces.end_ns - traces.start_ns, 0)
            case "traceDuration":
                return (self.ends - self.starts).take(self.trace)
            case "event:timeSinceStart":
                return traces.events.times_ns - traces.start_ns[traces.events.span]
        numbers: Rows = getattr(self.tree, name.removeprefix("nestedSet").lower())
        return numbers

    def _of_root(self, attribute: Attribute) -> Values:
        """Empty text for a trace without a root."""
        for part in take(self.column(attribute), self.roots):
            if part.type == "string":
                known = (self.roots >= 0) & (True if part.valid is None else part.valid)
                words = from_arrow(pa.concat_arrays([part.words, strings([""])]))
                return take(words, np.where(known, part.data, len(part.words)).take(self.trace))
        return []


def _ids(ids: NDArray[np.uint64]) -> Values:
    if ids.ndim == 1:
        return from_arrow(hexadecimal(ids, 16))
    return from_arrow(pc.ascii_ltrim(hexadecimal(ids, 32), "0"))
