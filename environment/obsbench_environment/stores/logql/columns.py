"""Columns of label values and of lines, with the few operations that evaluation needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.arrays import numbers_of, offsets_of, strings, take, to_mask

type Ints = NDArray[np.integer[Any]]
type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]

NO_STRINGS = pa.nulls(0, pa.string())


@dataclass(frozen=True, slots=True)
class Column:
    """Row i is `values[codes[i]]`, or lacks the label where its code is -1. Values may repeat."""

    codes: Ints
    values: pa.Array

    @classmethod
    def absent(cls, size: int) -> "Column":
        return cls(np.full(size, -1, np.int32), NO_STRINGS)

    @classmethod
    def constant(cls, text: str, where: Mask) -> "Column":
        return cls(where.astype(np.int32) - 1, strings([text]))

    @classmethod
    def of(cls, array: pa.Array) -> "Column":
        """From plain or dictionary-encoded strings with nulls."""
        if pa.types.is_dictionary(array.type):
            codes, values = numbers_of(array.indices.cast(pa.int32()), np.int32), array.dictionary
        else:
            codes, values = np.arange(len(array), dtype=np.int32), array
        column = cls(codes, values.cast(pa.string()))
        return column.only(to_mask(array.is_valid())) if array.null_count else column

    @classmethod
    def concat(cls, parts: Sequence["Column"]) -> "Column":
        parts = [part.compact() for part in parts]
        shifts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = [np.where(p.present, p.codes + shift, -1) for p, shift in zip(parts, shifts, strict=False)]
        return cls(np.concatenate(codes), pa.concat_arrays([part.values for part in parts]))

    @property
    def present(self) -> Mask:
        return self.codes >= 0

    @property
    def filled(self) -> Mask:
        """Present and not empty."""
        column = self.compact()
        return column.spread(np.diff(offsets_of(column.values)) > 0, False)

    def at(self, rows: Ints | Mask) -> "Column":
        return Column(self.codes[rows], self.values)

    def only(self, where: Mask) -> "Column":
        return Column(np.where(where, self.codes, -1), self.values)

    def placed(self, rows: Ints, size: int) -> "Column":
        """At these rows of a longer column."""
        codes = np.full(size, -1, np.int32)
        codes[rows] = self.codes
        return Column(codes, self.values)

    def otherwise(self, fallback: "Column") -> "Column":
        present = self.present
        if present.all() or not fallback.present.any():
            return self
        if not present.any():
            return fallback
        first, second = self.compact(), fallback.only(~present).compact()
        codes = np.where(second.present, second.codes + len(first.values), first.codes)
        return Column(codes, pa.concat_arrays([first.values, second.values]))

    def compact(self) -> "Column":
        """With no more values than rows, so that work on the values is bounded by the rows."""
        if len(self.values) <= len(self.codes) and not self.values.null_count:
            return self
        used, codes = np.unique(self.codes, return_inverse=True)
        absent = int(len(used) > 0 and used[0] < 0)
        return Column(codes - absent, take(self.values, used[absent:]))

    def distinct(self) -> "Column":
        """With each value once, so that equal codes mean equal text."""
        column = self.compact()
        encoded = pc.dictionary_encode(column.values)
        return Column(column.spread(numbers_of(encoded.indices, np.int32), -1), encoded.dictionary)

    def spread(self, per_value: NDArray[Any], if_absent: object) -> NDArray[Any]:
        """From one result a value to one a row."""
        per_row: NDArray[Any] = np.append(per_value, np.array([if_absent], per_value.dtype)).take(self.codes)
        return per_row

    def test(self, predicate: Callable[[pa.Array], Mask]) -> Mask:
        """An absent label is tested as the empty string."""
        column = self.compact()
        return predicate(pa.concat_arrays([column.values, _EMPTY_STRING])).take(column.codes)

    def equals(self, text: str) -> Mask:
        if not text:
            return ~self.filled
        return self.test(lambda values: to_mask(pc.equal(values, strings([text])[0])))

    def to_list(self) -> list[str | None]:
        column = self if len(self.values) < 4 * len(self.codes) + 64 else self.compact()
        values = [*column.values.to_pylist(), None]
        return [values[code] for code in column.codes.tolist()]

    def size_in_bytes(self) -> int:
        offsets = offsets_of(self.values)
        codes = self.codes[self.present]
        return int((offsets[codes + 1] - offsets[codes]).sum(dtype=np.int64))


_EMPTY_STRING = strings([""])


def group_rows(size: int, columns: Iterable[Column]) -> tuple[Ints, Ints]:
    """Numbers the distinct combinations of values. Gives each row's number, and a row for each number."""
    keys: Ints = np.zeros(size, np.int64)
    span = 1
    for column in columns:
        distinct = column.distinct()
        if span * (len(distinct.values) + 1) >= 2**62:
            keys, span = renumber(keys, span)
        keys = keys * (len(distinct.values) + 1) + (distinct.codes + 1)
        span *= len(distinct.values) + 1
    groups, count = renumber(keys, span)
    examples = np.zeros(count, np.int64)
    examples[groups] = np.arange(size)
    return groups, examples


def group_masks(masks: Sequence[Mask]) -> Iterator[Ints]:
    """The rows of each distinct combination of truth values."""
    varying = [Column.constant("", mask) for mask in masks if mask.any() and not mask.all()]
    groups, examples = group_rows(len(masks[0]), varying)
    return (np.flatnonzero(groups == group) for group in range(len(examples)))


def renumber(keys: Ints, span: int) -> tuple[Ints, int]:
    """Closes the gaps between keys, which lie below `span`. Also gives how many are distinct."""
    if span > 4 * len(keys) + 1024:
        distinct, numbers = np.unique(keys, return_inverse=True)
        return numbers, len(distinct)
    used = np.zeros(span, bool)
    used[keys] = True
    return (np.cumsum(used) - 1).take(keys), int(used.sum())
