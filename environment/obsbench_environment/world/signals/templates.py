"""Fills templates for many rows at once.

Every text is a run of fragments from one table, so all of them are written, in any order, in one copy.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import array_of, offsets_of, strings

from ..chance import Column, Ints

_PLACEHOLDER = re.compile(r"\$([a-z_]+)")
# Fixed text is joined to each entry of the table before it, if that has this many rows for each entry.
_WORTH_JOINING = 2
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True, slots=True)
class Choice:
    """Row i reads `table[index[i]]`."""

    table: pa.Array
    index: Column


# A column, or one text for every row, which may hold placeholders itself.
type Text = Choice | str


class Composer:
    def __init__(self) -> None:
        self._fixed: dict[str, int] = {}
        # By a table's identity and the text joined to it: that table, and where its entries begin.
        self._places: dict[tuple[int, str], tuple[pa.Array, int]] = {}
        self._tables: list[pa.Array] = []
        self._entries = 0
        # For each part, its rows and its fragments. One without an index is fixed text.
        self._parts: list[tuple[int, list[tuple[int, Column | None]]]] = []

    def add(self, template: str, field: Callable[[str], Text], rows: slice) -> None:
        """Adds a text for each of these rows of the fields, with `field(name)` in place of each `$name`."""
        first, *rest = _pieces(template, field)
        fragments: list[tuple[int, Column | None]] = [self._fix(first)] if first or not rest else []
        for choice, after in zip(rest[::2], rest[1::2], strict=True):
            joined = after if len(choice.table) * _WORTH_JOINING <= rows.stop - rows.start else ""
            fragments.append((self._place(choice.table, joined), choice.index[rows]))
            if after != joined:
                fragments.append(self._fix(after))
        self._parts.append((rows.stop - rows.start, fragments))

    def texts(self, order: Ints | None = None) -> pa.Array:
        """All that were added, or those at these positions."""
        table = pa.concat_arrays([*self._tables, strings(list(self._fixed))])
        runs, lengths = self._runs(np.diff(offsets_of(table)))
        order = np.arange(len(runs)) if order is None else order
        ends = np.zeros(len(order) + 1, np.int32)
        np.cumsum(lengths.take(order), out=ends[1:])
        data = np.empty(ends[-1], np.uint8)
        # Arrow grows what it writes by doubling, so it gets a little at a time.
        for first in range(0, len(order), _ROWS_AT_ONCE):
            some = order[first : first + _ROWS_AT_ONCE]
            written = pc.take(table, runs.take(array_of(some)).values, boundscheck=False)
            room = data[ends[first] : ends[first + len(some)]]
            room[:] = np.frombuffer(written.buffers()[2], np.uint8, len(room))
        return pa.StringArray.from_buffers(len(order), pa.py_buffer(ends), pa.py_buffer(data))

    def _runs(self, sizes: Column) -> tuple[pa.Array, Column]:
        """Each text as a list of places in the table, and its length. `sizes` are the entries' lengths."""
        counts, widths = [count for count, _ in self._parts], [len(one) for _, one in self._parts]
        starts, lengths = np.zeros(sum(counts) + 1, np.int32), np.zeros(sum(counts), np.int32)
        np.cumsum(np.repeat(np.array(widths, np.int32), counts), out=starts[1:])
        codes, row = np.empty(starts[-1], np.int32), 0
        for count, fragments in self._parts:
            block = np.empty((len(fragments), count), np.intp)
            for places, (place, index) in zip(block, fragments, strict=True):
                places[:] = place + self._entries if index is None else index + place
            lengths[row : row + count] = sizes.take(block, mode="wrap").sum(axis=0, dtype=np.int32)
            codes[starts[row] : starts[row + count]].reshape(count, len(fragments))[:] = block.T
            row += count
        self._parts.clear()
        return pa.ListArray.from_arrays(array_of(starts), array_of(codes)), lengths

    def _fix(self, text: str) -> tuple[int, None]:
        return self._fixed.setdefault(text, len(self._fixed)), None

    def _place(self, table: pa.Array, after: str) -> int:
        if (id(table), after) not in self._places:
            self._places[id(table), after] = table, self._entries
            self._tables.append(pc.binary_join_element_wise(table, *strings([after, ""])) if after else table)
            self._entries += len(table)
        return self._places[id(table), after][1]


def placeholders(template: str) -> frozenset[str]:
    return frozenset(_split(template)[1::2])


def _pieces(template: str, field: Callable[[str], Text]) -> list[Any]:
    """Fixed texts and choices in turn, starting and ending with a text."""
    first, *rest = _split(template)
    pieces: list[Any] = [first]
    for name, literal in zip(rest[::2], rest[1::2], strict=True):
        value = field(name)
        if isinstance(value, str):
            head, *tail = _pieces(value, field)
            pieces[-1] += head
            pieces += tail
            pieces[-1] += literal
        else:
            pieces += (value, literal)
    return pieces


@lru_cache(4096)
def _split(template: str) -> list[str]:
    return _PLACEHOLDER.split(template)


@lru_cache(256)
def table_of(texts: tuple[str, ...]) -> pa.Array:
    return strings(texts)


def choose(texts: Sequence[str], index: Column) -> Choice:
    return Choice(table_of(tuple(texts)), index.astype(np.int32))


def each(texts: pa.Array) -> Choice:
    return Choice(texts, np.arange(len(texts), dtype=np.int32))


def digits(numbers: Column, places: int = 0) -> Choice:
    """With `places`, the numbers count the last of them: 1205 with 3 places is 1.205."""
    low, high = (int(numbers.min()), int(numbers.max())) if len(numbers) else (0, 0)
    if high - low >= len(numbers):
        return each(_written(numbers, places))
    return Choice(_written(np.arange(low, high + 1), places), (numbers - low).astype(np.int32))


def _written(numbers: Column, places: int) -> pa.Array:
    whole = array_of(numbers).cast(pa.string())
    return (
        pc.binary_replace_slice(pc.ascii_lpad(whole, places + 1, "0"), -places, -places, ".")
        if places
        else whole
    )
