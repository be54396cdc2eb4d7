"""Parses many structured lines by parsing few.

A program's lines come in a handful of shapes: the same keys and punctuation, with other values. One
line is scanned in Python, which gives its fields and its holes, the stretches that could be different
without changing how it parses. RE2 then finds the lines of that shape. A hole never holds the
format's delimiter, so in all of them each field lies a fixed distance from the n-th delimiter.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import strings, take, to_mask
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql.columns import Column, Ints, Mask
from obsbench_environment.stores.logql.text import Text

# Finding a shape's lines costs about as much as scanning this many.
_LINES_WORTH_A_SHAPE = 16
_MISSES_ALLOWED = 6
_LONGEST_SHAPE = 8192
_LINE_START, _LINE_END, _NEXT_SPACE = -1, -2, -3
# A distance that gives a negative position, which stands for an absent field.
_FAR_BEFORE = -(2**40)


class Span(NamedTuple):
    start: int
    end: int
    quoted: bool = False


@dataclass(slots=True)
class Scan:
    """`holes` are (start, end, regex) in order. `error` is None for a good line."""

    fields: dict[str, Span] = field(default_factory=dict)
    holes: list[tuple[int, int, str]] = field(default_factory=list)
    error: str | None = None
    repeatable: bool = True
    # Whether a value without quotes always runs to the next white space.
    spaced: bool = False
    paths: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Format:
    """`foreign` picks lines that have no fields, given the text and each line's count of delimiters."""

    delimiter: bytes
    scan: Callable[[bytes], Scan]
    foreign: Callable[[Text, Ints], Mask]
    foreign_error: str | None = None


class _Anchor(NamedTuple):
    """A distance from a line's n-th delimiter, its start, its end, or the space that ends a value."""

    mark: int
    distance: int


_Shape = dict[str, tuple[_Anchor, _Anchor, bool]]


class Fields:
    """The fields and errors of some lines."""

    def __init__(self, lines: pa.Array, form: Format, deadline: Deadline) -> None:
        self._text = Text(lines)
        self._form = form
        self._deadline = deadline
        self._marks = self._text.occurrences(form.delimiter)
        self._first_mark = np.searchsorted(self._marks, self._text.bounds)
        self._shapes: list[_Shape] = []
        self._shape_of = np.full(len(lines), -1, np.int32)
        self._loose: defaultdict[str, list[tuple[int, int, int, bool]]] = defaultdict(list)
        self._names: dict[str, Span] = {}
        self._reasons: dict[str, int] = {}
        self._reason_of = np.full(len(lines), -1, np.int32)

        counts = np.diff(self._first_mark)
        foreign = form.foreign(self._text, counts)
        self._fail(foreign, form.foreign_error)
        for count in np.unique(counts[~foreign]):
            self._sort_into_shapes(np.flatnonzero((counts == count) & ~foreign))

    @property
    def names(self) -> list[str]:
        """In the order of the line that first had them."""
        return list(self._names)

    @property
    def errors(self) -> Column:
        return Column(self._reason_of, strings(list(self._reasons)))

    def column(self, name: str, rows: Ints) -> Column:
        """`rows` ascend."""
        nowhere = _Anchor(_LINE_START, _FAR_BEFORE)
        places = [shape.get(name, (nowhere, nowhere, False)) for shape in [*self._shapes, _Shape()]]
        table = np.array([(*start, *end, quoted) for start, end, quoted in places]).T
        start_mark, start_distance, end_mark, end_distance, quoted = table.take(
            self._shape_of.take(rows), axis=1
        )
        starts, ends = (
            self._locate(start_mark, rows) + start_distance,
            self._locate(end_mark, rows) + end_distance,
        )
        if _NEXT_SPACE in table[2]:
            open_ended = np.flatnonzero(end_mark == _NEXT_SPACE)
            ends[open_ended] = self._text.word_ends(rows[open_ended], starts[open_ended])
        if name in self._loose and len(rows):
            loose = np.array(self._loose[name])
            spots: Ints = np.searchsorted(rows, loose[:, 0])
            spots = np.minimum(spots, len(rows) - 1)
            wanted = rows[spots] == loose[:, 0]
            spots, loose = spots[wanted], loose[wanted]
            base = self._text.starts[loose[:, 0]]
            starts[spots], ends[spots], quoted[spots] = base + loose[:, 1], base + loose[:, 2], loose[:, 3]
        return _unescaped(self._text.cut(starts, ends), quoted > 0)

    def _locate(self, marks: Ints, rows: Ints) -> Ints:
        edges: Ints = self._text.bounds.take(rows + (marks == _LINE_END))
        if not len(self._marks):
            return edges
        delimiters: Ints = self._marks.take(self._first_mark.take(rows) + marks, mode="clip")
        return np.where(marks < 0, edges, delimiters)

    def _sort_into_shapes(self, rows: Ints) -> None:
        misses = 0
        while len(rows):
            self._deadline.check()
            row, line = int(rows[0]), self._text.line(rows[0])
            scan = self._form.scan(line)
            self._names |= scan.fields
            worthwhile = len(rows) >= _LINES_WORTH_A_SHAPE and misses < _MISSES_ALLOWED
            if not (worthwhile and (found := _generalize(line, scan, self._form.delimiter))):
                for name, span in scan.fields.items():
                    self._loose[name].append((row, *span))
                self._fail(row, scan.error)
                rows = rows[1:]
                continue
            regex, shape = found
            candidates = (
                self._text.lines if len(rows) == len(self._shape_of) else take(self._text.lines, rows)
            )
            alike = to_mask(pc.match_substring_regex(candidates.view(pa.binary()), regex))
            alike[0] = True
            self._shape_of[rows[alike]] = len(self._shapes)
            self._shapes.append(shape)
            misses += 1 if alike.sum() < _LINES_WORTH_A_SHAPE + len(rows) // 100 else -1
            rows = rows[~alike]

    def _fail(self, rows: int | Mask, reason: str | None) -> None:
        if reason is not None:
            self._reason_of[rows] = self._reasons.setdefault(reason, len(self._reasons))


