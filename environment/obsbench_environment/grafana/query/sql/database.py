"""Runs a statement in a throwaway SQLite database that can only be read, and only for so long."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np
import orjson

from obsbench_environment.grafana.query.frames import Column
from obsbench_environment.grafana.query.sql import functions
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import HttpError

# Grafana's own default, for the input and for the output.
MAX_CELLS = 100_000
MAX_STEPS = 50_000_000
MAX_OUTPUT_CHARACTERS = 32 * 2**20
# SQLite has only one limit on memory, for the whole process.
MAX_HEAP_BYTES = 512 * 2**20
_STEPS_BETWEEN_CHECKS = 1000
_READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _cells(column: Column) -> list[Any]:
    values = column.values.tolist() if isinstance(column.values, np.ndarray) else column.values
    if column.type == "time":
        return [functions.time_text(ms / 1000) for ms in values]
    return [orjson.dumps(value).decode() for value in values] if column.type == "other" else list(values)


def _load(database: sqlite3.Connection, name: str, columns: Sequence[Column]) -> None:
    # A result with no data has no columns in Grafana, but SQLite needs one.
    names = ", ".join(_quoted(column.name) for column in columns) or '""'
    database.execute(f"CREATE TABLE {_quoted(name)} ({names})")
    if columns:
        rows = zip(*map(_cells, columns), strict=True)
        database.executemany(f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(columns))})", rows)


def _authorize(action: int, table: str | None, name: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_FUNCTION:
        allowed = (name or "").lower() in functions.ALLOWED
    else:
        allowed = action in _READS and not (table or "").startswith(("sqlite_", "pragma_"))
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _column(name: str, values: Sequence[Any]) -> Column:
    given = [value for value in values if value is not None]
    if all(isinstance(value, int | float) for value in given):
        return Column(name, "number", np.array(values, np.float64))
    if all(isinstance(value, str) and functions.TIME.fullmatch(value) for value in given):
        times = [value and round(functions.moment_of(value).timestamp() * 1000) for value in values]
        return Column(name, "time", times)
    return Column(name, "string", [None if value is None else str(value) for value in values])


def _rows(cursor: sqlite3.Cursor) -> list[tuple[Any, ...]]:
    rows, characters = [], 0
    for row in cursor:
        rows.append(row)
        characters += sum(len(cell) for cell in row if isinstance(cell, str | bytes))
        if len(rows) * len(row) > MAX_CELLS or characters > MAX_OUTPUT_CHARACTERS:
            most = f"{MAX_CELLS} cells or {MAX_OUTPUT_CHARACTERS} characters"
            raise HttpError(400, f"the SQL expression gives more than {most}")
    return rows


def execute(sql: str, tables: Mapping[str, Sequence[Column]], now: float, deadline: Deadline) -> list[Column]:
    if sum(len(column.values) for columns in tables.values() for column in columns) > MAX_CELLS:
        raise HttpError(400, f"the SQL expression's input has more than {MAX_CELLS} cells")
    steps = 0

    def is_overdue() -> bool:
        nonlocal steps
        steps += _STEPS_BETWEEN_CHECKS
        try:
            deadline.check()
        except HttpError:
            return True
        return steps > MAX_STEPS

    with closing(sqlite3.connect(":memory:")) as database:
        try:
            for setting in (
                "temp_store=MEMORY",
                "case_sensitive_like=1",
                f"hard_heap_limit={MAX_HEAP_BYTES}",
            ):
                database.execute(f"PRAGMA {setting}")
            for name, columns in tables.items():
                _load(database, name, columns)
            database.execute("CREATE TABLE IF NOT EXISTS dual AS SELECT 1")
            functions.install(database, now)
            database.setconfig(sqlite3.SQLITE_DBCONFIG_DQS_DML, False)
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, functions.MAX_TEXT_LENGTH)
            database.set_authorizer(_authorize)
            database.set_progress_handler(is_overdue, _STEPS_BETWEEN_CHECKS)
            cursor = database.execute(sql)
            rows = _rows(cursor)
            names = [described[0] for described in cursor.description]
            return [_column(name, [row[index] for row in rows]) for index, name in enumerate(names)]
        except (sqlite3.Error, MemoryError, ValueError, OverflowError) as error:
            cause = "it takes too long" if str(error) == "interrupted" else str(error) or "out of memory"
            raise HttpError(400, f"failed to execute SQL expression: {cause}") from None
