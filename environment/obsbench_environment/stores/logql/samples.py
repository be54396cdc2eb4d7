"""Turns the lines of a range aggregation into samples, each in a series."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.batch import BATCH_ROWS, Batch, to_dicts
from obsbench_environment.stores.logql.columns import Column, Floats, Ints, Mask, group_rows
from obsbench_environment.stores.logql.index import LogIndex
from obsbench_environment.stores.logql.pipeline import Pipeline
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.vectors.grid import describe


@dataclass(frozen=True, slots=True)
class SeriesTable:
    """One row a series. There may be one for each line, so labels stay in columns until they are needed."""

    size: int
    columns: dict[str, Column]

    def grouped(self, grouping: n.Grouping) -> tuple[Ints, "SeriesTable"]:
        """Each series' group, and the groups."""
        kept = {name: c for name, c in self.columns.items() if (name in grouping.names) != grouping.without}
        groups, examples = group_rows(self.size, kept.values())
        return groups, SeriesTable(len(examples), {name: c.at(examples) for name, c in kept.items()})

    def labels(self) -> list[dict[str, str]]:
        return to_dicts(self.size, self.columns.items())


@dataclass(frozen=True, slots=True)
class Samples:
    """In time order."""

    rows: Ints
    values: Floats
    series: Ints
    table: SeriesTable


def read_samples(
    index: LogIndex,
    rows: Ints,
    node: n.RangeAggregation,
    pipeline: Pipeline,
    grouping: n.Grouping | None,
    deadline: Deadline,
) -> Samples:
    unwrapped = [stage.name for stage in node.logs.stages if isinstance(stage, n.Unwrap)]
    if grouping is None or grouping.without:
        grouping = n.Grouping((*(grouping.names if grouping else ()), *unwrapped), without=True)
    parts: list[Samples] = []
    for start in range(0, len(rows), BATCH_ROWS):
        batch = Batch(index, rows[start : start + BATCH_ROWS], deadline)
        pipeline.run(batch)
        if (grouping.names or not grouping.without) and n.ERROR_DETAILS in batch.parsed:
            # Grouping forgets the details of an error that was dropped.
            batch.delete(n.ERROR_DETAILS, ~batch.failed())
        if unwrapped:
            values = batch.samples.take(batch.alive)
        else:
            values = batch.line_sizes().astype(float) if node.op.startswith("bytes") else np.ones(len(batch))
        if len(batch):
            parts.append(Samples(batch.rows, values, *_series(batch, grouping)))
        limits.check_cells(sum(part.table.size * len(part.table.columns) for part in parts))
    return _joined(parts)


def stages_of(node: n.RangeAggregation) -> list[n.Stage]:
    """Loki skips a line_format whose output nothing reads, and so skips its errors too."""
    stages = node.logs.stages
    return [
        stage
        for position, stage in enumerate(stages)
        if not isinstance(stage, n.LineFormat)
        or node.op.startswith("bytes")
        or any(isinstance(later, n.Parser | n.LineFilter) for later in stages[position:])
    ]


def _series(batch: Batch, grouping: n.Grouping) -> tuple[Ints, SeriesTable]:
    failed = _tolerated_errors(batch)
    names = [name for name in batch.names() if failed.any() or (name in grouping.names) != grouping.without]

    def columns(positions: Ints, ungrouped: Mask) -> Iterable[tuple[str, Column]]:
        for name in names:
            column = batch.label(name, positions)
            # A line with an error keeps all of its labels.
            yield name, column if (name in grouping.names) != grouping.without else column.only(ungrouped)

    series, examples = group_rows(len(batch), (column for _, column in columns(batch.alive, failed)))
    limits.check_cells(len(examples) * len(names))
    order = np.argsort(examples)
    examples = examples[order]
    table = {name: column.compact() for name, column in columns(batch.alive[examples], failed[examples])}
    return np.argsort(order).take(series), SeriesTable(len(examples), table)


def _tolerated_errors(batch: Batch) -> Mask:
    """An error fails the query, unless the query asks for errors."""
    failed = batch.failed()
    if failed.any() and len(fatal := np.flatnonzero(failed & ~batch.label(n.PRESERVE_ERROR).present)):
        [labels] = batch.labels(batch.names(), batch.alive[fatal[:1]])
        kind = labels[n.ERROR]
        raise limits.BadQuery(
            f"pipeline error: '{kind}' for series: '{describe(labels)}'.\n"
            f'Use a label filter to intentionally skip this error. (e.g | __error__!="{kind}").\n'
            'To skip all potential errors you can match empty errors.(e.g __error__="")\n'
            'The label filter can also be specified after unwrap. (e.g | unwrap latency | __error__="" )\n'
        )
    return failed


def _joined(parts: list[Samples]) -> Samples:
    if not parts:
        return Samples(np.zeros(0, int), np.zeros(0), np.zeros(0, int), SeriesTable(0, {}))
    if len(parts) == 1:
        return parts[0]
    tables = [part.table for part in parts]
    names = sorted({name for table in tables for name in table.columns})
    shifts = np.cumsum([0, *(table.size for table in tables)])
    limits.check_cells(len(names) * shifts[-1])
    columns = {
        name: Column.concat([table.columns.get(name) or Column.absent(table.size) for table in tables])
        for name in names
    }
    merged, table = SeriesTable(shifts[-1], columns).grouped(n.Grouping(without=True))
    return Samples(
        np.concatenate([part.rows for part in parts]),
        np.concatenate([part.values for part in parts]),
        np.concatenate(
            [merged[shift:].take(part.series) for part, shift in zip(parts, shifts, strict=False)]
        ),
        table,
    )
