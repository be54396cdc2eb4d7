"""Runs a pipeline over whole traces at once."""

from dataclasses import dataclass, replace

import numpy as np

from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.limits import BadQuery
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.tree import related
from obsbench_environment.stores.traceql.values import Mask, Part, Rows, Values, as_floats, group, take

_REVERSED = {">": "<", "<": ">", ">>": "<<", "<<": ">>", "~": "~"}


@dataclass(frozen=True, slots=True, eq=False)
class Spansets:
    """Spans in ascending order, each in one of `count` sets. A set never reaches over two traces.

    `labels` are what `by` and the aggregates found, one row a set. A set without spans is gone.
    """

    rows: Rows
    sets: Rows
    count: int
    labels: tuple[tuple[str, Values], ...] = ()

    def keep(self, mask: Mask) -> "Spansets":
        places = np.flatnonzero(mask)
        return Spansets(self.rows.take(places), self.sets.take(places), self.count, self.labels)

    def sizes(self) -> Rows:
        return np.bincount(self.sets, minlength=self.count)


def evaluate(evaluator: Evaluator, stage: n.Stage, traces: Rows) -> Spansets:
    rows = evaluator.candidates(evaluator.index.spans_of(np.sort(traces, kind="stable")))
    return _run(evaluator, stage, _by_trace(evaluator, rows))


def _by_trace(evaluator: Evaluator, rows: Rows) -> Spansets:
    if not len(rows):
        return Spansets(rows, rows, 0)
    sets = evaluator.index.trace.take(rows)
    sets -= sets[0]
    return Spansets(rows, sets, int(sets[-1]) + 1)


def _run(evaluator: Evaluator, stage: n.Stage, given: Spansets) -> Spansets:
    evaluator.deadline.check()
    if not len(given.rows):
        return given
    match stage:
        case n.Pipeline(stages):
            for own in stages:
                given = _run(evaluator, own, given)
        case n.Filter(expression) if expression != n.TRUE:
            return given.keep(evaluator.holds(expression, given.rows))
        case n.Join():
            return _join(evaluator, stage, given)
        case n.Coalesce():
            return _by_trace(evaluator, given.rows)
        case n.Group(expression):
            keys = evaluator.values(expression, given.rows)
            sets, examples = group([[Part("int", given.sets)], keys], len(given.rows))
            labels = [(name, take(values, given.sets[examples])) for name, values in given.labels]
            labels.append((f"by({expression})", take(keys, examples)))
            return Spansets(given.rows, sets, len(examples), tuple(labels))
        case n.Aggregate():
            totals = _aggregate(evaluator, stage, given)
            passing = operators.matches(totals, stage.op, stage.bound, given.count)
            return replace(given, labels=(*given.labels, (stage.label, totals))).keep(passing[given.sets])
    return given


def _aggregate(evaluator: Evaluator, stage: n.Aggregate, given: Spansets) -> Values:
    if stage.operand is None:
        return [Part("int", given.sizes())]
    values = [part for part in evaluator.values(stage.operand, given.rows) if part.type in n.NUMERIC]
    if not values:
        return []
    part = values[0]
    if len(values) > 1:
        numbers = as_floats(values, len(given.rows))
        part = Part("float", numbers, ~np.isnan(numbers))
    data, sets = (
        (part.data, given.sets) if part.valid is None else (part.data[part.valid], given.sets[part.valid])
    )
    sizes, totals = np.bincount(sets, minlength=given.count), np.zeros(given.count, data.dtype)
    if stage.function in ("min", "max"):
        totals[sets] = data
    {"min": np.minimum, "max": np.maximum}.get(stage.function, np.add).at(totals, sets, data)
    if stage.function != "avg":
        return [Part(part.type, totals, sizes > 0)]
    if part.type == "duration":
        return [Part("duration", totals // np.maximum(sizes, 1), sizes > 0)]
    return [Part("float", totals / np.maximum(sizes, 1), sizes > 0)]


def _join(evaluator: Evaluator, join: n.Join, given: Spansets) -> Spansets:
    sides = _run(evaluator, join.left, given), _run(evaluator, join.right, given)
    # Where each side's spans are among the given ones, and so which set they came from.
    left, right = (np.searchsorted(given.rows, side.rows) for side in sides)
    left_sets, right_sets = given.sets.take(left), given.sets.take(right)
    kept = np.zeros(len(given.rows), np.bool_)
    if join.op in ("&&", "||"):
        kept[left] = kept[right] = True
        if join.op == "&&":
            for sets in (left_sets, right_sets):
                kept &= (np.bincount(sets, minlength=given.count) > 0).take(given.sets)
        return given.keep(kept)
    for side, sets in zip(sides, (left_sets, right_sets), strict=True):
        if side.labels and len(np.unique(side.sets)) > len(np.unique(sets)):
            raise BadQuery(
                "spanset operators are not supported for multiple spansets per trace. "
                "consider using coalesce()"
            )
    tree, op = evaluator.index.tree, join.op.lstrip("!&")
    found = related(tree, op, sides[0].rows, left_sets, sides[1].rows, right_sets)
    kept[right[~found if join.op[0] == "!" else found]] = True
    if join.op[0] == "&":
        kept[left[related(tree, _REVERSED[op], sides[1].rows, right_sets, sides[0].rows, left_sets)]] = True
    return given.keep(kept)
