"""One of Tempo's passes over storage: the values that it takes from each span, and the spans that it keeps.

A row in a part of the type "nil" has the key, but no value that was taken. It hides any later value.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np
import pyarrow as pa

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.layout import OWN_COLUMNS
from obsbench_environment.stores.traceql.plan import ID_DIGITS, START_TIME, Condition
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import (
    Mask,
    Part,
    Rows,
    Values,
    constant,
    first_of,
    from_arrow,
    known,
    present,
    stacked,
    take,
    where,
)

# What a null in a column reads as. `= nil` is a comparison with this text.
NULL = n.Static("string", "nil")
_EMPTY = n.Static("string", "")
_ZERO = n.Static("int", 0)
_ZEROS = {"string": _EMPTY, "bool": n.FALSE}
_WITHOUT_ITEMS = {
    "event:name": _EMPTY,
    "event:timeSinceStart": n.Static("duration", 0),
    "link:traceID": _EMPTY,
    "link:spanID": n.Static("string", "0" * 16),
}
_LISTED_TYPES = {"string", "int", "float", "bool", "nil"}


class Fetch:
    def __init__(
        self, index: Index, conditions: Iterable[Condition], needs_all: bool, deadline: Deadline
    ) -> None:
        self._index = index
        self._needs_all = needs_all
        self._deadline = deadline
        self.attributes: dict[n.Attribute, None] = {}
        self._of_column: defaultdict[n.Attribute, set[Condition]] = defaultdict(set)
        self._keys: set[n.Attribute] = set()
        self._missing_keys: set[n.Attribute] = set()
        # A value in a scope's list is taken if it meets the condition on any of the keys.
        self._of_list: defaultdict[str, set[Condition]] = defaultdict(set)
        self._items: dict[n.Attribute, Values] = {}
        for condition in conditions:
            for attribute in condition.attribute.scoped:
                self._add(Condition(attribute, condition.op, condition.static))
        self._takes_every_span = self.attributes.pop(START_TIME, True) is None

    def _add(self, condition: Condition) -> None:
        attribute, kind = condition.attribute, condition.static.type
        self.attributes[attribute] = None
        if attribute.is_intrinsic or (attribute in OWN_COLUMNS and kind in ("nil", OWN_COLUMNS[attribute])):
            self._of_column[attribute].add(condition)
        elif condition.op == "= nil":
            self._missing_keys.add(attribute)
        else:
            self._keys.add(attribute)
            if kind in _LISTED_TYPES:
                self._of_list[attribute.scope].add(condition)

    def kept(self, rows: Rows, in_tree: bool) -> Rows:
        """`in_tree` says that each span's place in its trace is read too, which counts as a value."""
        if self._needs_all:
            for attribute in self.attributes:
                values = self.read(attribute, rows)
                rows = rows[present(known(values) if attribute.scope == "span" else values, len(rows))]
            return rows
        if self._takes_every_span or not (self.attributes or in_tree):
            return rows
        if any(own.is_of_trace for own in self.attributes):
            return rows
        held = self._index.tree.left.take(rows) > 0 if in_tree else np.zeros(len(rows), np.bool_)
        for attribute in self.attributes:
            rest = np.flatnonzero(~held)
            held[rest] = present(known(self.read(attribute, rows.take(rest), last=True)), len(rest))
        return rows[held]

    def takes_all_that_meet(self, condition: Condition) -> bool:
        """Whether the condition holds for the same spans in storage as among the values taken."""
        attribute, op, static = condition.attribute, condition.op, condition.static
        if attribute.level != "span" or attribute in self._missing_keys or len(self._readers(attribute)) > 1:
            return False
        if attribute.is_intrinsic:
            return attribute.name not in ID_DIGITS and self._has(condition, self._of_column[attribute])
        if any(part.type != static.type for part in self._index.column(attribute)):
            return False
        if attribute in OWN_COLUMNS:
            return self._has(condition, self._of_column[attribute]) and not (
                self._takes_null(attribute) and _holds(NULL, op, static)
            )
        return self._has(condition, self._of_list[attribute.scope])

    @staticmethod
    def _has(condition: Condition, conditions: set[Condition]) -> bool:
        return condition in conditions or Condition(condition.attribute) in conditions

    def read(self, attribute: n.Attribute, rows: Rows, last: bool = False) -> Values:
        """Each span's value. Of its events or links, that of the first, or the last, that gives one."""
        if attribute not in self.attributes:
            return []
        if attribute.level == "span":
            return self._read(attribute, rows)
        owners, values = self._index.owners(attribute.level), self._of_items(attribute)
        found: Values = []
        if len(items := np.flatnonzero(present(known(values) if last else values, len(owners)))):
            at = np.searchsorted(owners.take(items), rows, "right" if last else "left") - last
            chosen = items.take(at, mode="clip")
            found = where(take(values, chosen), owners.take(chosen) == rows)
        if attribute.is_intrinsic and all(map(self._takes_null, self._peers(attribute))):
            has_none = np.isin(rows, owners, invert=True, kind="table")
            return [*found, *where(constant(_WITHOUT_ITEMS[attribute.name], len(rows)), has_none)]
        return found

    def read_each(self, attribute: n.Attribute, rows: Rows) -> tuple[Values, Rows]:
        """A value for each event or link that gives one, and its span's place among the rows."""
        if attribute.level == "span" or attribute not in self.attributes:
            return self.read(attribute, rows), np.arange(len(rows))
        owners = self._index.owners(attribute.level)
        items, bare = (
            np.flatnonzero(np.isin(owners, rows)),
            np.flatnonzero(np.isin(rows, owners, invert=True)),
        )
        columns = [take(self._of_items(attribute), items), self.read(attribute, rows.take(bare))]
        places = np.concatenate([np.searchsorted(rows, owners.take(items)), bare])
        return stacked(columns, [len(items), len(bare)]), places

    def _peers(self, attribute: n.Attribute) -> list[n.Attribute]:
        """Conditions that must all hold must hold for the same event or link."""
        return (
            [own for own in self.attributes if own.level == attribute.level]
            if self._needs_all
            else [attribute]
        )

    def _of_items(self, attribute: n.Attribute) -> Values:
        if attribute not in self._items:
            items = np.arange(len(self._index.owners(attribute.level)))
            read = {own: self._read(own, items) for own in self._peers(attribute)}
            held = np.logical_and.reduce([present(values, len(items)) for values in read.values()])
            self._items |= {own: where(values, held) for own, values in read.items()}
        return self._items[attribute]

    def _read(self, attribute: n.Attribute, rows: Rows) -> Values:
        self._deadline.check()
        stored, size = take(self._index.column(attribute), rows), len(rows)
        if attribute.is_intrinsic:
            return self._from_column(attribute, stored, size)
        own = [part for part in stored if part.type == OWN_COLUMNS.get(attribute)]
        listed = [part for part in stored if part.type != OWN_COLUMNS.get(attribute)]
        found: list[Values] = []
        if attribute in self._keys and self._of_list[attribute.scope]:
            found.append(self._from_list(listed, self._of_list[attribute.scope], size))
        if attribute in self._missing_keys:
            # Tempo looks through the keys that are there, so it never comes to an empty list.
            lacking = self._index.has_list(attribute.scope).take(rows) & ~present(listed, size)
            found.append(where(constant(NULL, size), lacking))
        if self._of_column[attribute]:
            taken = self._from_column(attribute, own, size)
            if self._takes_null(attribute) and not (has_value := present(own, size)).all():
                taken = [*taken, *where(constant(NULL, size), ~has_value)]
            found.append(taken)
        return first_of(found, size)

    def _readers(self, attribute: n.Attribute) -> list[set[Condition]]:
        """A value must meet a condition of each. Only the conditions on a span's column share a reader."""
        conditions = self._of_column[attribute]
        if self._needs_all and not attribute.is_of_span:
            return [{own} for own in conditions] or [conditions]
        return [conditions]

    def _from_column(self, attribute: n.Attribute, values: Values, size: int) -> Values:
        for conditions in self._readers(attribute):
            values = self._meeting(values, conditions, size)
        return values

    def _from_list(self, values: Values, conditions: set[Condition], size: int) -> Values:
        taken: list[Part] = []
        for part in values:
            if part.type == "array":
                taken += where(
                    take(self._meeting_items(part.words, conditions), part.data), present([part], size)
                )
            else:
                taken += self._meeting([part], _for_type(conditions, part.type), size)
        types = {own.static.type for own in conditions}
        if "nil" in types or (self._needs_all and len(types) == 1):
            return taken
        return [*taken, Part("nil", np.zeros(size, np.int8), present(values, size) & ~present(taken, size))]

    def _meeting_items(self, arrays: pa.Array, conditions: set[Condition]) -> Values:
        items = arrays.flatten()
        values = from_arrow(items)
        meeting = self._meeting(values, _for_type(conditions, values[0].type), len(items)) if values else []
        marks = iter(present(meeting, len(items)).tolist())
        return from_arrow(pa.array([list(compress(own, marks)) for own in arrays.to_pylist()], arrays.type))

    def _meeting(self, values: Values, conditions: Iterable[Condition], size: int) -> Values:
        held: Mask = np.zeros(size, np.bool_)
        for condition in conditions:
            self._deadline.check()
            if condition.op in ("", "!= nil"):
                return values
            held |= operators.matches(values, condition.op, condition.static, size)
        return where(values, held)

    def _takes_null(self, attribute: n.Attribute) -> bool:
        return all(meets_null(self._index, attribute, own) for own in self._readers(attribute))


def meets_null(index: Index, attribute: n.Attribute, conditions: Collection[Condition]) -> bool:
    """A comparison sees a null as zero or as empty text. It skips a column in which no value meets it."""
    if any(own.op in ("", "= nil") for own in conditions):
        return True
    if not any(map(meets_zero, conditions)):
        return False
    if any(own.op == "!= nil" for own in conditions):
        return True
    if not (column := index.column(attribute)):
        return any(own.static.type != "string" for own in conditions)
    return any(operators.matches(column, own.op, own.static, len(column[0].data)).any() for own in conditions)


def meets_zero(condition: Condition) -> bool:
    zero = _ZEROS.get(condition.static.type, _ZERO)
    return "~" not in condition.op and _holds(zero, condition.op, condition.static)


def _for_type(conditions: set[Condition], kind: str) -> Sequence[Condition]:
    """Storage compares a value only with constants of its own type."""
    return [own for own in conditions if own.static.type in (kind, "nil")]


def _holds(value: n.Static, op: str, static: n.Static) -> bool:
    return bool(operators.matches(constant(value, 1), op, static, 1)[0])