def _generalize(line: bytes, scan: Scan, delimiter: bytes) -> tuple[str, _Shape] | None:
    """A regex for the lines that parse as this one does, and where their fields lie."""
    if scan.error is not None or not scan.repeatable or len(line) > _LONGEST_SHAPE:
        return None
    fixed_starts = [0, *(end for _, end, _ in scan.holes)]
    fixed_ends = [*(start for start, _, _ in scan.holes), len(line)]

    def anchor(position: int) -> _Anchor | None:
        stretch = bisect_right(fixed_starts, position) - 1
        if stretch == 0:
            return _Anchor(_LINE_START, position)
        if stretch == len(scan.holes):
            return _Anchor(_LINE_END, position - len(line))
        mark = line.find(delimiter, fixed_starts[stretch], fixed_ends[stretch])
        return _Anchor(line.count(delimiter, 0, mark), position - mark) if mark >= 0 else None

    shape: _Shape = {}
    for name, span in scan.fields.items():
        # An empty hole has two sides, and a value that is one starts on its left.
        start = anchor(span.start - span.quoted)
        end = anchor(span.end) or (_Anchor(_NEXT_SPACE, 0) if scan.spaced and not span.quoted else None)
        if start is None or end is None:
            return None
        shape[name] = start._replace(distance=start.distance + span.quoted), end, span.quoted
    holes = [*(regex for _, _, regex in scan.holes), "$"]
    pieces = zip(fixed_starts, fixed_ends, holes, strict=True)
    return "^" + "".join("".join(map(_LITERAL.__getitem__, line[a:b])) + hole for a, b, hole in pieces), shape


_LITERAL = [chr(byte) if bytes([byte]).isalnum() else f"\\x{byte:02x}" for byte in range(256)]
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.?))", re.DOTALL)
_ESCAPED = dict(zip('"\\/bfnrt', '"\\/\b\f\n\r\t', strict=True))


def unescape(text: str) -> str | None:
    """The content of a JSON string, or None if it has a bad escape. As in Loki, U+FFFD becomes a space."""
    try:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)) if match[1] else _ESCAPED[match[2]], text)
    except KeyError:
        return None
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\ufffd", " ")


def _unescaped(column: Column, quoted: Mask) -> Column:
    data = bytes(column.values.buffers()[2] or b"")
    if b"\\" not in data and "\ufffd".encode() not in data:
        return column
    special = column.test(lambda values: to_mask(pc.match_substring_regex(values, r"[\\\x{fffd}]")))
    raw = column.at(special & quoted).distinct()
    codes = np.full(len(quoted), -1)
    codes[special & quoted] = raw.codes
    return Column(codes, strings([unescape(text) or "" for text in raw.values.to_pylist()])).otherwise(column)


@lru_cache(maxsize=4096)
def label_name(key: str, leading: bool = True) -> str:
    """A key as a label name, or as a later part of one."""
    name = re.sub(r"[^a-zA-Z0-9_]", "_", key.strip())
    return f"_{name}" if leading and name[:1].isdigit() else name
