"""An instant vector at every step of a query. A scalar is a plain array with one value a step."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import orjson
from numpy.typing import NDArray

from obsbench_environment.telemetry.columns import Labels

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Rows = NDArray[np.intp]

NAME = "__name__"
MAX_CELLS = 50_000_000
SAME_LABELS = "vector cannot contain metrics with the same labelset"


class EvaluationError(Exception):
    """A query that parses but has no answer. Each store gives it its own status."""


class TooLarge(EvaluationError):
    def __init__(self) -> None:
        super().__init__("query processing would load too many samples into memory in query execution")


def check_size(series: int, steps: int) -> None:
    if series * steps > MAX_CELLS:
        raise TooLarge


@dataclass(frozen=True, slots=True, eq=False)
class Grid:
    """Row i is the series `labels[i]`, and each column is a step. An instant query has one column.

    `values` holds anything where `present` is false. Labels have no empty values. Grids share their
    labels and arrays, so nothing changes them in place.
    """

    labels: Sequence[Labels]
    values: Floats
    present: Mask

    @classmethod
    def empty(cls, steps: int) -> "Grid":
        return cls([], np.empty((0, steps)), np.empty((0, steps), bool))

    @classmethod
    def of_scalar(cls, scalar: Floats) -> "Grid":
        return cls([{}], scalar[None, :], np.ones((1, len(scalar)), bool))

    @classmethod
    def absent(cls, labels: Labels, found: "Grid") -> "Grid":
        """One series that is 1 at the steps where `found` is empty."""
        return cls([labels], np.ones((1, found.steps)), ~found.present.any(axis=0)[None, :])

    @property
    def steps(self) -> int:
        return int(self.values.shape[1])

    def take(self, rows: Rows) -> "Grid":
        return Grid([self.labels[row] for row in rows.tolist()], self.values[rows], self.present[rows])

    def with_values(self, values: Floats) -> "Grid":
        return Grid(self.labels, values, self.present)

    def where(self, keep: Mask) -> "Grid":
        return Grid(self.labels, self.values, self.present & keep).compact()

    def compact(self) -> "Grid":
        """Without the series that are present at no step."""
        if self.present.all():
            return self
        alive = self.present.any(axis=1)
        return self if alive.all() else self.take(alive.nonzero()[0])

    def filled(self, filler: float) -> Floats:
        return self.values if self.present.all() else np.where(self.present, self.values, filler)

    def relabel(self, labels: Sequence[Labels], clash: str = SAME_LABELS) -> "Grid":
        """Rows that end up with equal labels become one series, unless they meet at a step."""
        group, firsts = number(frozenset(each.items()) for each in labels)
        if len(firsts) == len(labels):
            return Grid(labels, self.values, self.present)
        values, counts = self.overlay(group, len(firsts))
        if (counts > 1).any():
            raise EvaluationError(clash)
        return Grid([labels[row] for row in firsts], values, counts > 0)

    def overlay(self, group: Rows, groups: int) -> tuple[Floats, NDArray[np.int32]]:
        """For each group and step: the value of a member that is present, and how many are."""
        values = np.empty((groups, self.steps))
        counts = np.empty((groups, self.steps), np.int32)
        for ids, members in batches(group):
            present = self.present[members]
            counts[ids] = present.sum(axis=1, dtype=np.int32)
            chosen = present.argmax(axis=1, keepdims=True)
            values[ids] = np.take_along_axis(self.values[members], chosen, axis=1)[:, 0]
        return values, counts

    def drop_name(self) -> "Grid":
        names = {labels.get(NAME) for labels in self.labels}
        if names <= {None}:
            return self
        nameless = omit_from_each(self.labels, (NAME,))
        # Series of one metric differ in some other label, so they cannot clash.
        return Grid(nameless, self.values, self.present) if len(names) == 1 else self.relabel(nameless)


@dataclass(frozen=True, slots=True)
class Grouping:
    """`by (names)` or `on (names)`; with `without`, `without (names)` or `ignoring (names)`."""

    names: tuple[str, ...] = ()
    without: bool = False

    def keys(self, series: Sequence[Labels]) -> Iterable[Hashable]:
        if self.without:
            return [frozenset(labels.items()) for labels in omit_from_each(series, (*self.names, NAME))]
        if not self.names:
            return [()] * len(series)
        if len(self.names) == 1:
            return [labels.get(self.names[0]) for labels in series]
        return zip(*([labels.get(name) for labels in series] for name in self.names), strict=True)

    def project(self, labels: Labels) -> dict[str, str]:
        if self.without:
            return omit(labels, (*self.names, NAME))
        return {name: labels[name] for name in self.names if name in labels}

    def split(self, series: Sequence[Labels]) -> tuple[Rows, list[Labels]]:
        """Each series' group, and each group's labels."""
        group, firsts = number(self.keys(series))
        return group, [self.project(series[row]) for row in firsts]


def omit(labels: Labels, names: Iterable[str]) -> dict[str, str]:
    kept = dict(labels)
    for name in names:
        kept.pop(name, None)
    return kept


def omit_from_each(series: Iterable[Labels], names: Iterable[str]) -> list[dict[str, str]]:
    copies = list(map(dict, series))
    for name in names:
        for labels in copies:
            labels.pop(name, None)
    return copies


def describe(labels: Labels) -> str:
    pairs = (f"{name}={orjson.dumps(value).decode()}" for name, value in sorted(labels.items()))
    return "{" + ", ".join(pairs) + "}"


def number(keys: Iterable[Hashable]) -> tuple[Rows, list[int]]:
    """Numbers the distinct keys as they appear. Gives each row's number and each number's first row."""
    seen: dict[Hashable, int] = {}
    first_rows = np.fromiter(map(seen.setdefault, keys, count()), np.intp)
    if len(seen) == len(first_rows):
        return first_rows, list(seen.values())
    return np.fromiter(seen.values(), np.intp).searchsorted(first_rows), list(seen.values())


def batches(group: Rows, order: Rows | None = None) -> Iterator[tuple[Rows, Rows]]:
    """The groups of each size in turn: their numbers, and their rows as a (groups, size) array.

    `values[rows]` is then a regular block that one numpy call reduces. `order` sorts rows by group.
    """
    order = group.argsort(kind="stable") if order is None else order
    sizes = np.bincount(group)
    distinct = set(sizes.tolist())
    if len(distinct) == 1:
        yield np.arange(len(sizes)), order.reshape(len(sizes), -1)
        return
    starts = sizes.cumsum() - sizes
    for size in distinct - {0}:
        ids = (sizes == size).nonzero()[0]
        yield ids, order[starts[ids, None] + np.arange(size)]
