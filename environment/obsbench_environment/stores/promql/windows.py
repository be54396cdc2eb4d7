"""The samples that a range selector or a subquery covers, for many series and steps at once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.promql.storage import Samples, Times
from obsbench_environment.stores.vectors.grid import Floats, Mask, Rows

# Work is cut into pieces whose temporary arrays stay in the processor's cache.
CELLS_AT_ONCE = 2**16
SAMPLES_AT_ONCE = 2**20
PADDED_SAMPLES_AT_ONCE = 2**17
FOLDED_SAMPLES_AT_ONCE = 2**25


def _runs[Item: np.generic](array: NDArray[Item], starts: Rows, width: int) -> tuple[NDArray[Item], Rows]:
    """Copies `width` items from each start. Near the end a run begins early: gives by how much."""
    shifts = np.maximum(starts - (len(array) - width), 0)
    overlapping = np.ndarray((len(array) - width + 1, width), array.dtype, array, strides=array.strides * 2)
    return overlapping[starts - shifts], shifts


class Windows:
    """For some series, the samples in `(end - length, end]` at each of the evenly spaced `ends`.

    Arrays have a row for each series and a column for each step, except those named `clock_…`, which
    have a row for each clock and which `[self.clock]` spreads over the series. An empty window gives
    arbitrary values.
    """

    def __init__(self, samples: Samples, rows: Rows, ends: Times, length: int, deadline: Deadline) -> None:
        self.rows, self.ends, self.length = rows, ends, length
        self._samples, self._deadline = samples, deadline
        # Where the length is a whole number of steps, most windows start where an earlier one ends.
        step = int(ends[1] - ends[0]) if len(ends) > 1 else 0
        extra = length // step if step and not length % step else len(ends)
        moments = np.concatenate([ends[:extra] - length, ends])
        self.clock, self._clock_starts, bounds = samples.search(rows, moments)
        self._clock_low, self._clock_high = bounds[:, : len(ends)], bounds[:, -len(ends) :]
        self.clock_count = self._clock_high - self._clock_low
        self._starts = samples.starts[rows, None]

    @classmethod
    def pieces(cls, samples: Samples, ends: Times, length: int, deadline: Deadline) -> Iterator["Windows"]:
        if not samples.labels or not len(samples.times):
            return
        longest = int((samples.stops - samples.starts).max())
        if (
            len(samples.labels) * max(longest, len(ends) * SAMPLES_AT_ONCE // CELLS_AT_ONCE)
            <= SAMPLES_AT_ONCE
        ):
            yield cls(samples, np.arange(len(samples.labels)), ends, length, deadline)
            return
        order = np.argsort(samples.clock, kind="stable")
        first, last = samples.times.take([samples.starts, samples.stops - 1], mode="clip")
        share = np.minimum((float(ends[-1]) - float(ends[0]) + length) / np.maximum(last - first, 1), 1)
        covered = int(((samples.stops - samples.starts) * share).max()) + 1
        size = max(1, min(CELLS_AT_ONCE // len(ends), SAMPLES_AT_ONCE // covered))
        for start in range(0, len(order), size):
            deadline.check()
            yield cls(samples, order[start : start + size], ends, length, deadline)

    @property
    def count(self) -> Rows:
        return self.clock_count[self.clock]

    def _clock_index(self, nth: int) -> Rows:
        return (self._clock_low if nth >= 0 else self._clock_high) + nth

    def clock_time(self, nth: int) -> Times:
        """The time of each window's nth sample; -1 is the last."""
        return self._samples.times.take(self._clock_starts + self._clock_index(nth), mode="clip")

    def _index(self, nth: int) -> Rows:
        index = self._clock_index(nth)[self.clock]
        index += self._starts
        return index

    def value(self, nth: int) -> Floats:
        return self._samples.values.take(self._index(nth), mode="clip")

    @cached_property
    def _span(self) -> tuple[Floats, Rows]:
        low = self._clock_low[:, 0]
        width = max(int((self._clock_high[:, -1] - low).max()), 1)
        block, shifts = _runs(self._samples.values, self._starts[:, 0] + low[self.clock], width)
        return block, shifts - low[self.clock]

    @property
    def block(self) -> Floats:
        """A row for each series that covers all of its windows. The margins hold other series' samples."""
        return self._span[0]

    @property
    def own_pairs(self) -> Mask | bool:
        """Which of `block[:, 1:]` are not beyond the last window, as when a series ends early."""
        stops = self._clock_high[self.clock, -1] + self._span[1]
        width = self.block.shape[1]
        return (
            True
            if stops.min() == width
            else np.arange(1, width, dtype=np.int32) < stops.astype(np.int32)[:, None]
        )

    def fold(self, ufunc: np.ufunc, terms: Floats, rows: Rows | None = None, skip: int = 0) -> Floats:
        """Reduces each window of `terms`, which is laid out like `block[rows]`, less its first `skip`."""
        chosen = slice(None) if rows is None else rows
        clock, base = self.clock[chosen], self._span[1][chosen] + np.arange(len(terms)) * terms.shape[1]
        bounds = np.empty((len(terms), len(self.ends), 2), np.intp)
        np.add((self._clock_low + skip)[clock], base[:, None], out=bounds[..., 0])
        np.add(self._clock_high[clock], base[:, None], out=bounds[..., 1])
        # reduceat also reduces the gaps between windows, and needs every bound to be a valid index.
        flat, edges = np.concatenate([terms.ravel(), np.zeros(1 + skip)]), bounds.ravel()
        size = 2 * max(1, FOLDED_SAMPLES_AT_ONCE // max(int(self.clock_count.max()), 1))
        folded = []
        for start in range(0, len(edges), size):
            self._deadline.check()
            folded.append(ufunc.reduceat(flat, edges[start : start + size])[::2])
        return np.concatenate(folded).reshape(bounds.shape[:2])

    def sum_of_pairs(self, pairs: Floats | Mask, rows: Rows | None = None) -> Floats:
        """Sums a term for each two neighbours in a window. `pairs` is laid out like `block[rows, 1:]`."""
        terms = np.zeros((len(pairs), pairs.shape[1] + 1))
        terms[:, 1:] = pairs
        counts = self.clock_count[self.clock if rows is None else self.clock[rows]]
        return np.where(counts > 1, self.fold(np.add, terms, rows, skip=1), 0.0)

    def reduce(self, reduction: Callable[["Padded"], Any], only: Mask | bool = True) -> Floats:
        """Any statistic, at the cost of copying every window."""
        counts = self.count.ravel()
        cells = np.flatnonzero((counts > 0) & np.ravel(only))
        starts, results = self._index(0).ravel(), np.full(len(counts), np.nan)
        size = max(1, PADDED_SAMPLES_AT_ONCE // max(int(self.clock_count.max()), 1))
        for start in range(0, len(cells), size):
            self._deadline.check()
            some = cells[start : start + size]
            results[some] = reduction(
                Padded(self._samples, starts[some], counts[some], some % len(self.ends))
            )
        return results.reshape(len(self.rows), len(self.ends))


class Padded:
    """Windows as the rows of a rectangle, where `present` marks their own samples."""

    def __init__(self, samples: Samples, starts: Rows, counts: Rows, steps: Rows) -> None:
        self._samples, self._starts, self.counts, self.steps = samples, starts, counts, steps
        self.values, shifts = _runs(samples.values, starts, int(counts.max()))
        columns = np.arange(self.values.shape[1], dtype=np.int32)
        self.present = columns < (shifts + counts).astype(np.int32)[:, None]
        if shifts.any():
            self.present &= columns >= shifts[:, None]

    @property
    def times(self) -> Times:
        return _runs(self._samples.times, self._starts, self.values.shape[1])[0]

    @property
    def first_time(self) -> Times:
        return self._samples.times[self._starts]

    @property
    def first_value(self) -> Floats:
        return self._samples.values[self._starts]
