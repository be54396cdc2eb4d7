"""Columns of values whose type may differ from row to row.

Arrow's own conversions import pandas, which takes longer than many queries. Only arrays use them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.arrays import array_of, numbers_of, strings, to_mask
from obsbench_environment.stores.traceql.syntax.nodes import NIL, NUMERIC, Static
from obsbench_environment.telemetry.snapshot.traces import any_value

type Rows = NDArray[np.intp]
type Mask = NDArray[np.bool_]

_TYPES = {pa.int64(): "int", pa.float64(): "float"}


@dataclass(slots=True)
class Part:
    """The rows of one type: all of them when `valid` is None.

    For a string or an array, `data` indexes `words`, which has no repeats.
    """

    type: str
    data: NDArray[Any]
    valid: Mask | None = None
    words: Any = None

    def take(self, rows: NDArray[Any]) -> "Part":
        valid = None if self.valid is None else self.valid.take(rows)
        return Part(self.type, self.data.take(rows), valid, self.words)

    def decoded(self) -> Any:
        return self.words.take(array_of(self.data))

    def where(self, mask: Mask | None) -> "Part":
        return Part(self.type, self.data, both(self.valid, mask), self.words)


# No row is valid in two parts. A row that is valid in none is nil.
type Values = Sequence[Part]


def both(one: Mask | None, other: Mask | None) -> Mask | None:
    return other if one is None else one if other is None else one & other


def take(values: Values, rows: NDArray[Any]) -> Values:
    return [part.take(rows) for part in values]


def where(values: Values, mask: Mask) -> Values:
    return [part.where(mask) for part in values]


def present(values: Values, size: int) -> Mask:
    mask = np.zeros(size, np.bool_)
    for part in values:
        mask |= True if part.valid is None else part.valid
    return mask


def known(values: Values) -> Values:
    return [part for part in values if part.type != "nil"]


def first_of(choices: Iterable[Values], size: int) -> Values:
    """Each row's value in the first choice that has one."""
    found: Values = []
    for values in filter(None, choices):
        found = [*found, *where(values, ~present(found, size))] if found else values
    return found


def stacked(columns: Sequence[Values], sizes: Sequence[int]) -> Values:
    """The rows of one column after those of another."""
    owner = np.repeat(np.arange(len(sizes)), sizes)
    rows = np.concatenate([np.arange(size) for size in sizes])
    return [
        part.take(np.minimum(rows, size - 1)).where(owner == place)
        for place, (values, size) in enumerate(zip(columns, sizes, strict=True))
        for part in (values if size else ())
    ]


def unified(values: Values) -> Values:
    """One part a type, so that equal values are equal data."""
    parts: dict[str, Part] = {}
    for part in values:
        earlier = parts.setdefault(kind := part.type if part.type != "array" else str(id(part)), part)
        if earlier is part or part.valid is None or earlier.valid is None:
            continue
        old, new, words = earlier.data, part.data, None
        if kind == "string":
            coded = pa.concat_arrays([earlier.words, part.words.cast(earlier.words.type)]).dictionary_encode()
            codes, words = numbers_of(coded.indices, np.int32), coded.dictionary
            old, new = codes.take(old), codes[len(earlier.words) :].take(new)
        parts[kind] = Part(kind, np.where(part.valid, new, old), part.valid | earlier.valid, words)
    return list(parts.values())


def constant(static: Static, size: int) -> Values:
    if static.type == "string":
        return [Part("string", np.zeros(size, np.intp), None, strings([static.value]))]
    return [] if static.type == "nil" else [Part(static.type, np.full(size, static.value))]


def from_arrow(column: pa.Array) -> Values:
    if column.null_count == len(column):
        return []
    if pa.types.is_list(column.type):
        return _from_lists(column)
    valid = to_mask(column.is_valid()) if column.null_count else None
    if column.type == pa.bool_():
        return [Part("bool", to_mask(column), valid)]
    if kind := _TYPES.get(column.type):
        return [Part(kind, numbers_of(column, np.int64 if kind == "int" else np.float64), valid)]
    coded = column.dictionary_encode()
    distinct = coded.dictionary.dictionary_encode()
    codes = numbers_of(coded.indices.cast(pa.int32()), np.int32)
    return [
        Part(
            "string",
            numbers_of(distinct.indices, np.int32).take(codes, mode="clip"),
            valid,
            distinct.dictionary,
        )
    ]


def _from_lists(column: pa.Array) -> Values:
    """As in Tempo, an array of one is that one value, and an empty one is nil."""
    lists = column.to_pylist()
    singles = pa.array([own[0] if own and len(own) == 1 else None for own in lists], column.type.value_type)
    distinct: dict[tuple[Any, ...], int] = {}
    codes = np.array([distinct.setdefault(tuple(own or ()), len(distinct)) for own in lists])
    longer = pc.list_value_length(column).fill_null(0).to_numpy() > 1
    return [*from_arrow(singles), Part("array", codes, longer, pa.array(list(distinct), column.type))]


def statics(values: Values, size: int) -> list[Static]:
    result = [NIL] * size
    for part in values:
        rows = np.arange(size) if part.valid is None else np.flatnonzero(part.valid)
        data = part.data.take(rows)
        items = data.tolist() if part.words is None else part.words.take(array_of(data)).to_pylist()
        for row, item in zip(rows.tolist(), items, strict=True):
            result[row] = Static(part.type, tuple(item) if part.type == "array" else item)
    return result


def as_json(static: Static) -> dict[str, Any]:
    return any_value(static.text if static.type in ("duration", "status", "kind", "nil") else static.value)


def as_floats(values: Values, size: int, types: frozenset[str] = NUMERIC) -> NDArray[np.float64]:
    """NaN where a row has no number."""
    numbers = np.full(size, np.nan)
    for part in values:
        if part.type in types:
            np.copyto(numbers, part.data, where=True if part.valid is None else part.valid)
    return numbers


def distinct(keys: NDArray[Any]) -> tuple[Rows, Rows]:
    """Numbers the distinct keys in order: each row's number, and one row for each number."""
    if len(keys) and keys.dtype.kind != "f":
        low = int(keys.min())
        if (width := int(keys.max()) - low + 1) <= 4 * len(keys) + 1024:
            keys = np.subtract(keys, low, dtype=np.intp)
            example = np.full(width, -1)
            example[keys] = np.arange(len(keys))
            used = example >= 0
            return (np.cumsum(used) - 1).take(keys), example[used]
    _, examples, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return numbers, examples


def group(columns: Sequence[Values], size: int) -> tuple[Rows, Rows]:
    """As `distinct`, for the combinations of several columns. Nil is a value like any other."""
    groups, examples = np.zeros(size, np.intp), np.zeros(min(size, 1), np.intp)
    for position, part in enumerate(part for values in columns for part in unified(values)):
        data = part.data if part.valid is None else np.where(part.valid, part.data, part.data[:1])
        codes, own = distinct(data)
        if position == 0 and part.valid is None:
            groups, examples = codes, own
        else:
            codes = codes + 1 if part.valid is None else (codes + 1) * part.valid
            groups, examples = distinct(groups * (len(own) + 1) + codes)
    return groups, examples
