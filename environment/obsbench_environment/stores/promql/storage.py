"""Finds series by their labels, and samples by their time."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.promql.syntax import Matcher
from obsbench_environment.stores.vectors.grid import Floats, Grid, Mask, Rows, number
from obsbench_environment.telemetry.columns import Labels, Metrics

type Times = NDArray[np.int64]

# The NaN with which Prometheus marks the end of a series.
STALE_BITS = 0x7FF0000000000002


@dataclass(frozen=True, eq=False)
class Samples:
    """Series i has the samples `starts[i]:stops[i]` of `times` and `values`.

    Series with the same `clock` have the same times, as those of one scrape target do. Whatever depends
    on time alone is worked out once for each clock.
    """

    labels: Sequence[Labels]
    starts: Rows
    stops: Rows
    clock: Rows
    times: Times
    values: Floats
    has_stale: bool = False

    @classmethod
    def of_grid(cls, grid: Grid, times: Times) -> "Samples":
        grid = grid.compact()
        counts = grid.present.sum(axis=1)
        stops = np.cumsum(counts)
        clock, _ = number(row.tobytes() for row in np.packbits(grid.present, axis=1))
        flat_times = np.broadcast_to(times, grid.present.shape)[grid.present]
        return cls(grid.labels, stops - counts, stops, clock, flat_times, grid.values[grid.present])

    def without_stale(self) -> "Samples":
        if not self.has_stale:
            return self
        kept = self.values.view(np.int64) != STALE_BITS
        moved = np.concatenate([[0], np.cumsum(kept)])
        starts, stops = moved[self.starts], moved[self.stops]
        return Samples(
            self.labels, starts, stops, np.arange(len(starts)), self.times[kept], self.values[kept]
        )

    def search(self, rows: Rows, moments: Times) -> tuple[Rows, Rows, Rows]:
        """Each row's clock; and for each clock, its start and its count of samples up to each moment."""
        clock, firsts = number(self.clock[rows].tolist())
        examples = rows[firsts]
        starts, stops = self.starts[examples], self.stops[examples]
        counts = np.empty((len(firsts), len(moments)), np.intp)
        for index, (start, stop) in enumerate(zip(starts.tolist(), stops.tolist(), strict=True)):
            counts[index] = self.times[start:stop].searchsorted(moments, "right")
        return clock, starts[:, None], counts

    def latest(self, moments: Times, lookback: int, *, timestamps: bool = False) -> Grid:
        """What an instant selector sees at each moment: the values, or else their times in seconds."""
        clock, starts, counts = self.search(np.arange(len(self.labels)), moments)
        newest = np.maximum(counts - 1, 0)
        times = self.times[starts + newest]
        present = ((counts > 0) & (times > moments - lookback))[clock]
        index = newest[clock]
        index += self.starts[:, None]
        values = self.values.take(index)
        if self.has_stale:
            present &= values.view(np.int64) != STALE_BITS
        return Grid(self.labels, (times / 1000)[clock] if timestamps else values, present).compact()


class _Column:
    """Each series' value of one label, as an index into the sorted distinct values."""

    def __init__(self, values: list[str]) -> None:
        self.values = sorted(set(values))
        self.code_of = {value: code for code, value in enumerate(self.values)}
        self.codes = np.array([self.code_of[value] for value in values], np.intp)
        self._order = self.codes.argsort(kind="stable")
        self._bounds = [0, *np.bincount(self.codes).cumsum().tolist()]

    def rows_with(self, value: str) -> Rows:
        code = self.code_of.get(value)
        return self._order[:0] if code is None else self._order[self._bounds[code] : self._bounds[code + 1]]


class Index:
    """The series that have samples, sorted by their labels. Each part is built when first needed."""

    def __init__(self, metrics: Metrics) -> None:
        self._times, self._values = (
            np.ascontiguousarray(metrics.times_ms),
            np.ascontiguousarray(metrics.values),
        )
        filled = np.flatnonzero(np.diff(metrics.offsets)).tolist()
        pairs = {row: sorted(pair for pair in metrics.labels[row].items() if pair[1]) for row in filled}
        order = np.array(sorted(filled, key=pairs.__getitem__), np.intp)
        self.labels: list[Labels] = [dict(pairs[row]) for row in order.tolist()]
        self._starts, self._stops = metrics.offsets[order], metrics.offsets[order + 1]
        self._first, self._last = self._times[self._starts], self._times[self._stops - 1]
        self._columns: dict[str, _Column] = {}
        self._clock = np.full(len(order), -1, np.intp)
        self._stale = np.zeros(len(order), bool)
        self._rows_by_span: dict[tuple[int, int, int], list[int]] = {}
        self._lock = threading.Lock()

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset().union(*self.labels)

    def _column(self, name: str) -> _Column:
        name = name if name in self._names else ""
        if name not in self._columns:
            self._columns[name] = _Column([labels.get(name, "") for labels in self.labels])
        return self._columns[name]

    def has_data(self, start: int, end: int) -> bool:
        return bool((self._first <= end).any() and (self._last >= start).any())

    def find(self, matchers: Iterable[Matcher], start: int, end: int, deadline: Deadline) -> Rows:
        """The matching series that begin by `end` and last until `start`."""
        # Regular expressions come last, when the fewest values are left to try.
        ordered = sorted(matchers, key=lambda matcher: matcher.operator != "=")
        if ordered and ordered[0].operator == "=":
            first = ordered.pop(0)
            rows = self._column(first.name).rows_with(first.value)
        else:
            rows = np.arange(len(self.labels))
        rows = rows[(self._first[rows] <= end) & (self._last[rows] >= start)]
        for matcher in ordered:
            column = self._column(matcher.name)
            codes = column.codes[rows]
            if matcher.operator == "=":
                rows = rows[codes == column.code_of.get(matcher.value, -1)]
                continue
            deadline.check()
            accepted: Mask = np.zeros(len(column.values), bool)
            accepted[codes] = True
            left = accepted.nonzero()[0]
            accepted[left] = matcher.accepts([column.values[code] for code in left.tolist()])
            rows = rows[accepted[codes]]
        return rows

    def label_values(self, name: str, rows: Rows) -> list[str]:
        column = self._column(name)
        used = np.bincount(column.codes[rows]).nonzero()[0]
        return [value for code in used.tolist() if (value := column.values[code])]

    def label_names(self, rows: Rows) -> list[str]:
        if len(rows) == len(self.labels):
            return sorted(self._names)
        return sorted(frozenset().union(*[self.labels[row] for row in rows.tolist()]))

    def samples(self, rows: Rows) -> Samples:
        with self._lock:
            for row in rows[self._clock[rows] < 0].tolist():
                self._inspect(row)
        labels = [self.labels[row] for row in rows.tolist()]
        starts, stops, stale = self._starts[rows], self._stops[rows], bool(self._stale[rows].any())
        return Samples(labels, starts, stops, self._clock[rows], self._times, self._values, stale)

    def _inspect(self, row: int) -> None:
        span = slice(self._starts[row], self._stops[row])
        times = self._times[span]
        self._stale[row] = (self._values[span].view(np.int64) == STALE_BITS).any()
        alike = self._rows_by_span.setdefault((len(times), int(times[0]), int(times.sum())), [])
        for other in alike:
            if (self._times[self._starts[other] : self._stops[other]] == times).all():
                self._clock[row] = other
                return
        alike.append(row)
        self._clock[row] = row
