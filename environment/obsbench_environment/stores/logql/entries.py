"""Log queries: the first or last lines that pass a pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass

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
    """Lines from `start` up to, but not at, `end`. Of those within the limit, `interval` keeps fewer."""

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
        streams = self._index.streams(query.matchers, self._deadline)
        entries: list[LogEntry] = []
        written = 0
        for part in _growing_parts(self._index, streams, page, pipeline.drops_lines):
            batch = Batch(self._index, part, self._deadline)
            self.lines_read += len(part)
            self.bytes_read += int(batch.line_sizes().sum())
            pipeline.run(batch, page.limit - len(entries), page.newest)
            written += int(batch.line_sizes().sum())
            limits.check_text(written)
            entries += _entries(batch)[:: -1 if page.newest else 1]
            if len(entries) == page.limit:
                break
        return _thinned(entries, page.interval) if page.interval else entries


def _growing_parts(index: LogIndex, streams: Mask, page: Page, filtered: bool) -> Iterator[Ints]:
    """The page's rows from one end, in batches that start near its limit, so the rest is never looked at."""
    low, high = index.span(page.start, page.end)
    if not (selected := int(index.stream_sizes[streams].sum())):
        return
    size = max(2 * page.limit, _SMALLEST_FILTERED_BATCH) if filtered else page.limit
    while low < high:
        # A batch has a fixed cost, so it may take in a remainder of a few times its size.
        most = min(4 * size, BATCH_ROWS) if filtered else size
        reach = 2 * most * len(index.logs.stream) // selected
        first, last = (max(low, high - reach), high) if page.newest else (low, min(high, low + reach))
        rows = index.rows_between(streams, first, last)
        if len(rows) > most:
            rows = rows[-size:] if page.newest else rows[:size]
            first, last = int(rows[0]), int(rows[-1]) + 1
        low, high = (low, first) if page.newest else (last, high)
        if len(rows):
            yield rows
        size = min(8 * size, BATCH_ROWS)


def _thinned(entries: list[LogEntry], interval: int) -> list[LogEntry]:
    kept = entries[:1]
    for entry in entries[1:]:
        if abs(entry.time - kept[-1].time) >= interval:
            kept.append(entry)
    return kept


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
