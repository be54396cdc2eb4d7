"""Log queries: the first or last lines that pass a pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.batch import BATCH_ROWS, Batch, Source, to_dicts
from obsbench_environment.stores.logql.columns import Column, Ints, Mask
from obsbench_environment.stores.logql.index import LogIndex
from obsbench_environment.stores.logql.pipeline import Pipeline
from obsbench_environment.stores.logql.syntax.nodes import LogQuery

_SMALLEST_FILTERED_BATCH = 1024


@dataclass(slots=True)
class LogEntry:
    """No name is in more than one of the three kinds of label."""

    time: int
    line: str
    stream: dict[str, str]
    metadata: dict[str, str]
    parsed: dict[str, str]


@dataclass(frozen=True, slots=True)
class Page:
    """Lines from `start` up to, but not at, `end`, and at least `interval` apart."""

    start: int
    end: int
    limit: int
    newest: bool = True
    interval: int = 0


class LogReader:
    def __init__(self, index: LogIndex, now: int, deadline: Deadline) -> None:
        self.lines_read = self.bytes_read = 0
        self._index = index
        self._now = now
        self._deadline = deadline

    def read(self, query: LogQuery, page: Page) -> list[LogEntry]:
        if page.limit > limits.MAX_ENTRIES:
            raise limits.BadQuery(
                "max entries limit per query exceeded, limit > max_entries_limit_per_query "
                f"({page.limit} > {limits.MAX_ENTRIES})"
            )
        pipeline = Pipeline(query.stages, self._now)
        rows = self._index.rows(self._index.streams(query.matchers, self._deadline), page.start, page.end)
        entries: list[LogEntry] = []
        written = 0
        for part in _growing_parts(rows, page.limit, pipeline.drops_lines, page.newest):
            batch = Batch(self._index, part, self._deadline)
            self.lines_read += len(part)
            self.bytes_read += int(batch.line_sizes().sum())
            room = page.limit - len(entries)
            pipeline.run(batch, None if page.interval else room, page.newest)
            if page.interval:
                _thin_out(batch, page, entries[-1].time if entries else None, room)
            written += int(batch.line_sizes().sum())
            limits.check_text(written)
            entries += _entries(batch)[:: -1 if page.newest else 1]
            if len(entries) == page.limit:
                break
        return entries


def _growing_parts(rows: Ints, limit: int, filtered: bool, newest: bool) -> Iterator[Ints]:
    size = max(2 * limit, _SMALLEST_FILTERED_BATCH) if filtered else limit
    while len(rows):
        # A batch has a fixed cost, so a small remainder joins this one.
        size = len(rows) if filtered and len(rows) < min(4 * size, BATCH_ROWS) else size
        part, rows = (rows[-size:], rows[:-size]) if newest else (rows[:size], rows[size:])
        yield part
        size = min(8 * size, BATCH_ROWS)


def _thin_out(batch: Batch, page: Page, previous: int | None, room: int) -> None:
    kept = np.zeros(len(batch), bool)
    for row, time in list(enumerate(batch.times.tolist()))[:: -1 if page.newest else 1]:
        if room and (previous is None or abs(time - previous) >= page.interval):
            kept[row], previous, room = True, time, room - 1
    batch.keep(kept)


def _entries(batch: Batch) -> list[LogEntry]:
    if not len(batch):
        return []
    taken: dict[str, Mask] = {}

    def visible(layer: dict[str, Source]) -> Iterator[tuple[str, Column]]:
        for name in sorted(layer):
            batch.deadline.check()
            column = layer[name](batch.alive)
            if name in taken:
                column = column.only(~taken[name])
            if name in batch.metadata or name in batch.stream:
                taken[name] = column.present | taken.get(name, False)
            yield name, column

    parsed, metadata, stream = (
        to_dicts(len(batch), visible(layer)) for layer in (batch.parsed, batch.metadata, batch.stream)
    )
    return list(map(LogEntry, batch.times.tolist(), batch.lines.to_pylist(), stream, metadata, parsed))
