"""A SQL expression: its inputs as Grafana's long tables, and its result as a table or as numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from obsbench_environment.grafana.bodies import Json, as_object, as_text
from obsbench_environment.grafana.query.frames import (
    Column,
    Item,
    Number,
    Series,
    columns_of,
    label_text,
    to_items,
)
from obsbench_environment.grafana.query.model import Query
from obsbench_environment.grafana.query.sql.database import execute
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import HttpError

type Table = Sequence[Column]


def long_table(items: Sequence[Item], legend: Callable[[dict[str, str]], str]) -> Table:
    """A row for each point, and a column for each label."""
    if not items:
        return []
    labels = [dict(item.labels) for item in items]
    values = [item.values if isinstance(item, Series) else np.array([item.value], float) for item in items]
    times = [item.times_ms for item in items if isinstance(item, Series)]
    order = np.argsort(np.concatenate(times), kind="stable") if times else np.arange(len(items))
    owners = np.repeat(np.arange(len(items)), list(map(len, values)))[order].tolist()

    def texts(name: str, each: Sequence[str | None]) -> Column:
        return Column(name, "string", [each[owner] for owner in owners])

    value = Column("__value__", "number", np.concatenate(values)[order])
    metric = texts("__metric_name__", [one.get("__name__", "Value") for one in labels])
    columns = (
        [Column("time", "time", np.concatenate(times)[order]), value, metric] if times else [metric, value]
    )
    if any(legends := [legend(one) or None for one in labels]):
        columns.append(texts("__display_name__", legends))
    names = sorted({name for one in labels for name in one})
    return columns + [texts(name, [one.get(name) for one in labels]) for name in names]


def table_of(ref_id: str, frames: Sequence[Json]) -> Table:
    """Log lines and traces are tables already."""
    if len(frames) == 1 and not frames[0]["schema"]["meta"].get("type"):
        return [column._replace(labels=None) for column in columns_of(frames[0])]
    legends = {
        frozenset(as_object(field.get("labels")).items()): as_object(field.get("config"))
        for frame in frames
        for field in frame["schema"]["fields"][1:]
    }
    return long_table(
        to_items(ref_id, frames),
        lambda labels: as_text(legends[frozenset(labels.items())].get("displayNameFromDS")),
    )


def as_numbers(table: Table) -> list[Item]:
    """For alerting: the one numeric column gives the values, and the text columns their labels."""
    if not len(table[0].values):
        return []
    numeric = [column for column in table if column.type == "number"]
    if len(numeric) != 1:
        raise HttpError(400, f"expected exactly one numeric field, but found {len(numeric)}")
    texts = [column for column in table if column.type == "string"]
    numbers: dict[object, Item] = {}
    for row, value in enumerate(numeric[0].values.tolist()):
        labels = frozenset((one.name, one.values[row]) for one in texts if one.values[row] is not None)
        if labels in numbers:
            raise HttpError(400, f"the SQL expression gives several rows for {label_text(labels)}")
        numbers[labels] = Number(labels, value)
    return list(numbers.values())


@dataclass(frozen=True, slots=True)
class SqlExpression:
    query: Query
    sqlite: str
    inputs: Sequence[str]

    @classmethod
    def parse(cls, query: Query) -> "SqlExpression":
        # Importing sqlglot takes longer than most episodes' queries do.
        from obsbench_environment.grafana.query.sql.statement import translate

        statement = translate(query.model.text("expression"))
        return cls(query, statement.sqlite, statement.tables)

    def run(self, tables: Mapping[str, Table], deadline: Deadline, shift_ms: int = 0) -> Table:
        """`NOW()` is the end of the query's time range."""
        return execute(self.sqlite, tables, (self.query.end_ms + shift_ms) / 1000, deadline)
