"""Finds the streams and rows of a selector. Everything is built on first use."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from obsbench_environment.arrays import offsets_of, strings
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql.columns import Column, Ints, Mask
from obsbench_environment.stores.logql.regexes import matches
from obsbench_environment.stores.logql.syntax.nodes import Matcher
from obsbench_environment.stores.parsing import MAX_INT64
from obsbench_environment.telemetry.columns import Logs

EXTRACTED = "_extracted"


class LogIndex:
    """Two threads may build the same part at once. Both get the same result, so no lock is needed."""

    def __init__(self, logs: Logs) -> None:
        self.logs = logs

    @cached_property
    def stream_labels(self) -> dict[str, Column]:
        """One row a stream."""
        columns = {}
        for name in sorted({name for labels in self.logs.streams for name in labels}):
            values = [labels.get(name, "") for labels in self.logs.streams]
            column = Column.of(strings(values)).only(np.array([bool(value) for value in values]))
            columns[name] = column.distinct()
        return columns

    @cached_property
    def metadata(self) -> dict[str, Column]:
        """One row a line. A name that the line's stream has too gets a suffix."""
        columns = {}
        for name, array in self.logs.metadata.items():
            column = Column.of(array)
            if name in self.stream_labels:
                clashes = self.stream_labels[name].present[self.logs.stream]
                columns[name + EXTRACTED] = column.only(clashes)
                column = column.only(~clashes)
            columns[name] = column
        return columns

    @cached_property
    def line_sizes(self) -> Ints:
        return np.diff(offsets_of(self.logs.lines))

    @cached_property
    def stream_sizes(self) -> Ints:
        return np.bincount(self.logs.stream, minlength=len(self.logs.streams))

    @cached_property
    def lifetimes(self) -> tuple[Ints, Ints]:
        """The times of each stream's first and last lines."""
        first, last = np.full(len(self.logs.streams), MAX_INT64), np.full(len(self.logs.streams), -1)
        np.minimum.at(first, self.logs.stream, self.logs.times_ns)
        np.maximum.at(last, self.logs.stream, self.logs.times_ns)
        return first, last

    def streams(self, matchers: Sequence[Matcher], deadline: Deadline) -> Mask:
        selected = np.ones(len(self.logs.streams), bool)
        for matcher in matchers:
            deadline.check()
            column = self.stream_labels.get(matcher.name) or Column.absent(len(selected))
            verdicts = np.array([matches(matcher, value) for value in column.values.to_pylist()], bool)
            selected &= column.spread(verdicts, matches(matcher, ""))
        return selected

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The rows from the time `start` up to, but not at, `end`."""
        low, high = np.searchsorted(
            self.logs.times_ns, [min(max(time, 0), MAX_INT64) for time in (start, end)]
        )
        return int(low), int(high)

    def rows_between(self, streams: Mask, low: int, high: int) -> Ints:
        return np.flatnonzero(streams.take(self.logs.stream[low:high])) + low

    def rows(self, streams: Mask, start: int, end: int) -> Ints:
        return self.rows_between(streams, *self.span(start, end))
