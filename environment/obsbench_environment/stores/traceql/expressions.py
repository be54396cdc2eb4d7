"""Evaluates the expressions of one query on rows of spans, with the values that Tempo would have fetched."""

from collections.abc import Iterable

import numpy as np

from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.fetch import NULL, Fetch
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.layout import OWN_COLUMNS
from obsbench_environment.stores.traceql.limits import FailedQuery, new_deadline
from obsbench_environment.stores.traceql.plan import Condition, Plan
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import (
    Mask,
    Part,
    Rows,
    Values,
    constant,
    first_of,
    known,
    present,
    take,
    where,
)

_LOOKUP_ORDER = ("span", "intrinsic", "resource", "event", "link", "instrumentation")
_ZERO = n.Static("int", 0)


class Evaluator:
    """It sees the values of the first pass, and after `finish` those of the second too."""

    def __init__(self, index: Index, plan: Plan) -> None:
        self.index = index
        self.plan = plan
        self.deadline = new_deadline()
        placed = [Condition(own.attribute) for own in plan.first if own.attribute in plan.tree_columns]
        needs_all = plan.needs_all and not plan.is_unscoped
        self.first = Fetch(index, [*plan.first, *placed], needs_all, self.deadline)
        self.second = Fetch(index, plan.second, False, self.deadline)
        self._passes = [self.first]

    def finish(self) -> None:
        self._passes = [self.first, self.second]

    def candidates(self, rows: Rows) -> Rows:
        """The spans that the pipeline starts from."""
        if not self.plan.is_supported:
            return rows[:0]
        return rows if self.plan.is_plain else self.first.kept(rows, bool(self.plan.tree_columns))

    def finds_nothing(self) -> bool:
        """Whether every span needs a text that none has, as after a wrong guess at a name."""
        needed = self.plan.first if self.plan.needs_all and self.plan.is_plain else ()
        return any(
            not any(operators.has_text(part, own.static.value) for part in self.index.column(own.attribute))
            for own in needed
            if (own.op, own.static.type) == ("=", "string")
            and own.attribute.scope
            and self.first.takes_all_that_meet(own)
        )

    def mentioned(self) -> list[n.Attribute]:
        return list(self.first.attributes | self.second.attributes)

    def shown(self, attribute: n.Attribute, rows: Rows) -> Values:
        """A search shows the value that was read last, where an expression sees the first."""
        return first_of(
            (known(own.read(attribute, rows, True)) for own in (self.second, self.first)), len(rows)
        )

    def label(self, attribute: n.Attribute, rows: Rows) -> Values:
        """In a metric's `by`, an unscoped name finds only the span's and its resource's."""
        if attribute.scope:
            return self._fetched(attribute, rows)
        reads = (own.read(holder, rows) for holder in attribute.scoped for own in self._passes)
        return known(first_of(reads, len(rows)))

    def _fetched(self, attribute: n.Attribute, rows: Rows) -> Values:
        if attribute in self.plan.tree_columns:
            return take(self.index.column(attribute), rows)
        reads = (own.read(holder, rows) for holder in self._holders(attribute) for own in self._passes)
        values = known(first_of(reads, len(rows)))
        if attribute.is_intrinsic and attribute.name.startswith("nestedSet"):
            return first_of([values, constant(_ZERO, len(rows))], len(rows))
        return values

    def _holders(self, attribute: n.Attribute) -> Iterable[n.Attribute]:
        """An unscoped name finds whatever was fetched under that name."""
        if attribute.scope:
            return [attribute]
        named = (n.Attribute(scope, attribute.name) for scope in _LOOKUP_ORDER)
        return [
            own for own in named if not own.is_of_trace and any(own in one.attributes for one in self._passes)
        ]

    def values(self, node: n.Expression, rows: Rows) -> Values:
        size = len(rows)
        match node:
            case n.Static():
                return constant(node, size)
            case n.Attribute():
                return self._fetched(node, rows)
            case n.Unary("-", operand):
                return operators.negate(self._typed(node, self.values(operand, rows), size))
            case n.Binary(op, left, right) if op in n.ARITHMETIC:
                numbers = operators.calculate(op, self.values(left, rows), self.values(right, rows))
                # An operation on operands of the wrong type gives false.
                if (is_number := present(numbers, size)).all():
                    return numbers
                return [*numbers, *where(constant(n.FALSE, size), ~is_number)]
        return [Part("bool", self.holds(node, rows))]

    def holds(self, node: n.Expression, rows: Rows) -> Mask:
        size = len(rows)
        match node:
            case n.Static():
                return np.full(size, node.value is True)
            case n.Binary("&&" | "||" as op, left, right) if self.plan.is_plain:
                held = self.holds(left, rows)
                if len(undecided := np.flatnonzero(held if op == "&&" else ~held)):
                    held[undecided] = self.holds(right, rows.take(undecided))
                return held
            case n.Binary(op, n.Attribute() as attribute, n.Static() as static) if op in n.COMPARISONS:
                return self._matches(attribute, op, static, rows)
            case n.Binary(op, left, right) if op not in n.ARITHMETIC:
                return operators.compare(op, self.values(left, rows), self.values(right, rows), size)
            case n.Unary("!", operand):
                return operators.matches(
                    self._typed(node, self.values(operand, rows), size), "!=", n.TRUE, size
                )
            case n.Unary("!= nil", operand):
                return present(self.values(operand, rows), size)
            case n.Unary("= nil", operand):
                texts = [part for part in self.values(operand, rows) if part.type == "string"]
                return operators.matches(texts, "=", NULL, size)
        booleans = [part for part in self.values(node, rows) if part.type == "bool"]
        return operators.matches(booleans, "=", n.TRUE, size)

    def _matches(self, attribute: n.Attribute, op: str, static: n.Static, rows: Rows) -> Mask:
        """A fetch tries every condition on an attribute, so it is left out where it could not matter."""
        holders = [
            own
            for own in self._holders(attribute)
            if own in OWN_COLUMNS or own.level != "span" or self.index.column(own) or not self.plan.is_plain
        ]
        if (
            len(holders) == 1
            and not attribute.name.startswith("nestedSet")
            and self.first.takes_all_that_meet(Condition(holders[0], op, static))
        ):
            return operators.matches(take(self.index.column(holders[0]), rows), op, static, len(rows))
        return operators.matches(self._fetched(attribute, rows), op, static, len(rows))

    @staticmethod
    def _typed(node: n.Unary, operand: Values, size: int) -> Values:
        """Unlike a comparison, `!` or `-` on one value of the wrong type fails the whole query."""
        kind, types = ("boolean", {"bool"}) if node.op == "!" else ("numeric", n.NUMERIC)
        fitting = [part for part in operand if part.type in types]
        if not present(fitting, size).all():
            raise FailedQuery(f"expression ({node}) expected a {kind}, but a span has another value or none")
        return fitting
