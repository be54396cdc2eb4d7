"""Some lines on their way through a pipeline, with their labels."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa

from obsbench_environment.arrays import offsets_of, take
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.columns import Column, Ints, Mask
from obsbench_environment.stores.logql.index import LogIndex
from obsbench_environment.stores.logql.syntax.nodes import ERROR, ERROR_DETAILS

BATCH_ROWS = 32_768

# Gives a label's values at some positions of the batch, in ascending order. Labels stay in this form
# until they are read, so one that the query never reads costs nothing.
type Source = Callable[[Ints], Column]
# The labels that a grouped metric query reads, or None for all. Loki extracts no others and stops
# reading a line once it has them, which decides whether a broken line counts as an error.
type Wanted = frozenset[str] | None


class Batch:
    """`alive` holds the positions that no filter has dropped. Masks and columns have one row for each."""

    def __init__(self, index: LogIndex, rows: Ints, deadline: Deadline) -> None:
        self.index = index
        self.deadline = deadline
        self.alive: Ints = np.arange(len(rows))
        # What unwrap gave, by position.
        self.samples = np.zeros(len(rows))
        self._rows = rows
        self._lines: pa.Array | None = None
        self._streams = index.logs.stream.take(rows)
        self._written_bytes = 0
        # Where a line has a name in several of these, the later one wins.
        self.stream = {name: _gather(c, self._streams) for name, c in index.stream_labels.items()}
        self.metadata = {name: _gather(column, rows) for name, column in index.metadata.items()}
        self.parsed: dict[str, Source] = {}
        # Where each parsed label was ever set. Later parsers leave it alone there, even once it is dropped.
        self.extracted: dict[str, Source] = {}
        # By position, where a label was ever deleted. Only the names that are put here are watched.
        self.deleted: dict[str, Mask] = {}

    def __len__(self) -> int:
        return len(self.alive)

    @property
    def rows(self) -> Ints:
        return self._rows.take(self.alive)

    @property
    def times(self) -> Ints:
        return self.index.logs.times_ns.take(self.rows)

    @property
    def lines(self) -> pa.Array:
        if self._lines is None:
            rows, stored = self.rows, self.index.logs.lines
            unbroken = len(rows) and rows[-1] - rows[0] == len(rows) - 1
            self._lines = stored.slice(rows[0], len(rows)) if unbroken else take(stored, rows)
        return self._lines

    def set_lines(self, lines: Column) -> None:
        """Rows that the column lacks keep their line."""
        self.charge(lines.size_in_bytes())
        if not lines.present.all():
            lines = lines.otherwise(Column.of(self.lines))
        self._lines = take(lines.values, lines.codes)

    def line_sizes(self) -> Ints:
        if self._lines is None:
            return self.index.line_sizes.take(self.rows)
        return np.diff(offsets_of(self._lines))

    def charge(self, size: int) -> None:
        self._written_bytes += size
        limits.check_text(self._written_bytes)

    def keep(self, mask: Mask) -> None:
        if not mask.all():
            kept = np.flatnonzero(mask)
            self.alive = self.alive.take(kept)
            self._lines = None if self._lines is None else take(self._lines, kept)

    def keep_lines(self, test: Callable[[pa.Array, Deadline], Mask]) -> None:
        rows = self.rows
        if self._lines is None and rows[-1] - rows[0] < 1.5 * len(rows):
            # Testing the few lines in between costs less than copying the others out.
            stretch = self.index.logs.lines.slice(rows[0], rows[-1] - rows[0] + 1)
            self.keep(test(stretch, self.deadline).take(rows - rows[0]))
        else:
            self.keep(test(self.lines, self.deadline))

    def names(self) -> list[str]:
        return sorted({*self.stream, *self.metadata, *self.parsed})

    def label(self, name: str, positions: Ints | None = None) -> Column:
        self.deadline.check()
        positions = self.alive if positions is None else positions
        column = Column.absent(len(positions))
        for layer in (self.parsed, self.metadata, self.stream):
            if name in layer and not column.present.all():
                column = column.otherwise(layer[name](positions))
        return column

    def labels(self, names: Iterable[str], positions: Ints) -> list[dict[str, str]]:
        return to_dicts(len(positions), ((name, self.label(name, positions)) for name in names))

    def stream_has(self, name: str, positions: Ints) -> Mask:
        """Whether the stream was stored with this label, whatever stages did since."""
        column = self.index.stream_labels.get(name)
        return (
            column.present.take(self._streams.take(positions)) if column else np.zeros(len(positions), bool)
        )

    def source_of(self, column: Column) -> Source:
        return column.placed(self.alive, len(self._rows)).at

    def was_extracted(self, name: str) -> Mask:
        source = self.extracted.get(name)
        return source(self.alive).present if source else np.zeros(len(self), bool)

    def has_extracted(self, names: frozenset[str]) -> Mask:
        found = np.full(len(self), ERROR not in names and names <= self.extracted.keys())
        for name in names if found.any() else ():
            found &= self.was_extracted(name)
        return found

    def extract(self, name: str, source: Source, overwrite: bool) -> None:
        """Rows that the source lacks keep what they had."""
        earlier = self.extracted.get(name)

        def fresh(positions: Ints) -> Column:
            column = source(positions)
            return column if overwrite or earlier is None else column.only(~earlier(positions).present)

        self.parsed[name] = _first_of(fresh, self.parsed.get(name))
        self.extracted[name] = _first_of(source, earlier)

    def set_column(self, name: str, column: Column) -> None:
        if column.present.any():
            # Merged at once, so that repeated writes do not pile up.
            for layer in (self.parsed, self.extracted):
                layer[name] = self.source_of(
                    column.otherwise(layer[name](self.alive)) if name in layer else column
                )

    def delete(self, name: str, where: Mask | None = None) -> None:
        if name in self.deleted:
            self.deleted[name][self.alive] |= self.label(name).present if where is None else where
        for layer in (self.parsed, self.metadata, self.stream):
            if name in layer and where is None:
                del layer[name]
            elif name in layer and where is not None:
                layer[name] = self.source_of(layer[name](self.alive).only(~where))

    def failed(self) -> Mask:
        return self.label(ERROR).present

    def fail(self, kind: str, reasons: Column) -> None:
        """Marks the rows that have a reason. An empty reason marks the row and gives no details."""
        if reasons.present.any():
            self.set_column(ERROR, Column.constant(kind, reasons.present))
            self.set_column(ERROR_DETAILS, reasons.only(reasons.filled))


def _first_of(source: Source, fallback: Source | None) -> Source:
    if fallback is None:
        return source
    return lambda positions: source(positions).otherwise(fallback(positions))


def to_dicts(size: int, columns: Iterable[tuple[str, Column]]) -> list[dict[str, str]]:
    rows: list[dict[str, str]] = [{} for _ in range(size)]
    total = 0
    for name, column in columns:
        present = column.present.nonzero()[0]
        if len(present):
            total += column.size_in_bytes() + len(name) * len(present)
            limits.check_text(total)
            for row, value in zip(present.tolist(), column.at(present).to_list(), strict=True):
                rows[row][name] = value or ""
    return rows


def _gather(column: Column, rows: Ints) -> Source:
    return lambda positions: column.at(rows.take(positions))
