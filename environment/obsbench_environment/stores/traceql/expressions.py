"""Evaluates the expressions of one query on rows of spans.

Tempo first fetches only the values that meet a condition in the query, and then evaluates on those. That
shows in what a search returns and in a few of its answers, so the same two steps are kept here.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pyarrow as pa

from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.index import Index, id_text
from obsbench_environment.stores.traceql.limits import new_deadline
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import (
    Mask,
    Part,
    Rows,
    Values,
    constant,
    from_arrow,
    present,
    statics,
    take,
    where,
)

_IDS = {"trace:id", "span:id", "span:parentID", "link:traceID", "link:spanID"}
_OF_THE_TRACE = {n.intrinsic(name) for name in ("trace:id", "traceDuration", "rootName", "rootServiceName")}


@dataclass(frozen=True, slots=True)
class _Condition:
    op: str
    static: n.Static


class Evaluator:
    def __init__(self, index: Index, stage: n.Stage, fetch_all: bool = False) -> None:
        self.index = index
        self.deadline = new_deadline()
        # None stands for a use that needs every value.
        self._conditions: defaultdict[n.Attribute, set[_Condition | None]] = defaultdict(set)
        self._selected: dict[n.Attribute, None] = {}
        self._needs_all = True
        self._negates = self._takes_any_span = False
        self._fetched_items: dict[n.Attribute, Rows] = {}
        self._collect(stage)
        for conditions in self._conditions.values() if fetch_all else ():
            conditions.add(None)

    def _collect(self, node: n.Stage | n.Expression | None) -> None:
        match node:
            case n.Pipeline(stages):
                for stage in stages:
                    # What follows a select is fetched with it, once the pipeline has run.
                    if not self._selected or isinstance(stage, n.Select):
                        self._collect(stage)
            case n.Select(attributes):
                self._selected |= dict.fromkeys(own for item in attributes for own in item.scoped)
            case n.Attribute():
                self._add(node, None)
            case n.Binary(op, n.Attribute() as item, n.Static() as static) | n.Binary(
                op, n.Static() as static, n.Attribute() as item
            ) if op not in n.ARITHMETIC and op not in ("&&", "||"):
                self._add(item, _Condition(op, _spelled(item, op, static)))
            case n.Binary(op, left, right) | n.Join(op, left, right):
                is_join = isinstance(node, n.Join)
                self._needs_all &= op != "||" and not is_join
                self._takes_any_span |= is_join and op not in ("&&", "||")
                self._collect(left)
                self._collect(right)
            case n.Unary(op, operand):
                self._negates |= op == "!"
                self._takes_any_span |= op == "= nil"
                self._collect(operand)
            case n.Filter(operand):
                self._takes_any_span |= operand == n.TRUE
                self._collect(operand)
            case n.Group(operand) | n.Aggregate(operand=operand):
                self._needs_all = False
                self._collect(operand)

    def _add(self, attribute: n.Attribute, condition: _Condition | None) -> None:
        self._needs_all &= bool(attribute.scope)
        for own in attribute.scoped:
            self._conditions[own].add(condition)

    def candidates(self, rows: Rows) -> Rows:
        """The spans that Tempo would fetch. Only under a `!` could any other match."""
        if not self._negates or (self._takes_any_span and not self._needs_all):
            return rows
        if not self._needs_all and _OF_THE_TRACE & self._conditions.keys():
            return rows
        kept = np.full(len(rows), self._needs_all)
        for attribute, conditions in self._conditions.items():
            fetched = present(self.fetched(attribute, rows), len(rows))
            if not self._needs_all:
                kept |= fetched
            elif not (self._takes_any_span and None in conditions):
                kept &= fetched
        return rows[kept]

    def mentioned(self) -> list[n.Attribute]:
        """The attributes that a search shows on each span."""
        return list(dict.fromkeys((*self._conditions, *self._selected)))

    def shown(self, attribute: n.Attribute, rows: Rows) -> Values:
        return self.stored(attribute, rows) if attribute in self._selected else self.fetched(attribute, rows)

    def shown_items(self, attribute: n.Attribute, array: n.Static) -> n.Static:
        """An array as a search shows it: only the items that met a condition, unless it was selected."""
        if attribute in self._selected or None in self._conditions[attribute]:
            return array
        items, size = from_arrow(pa.array(array.value)), len(array.value)
        kept = list(compress(statics(items, size), self._meets(attribute, items, size)))
        return kept[0] if len(kept) == 1 else n.Static("array", tuple(item.value for item in kept))

    def stored(self, attribute: n.Attribute, rows: Rows) -> Values:
        """Each span's value, whatever the query says. Of its events or links, the first that has one."""
        self.deadline.check()
        if not attribute.scope:
            return _first_of([self.stored(own, rows) for own in attribute.scoped], len(rows))
        column = self.index.column(attribute)
        if attribute.level == "span":
            return take(column, rows)
        having = present(column, len(self.index.owners(attribute.level)))
        return self._of_items(attribute, np.flatnonzero(having), rows)

    def fetched(self, attribute: n.Attribute, rows: Rows) -> Values:
        """Each span's value, where it meets a condition of the query."""
        if not attribute.scope:
            return _first_of([self.fetched(own, rows) for own in attribute.scoped], len(rows))
        if attribute not in self._conditions:
            return []
        if attribute.level != "span":
            return self._of_items(attribute, self._items(attribute), rows)
        values = self.stored(attribute, rows)
        if None in self._conditions[attribute]:
            return values
        return where(values, self._meets(attribute, values, len(rows)))

    def _meets(self, attribute: n.Attribute, values: Values, size: int) -> Mask:
        """A fetch looks only at the values that are stored with the constant's own type."""
        held = np.zeros(size, np.bool_)
        for condition in self._conditions[attribute]:
            self.deadline.check()
            if condition is None:
                return present(values, size)
            typed = [part for part in values if _fetches(attribute, part, condition.static)]
            held |= operators.matches(typed, condition.op, condition.static, size)
        return held

    def _items(self, attribute: n.Attribute) -> Rows:
        """The fetched events or links. Conditions that must all hold must hold for the same one."""
        if attribute not in self._fetched_items:
            size = len(self.index.owners(attribute.level))
            together = self._needs_all and not self._takes_any_span
            peers = (
                [own for own in self._conditions if own.level == attribute.level] if together else [attribute]
            )
            held = np.ones(size, np.bool_)
            for peer in peers:
                held &= self._meets(peer, self.index.column(peer), size)
            self._fetched_items |= dict.fromkeys(peers, np.flatnonzero(held))
        return self._fetched_items[attribute]

    def _of_items(self, attribute: n.Attribute, items: Rows, rows: Rows) -> Values:
        if not len(items):
            return []
        owners = self.index.owners(attribute.level).take(items)
        first = np.minimum(np.searchsorted(owners, rows), len(items) - 1)
        return where(take(self.index.column(attribute), items.take(first)), owners.take(first) == rows)

    def values(self, node: n.Expression, rows: Rows) -> Values:
        match node:
            case n.Static():
                return constant(node, len(rows))
            case n.Attribute():
                return self.fetched(node, rows)
            case n.Unary("-", operand):
                return operators.negate(self.values(operand, rows))
            case n.Binary(op, left, right) if op in n.ARITHMETIC:
                return operators.calculate(op, self.values(left, rows), self.values(right, rows))
        return [Part("bool", self.holds(node, rows))]

    def holds(self, node: n.Expression, rows: Rows) -> Mask:
        size = len(rows)
        match node:
            case n.Static():
                return np.full(size, node.value is True)
            case n.Binary("&&" | "||" as op, left, right):
                held = self.holds(left, rows)
                if len(undecided := np.flatnonzero(held if op == "&&" else ~held)):
                    held[undecided] = self.holds(right, rows.take(undecided))
                return held
            case n.Binary(op, n.Attribute() as attribute, n.Static() as static) if op not in n.ARITHMETIC:
                return self._matches(attribute, op, _spelled(attribute, op, static), rows)
            case n.Binary(op, left, right) if op not in n.ARITHMETIC:
                return operators.compare(op, self.values(left, rows), self.values(right, rows), size)
            case n.Unary("!", operand):
                return operators.matches(self.values(operand, rows), "!=", n.TRUE, size)
            case n.Unary("= nil" | "!= nil" as op, operand):
                exists = present(self.values(operand, rows), size)
                return ~exists if op == "= nil" else exists
        return operators.matches(self.values(node, rows), "=", n.TRUE, size)

    def _matches(self, attribute: n.Attribute, op: str, static: n.Static, rows: Rows) -> Mask:
        """The fetch tries each condition on the attribute, so it runs only where it could matter."""
        first = attribute.scoped[0]
        if attribute.level != "span" or _Condition(op, static) not in self._conditions.get(first, ()):
            return operators.matches(self.fetched(attribute, rows), op, static, len(rows))
        certain: list[Part] = []
        doubtful: list[Part] = []
        for own in attribute.scoped:
            for part in self.stored(own, rows):
                (certain if own == first and _fetches(own, part, static) else doubtful).append(part)
        held = operators.matches(certain, op, static, len(rows))
        if doubtful and len(places := np.flatnonzero(operators.matches(doubtful, op, static, len(rows)))):
            held[places] = operators.matches(self.fetched(attribute, rows[places]), op, static, len(places))
        return held


def _fetches(attribute: n.Attribute, part: Part, static: n.Static) -> bool:
    if attribute.scope == "intrinsic":
        return True
    stored = part.type if part.type != "array" else str(part.words.type.value_type)
    wanted = "int" if static.type == "duration" else static.type
    return {"int64": "int", "double": "float"}.get(stored, stored) == wanted


def _spelled(attribute: n.Attribute, op: str, static: n.Static) -> n.Static:
    if attribute.scope == "intrinsic" and attribute.name in _IDS and "~" not in op:
        return n.Static("string", id_text(attribute.name, static.value))
    return static


def _first_of(choices: list[Values], size: int) -> Values:
    first, second = choices
    return [*first, *where(second, ~present(first, size))] if first else second
