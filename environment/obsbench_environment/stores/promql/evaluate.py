"""Evaluates a syntax tree for all series and steps at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from obsbench_environment.stores import vectors
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.parsing import compile_regex
from obsbench_environment.stores.promql import histograms
from obsbench_environment.stores.promql.annotations import Annotations
from obsbench_environment.stores.promql.range_functions import RANGE_FUNCTIONS
from obsbench_environment.stores.promql.sample_functions import SAMPLE_FUNCTIONS
from obsbench_environment.stores.promql.storage import Index, Samples, Times
from obsbench_environment.stores.promql.syntax import (
    Aggregation,
    Binary,
    Expression,
    FunctionCall,
    Number,
    Selector,
    String,
    Subquery,
    Timed,
    Unary,
    unwrap,
)
from obsbench_environment.stores.promql.windows import Windows
from obsbench_environment.stores.vectors import EvaluationError, Floats, Grid, TooLarge
from obsbench_environment.stores.vectors.grid import MAX_CELLS, NAME
from obsbench_environment.telemetry.columns import Labels

LOOKBACK_MS = 5 * 60_000
DEFAULT_SUBQUERY_STEP_MS = 60_000
MAX_SUBQUERY_STEPS = 5_000_000

type Value = Grid | Floats | str


class Evaluation:
    """One query. `steps` are its evaluation times, which may stop short of the `end` that was asked for."""

    def __init__(self, index: Index, steps: Times, end: int, lookback: int, deadline: Deadline) -> None:
        self._index, self._steps, self._lookback, self._deadline = index, steps, lookback, deadline
        self._end = end
        self._cells_held = 0
        self.annotations = Annotations()

    @np.errstate(all="ignore")
    def value(self, node: Expression) -> Value:
        """For anything but a range vector."""
        return self._evaluate(node, self._steps)

    @np.errstate(all="ignore")
    def range_vector(self, node: Expression) -> tuple[Samples, int, int]:
        """Samples, and the start (excluded) and end of the part of them that an instant query returns."""
        node = unwrap(node)
        assert isinstance(node, Timed)
        ends = self._moments(node, self._steps)
        return self._samples(node, ends), int(ends[0]) - node.range, int(ends[0])

    def _evaluate(self, node: Expression, steps: Times) -> Value:
        self._deadline.check()
        match node := unwrap(node):
            case Number():
                return np.full(len(steps), node.value)
            case String():
                return node.value
            case Selector():
                return self._select(node, steps)
            case Unary():
                [inner] = self._operands([node.inner], steps)
                return (
                    inner if node.operator == "+" else vectors.binary("*", inner, np.full(len(steps), -1.0))
                )
            case Binary():
                left, right = self._operands([node.left, node.right], steps)
                return vectors.binary(node.operator, left, right, node.matching, as_bool=node.as_bool)
            case Aggregation():
                return self._aggregate(node, steps)
        assert isinstance(node, FunctionCall)
        if node.function in RANGE_FUNCTIONS or node.function == "absent_over_time":
            return self._call_on_range(node, steps)
        if node.function == "timestamp" and isinstance(selector := unwrap(node.arguments[0]), Selector):
            return self._select(selector, steps, timestamps=True).drop_name()
        return self._call(node, self._operands(node.arguments, steps), steps)

    def _operands(self, nodes: Sequence[Expression], steps: Times) -> list[Any]:
        """The parser has checked their types. Earlier ones count against the memory of later ones."""
        held, operands = self._cells_held, []
        for node in nodes:
            operands.append(value := self._evaluate(node, steps))
            if not isinstance(value, str):
                cells = value.values.size if isinstance(value, Grid) else len(value)
                self._check_room(cells)
                self._cells_held += cells
        self._cells_held = held
        self._deadline.check()
        return operands

    def _check_room(self, cells: int) -> None:
        if self._cells_held + cells > MAX_CELLS:
            raise TooLarge

    def _moments(self, node: Timed, steps: Times) -> Times:
        if node.at is None:
            return steps - node.offset
        at = self._steps[0] if node.at == "start" else self._end if node.at == "end" else node.at
        return np.full(len(steps), int(at) - node.offset)

    def _stored(self, node: Selector, ends: Times, reach: int) -> Samples:
        rows = self._index.find(node.matchers, int(ends[0]) - reach + 1, int(ends[-1]), self._deadline)
        self._check_room(len(rows) * len(ends))
        return self._index.samples(rows)

    def _select(self, node: Selector, steps: Times, *, timestamps: bool = False) -> Grid:
        moments = self._moments(node, steps)
        return self._stored(node, moments, self._lookback).latest(
            moments, self._lookback, timestamps=timestamps
        )

    def _samples(self, node: Timed, ends: Times) -> Samples:
        if isinstance(node, Selector):
            return self._stored(node, ends, node.range).without_stale()
        assert isinstance(node, Subquery)
        step = node.step or DEFAULT_SUBQUERY_STEP_MS
        first, last = (int(ends[0]) - node.range) // step + 1, int(ends[-1]) // step
        if last - first >= MAX_SUBQUERY_STEPS:
            raise TooLarge
        steps = np.arange(first, last + 1) * step
        [grid] = self._operands([node.inner], steps) if len(steps) else [Grid.empty(0)]
        self._check_room(len(grid.labels) * len(ends))
        return Samples.of_grid(grid, steps)

    def _call_on_range(self, node: FunctionCall, steps: Times) -> Grid:
        arguments = [unwrap(argument) for argument in node.arguments]
        ranged = next(each for each in arguments if isinstance(each, Timed))
        scalars = self._operands([each for each in arguments if each is not ranged], steps)
        function = RANGE_FUNCTIONS.get(node.function, RANGE_FUNCTIONS["present_over_time"])
        ends = self._moments(ranged, steps)
        if function.takes_steps:
            scalars.append(steps)
        if ranged.at is not None and not scalars:
            ends = ends[:1]

        samples = self._samples(ranged, ends)
        self._check_room(len(samples.labels) * len(steps))
        values = np.empty((len(samples.labels), len(steps)))
        present = np.zeros(values.shape, bool)
        for windows in Windows.pieces(samples, ends, ranged.range, self._deadline):
            values[windows.rows] = function.compute(windows, *scalars)
            present[windows.rows] = (windows.clock_count >= function.least_samples)[windows.clock]
        grid = Grid(samples.labels, values, present).compact()

        if node.function == "absent_over_time":
            return Grid.absent(_implied_labels(ranged), grid)
        if node.function in ("rate", "increase"):
            self.annotations.check_counters(grid, ranged)
        elif node.function == "quantile_over_time" and grid.labels:
            self.annotations.check_quantile(scalars[0], arguments[0])
        return grid if node.function == "last_over_time" else grid.drop_name()

    def _aggregate(self, node: Aggregation, steps: Times) -> Grid:
        if node.parameter is None:
            return vectors.aggregate(node.operator, self._operands([node.inner], steps)[0], node.grouping)
        parameter, grid = self._operands([node.parameter, node.inner], steps)
        if node.operator == "count_values":
            return vectors.count_values(_label_name(parameter, "invalid label name"), grid, node.grouping)
        if node.operator == "quantile":
            self.annotations.check_quantile(parameter, node.parameter)
            return vectors.quantile(parameter, grid, node.grouping)
        if np.isnan(parameter).any():
            raise EvaluationError("Parameter value is NaN")
        if parameter.max() >= 2.0**63:
            raise EvaluationError(
                f"Scalar value {vectors.format_float(parameter.max(), True)} overflows int64"
            )
        return vectors.top(parameter, grid, node.grouping, largest=node.operator == "topk")

    def _call(self, node: FunctionCall, arguments: list[Any], steps: Times) -> Value:
        match node.function, arguments:
            case "time", _:
                return np.asarray(steps / 1000)
            case "pi", _:
                return np.full(len(steps), np.pi)
            case "vector", [scalar]:
                return Grid.of_scalar(scalar)
            case "scalar", [grid]:
                only: Floats = np.where(grid.present.sum(axis=0) == 1, grid.filled(-0.0).sum(axis=0), np.nan)
                return only
            case "absent", [grid]:
                return Grid.absent(_implied_labels(unwrap(node.arguments[0])), grid)
            case "timestamp", [grid]:
                return Grid(grid.labels, np.zeros(grid.values.shape) + steps / 1000, grid.present).drop_name()
            case "sort" | "sort_desc", [grid]:
                return vectors.sort(grid, descending=node.function == "sort_desc")
            case "label_replace", [grid, target, replacement, source, regex]:
                pattern = _replacement_pattern(regex)
                target = _label_name(target, "invalid destination label name in label_replace():")
                return vectors.label_replace(grid, target, replacement, source, pattern)
            case "label_join", [grid, target, separator, *sources]:
                sources = [
                    _label_name(each, "invalid source label name in label_join():") for each in sources
                ]
                target = _label_name(target, "invalid destination label name in label_join():")
                return vectors.label_join(grid, target, separator, sources)
            case "histogram_quantile", [phi, grid]:
                self.annotations.check_quantile(phi, node.arguments[0])
                on_repair = partial(self.annotations.note_repaired_buckets, node.arguments[1])
                return self._of_buckets(
                    node, grid, partial(histograms.quantile, phi=phi, on_repair=on_repair)
                )
            case "histogram_fraction", [lower, upper, grid]:
                return self._of_buckets(node, grid, partial(histograms.fraction, lower=lower, upper=upper))
            case "clamp", [grid, least, most]:
                arguments = [grid.where(~(most < least)), least, most]
        if node.function.startswith("histogram_"):
            # The others read native histograms only, and ignore float samples.
            return Grid.empty(len(steps))
        subject: Grid = arguments[0] if arguments else Grid.of_scalar(steps / 1000)
        values = SAMPLE_FUNCTIONS[node.function](subject.values, *arguments[1:])
        return subject.with_values(np.asarray(values, float)).drop_name()

    def _of_buckets(
        self, node: FunctionCall, grid: Grid, statistic: Callable[[histograms.Buckets], Floats]
    ) -> Grid:
        self.annotations.check_bounds(grid, node.arguments[-1])
        return histograms.per_histogram(grid, statistic)


def _implied_labels(node: Expression) -> Labels:
    """The labels that `absent` gives: those that a selector pins to exactly one value."""
    labels: dict[str, str] = {}
    pinned = set()
    for matcher in node.matchers if isinstance(node, Selector) else ():
        if matcher.operator == "=" and matcher.name not in pinned:
            pinned.add(matcher.name)
            labels[matcher.name] = matcher.value
        else:
            labels.pop(matcher.name, None)
    return {name: value for name, value in labels.items() if value and name != NAME}


def _label_name(name: str, problem: str) -> str:
    """Any UTF-8 text will do. Other bytes became the replacement character when the string was read."""
    if not name or "\N{REPLACEMENT CHARACTER}" in name:
        raise EvaluationError(f'{problem} "{name}"')
    return name


def _replacement_pattern(regex: str) -> Any:
    try:
        return compile_regex(f"^(?s:{regex})$")
    except ValueError:
        raise EvaluationError(f"invalid regular expression in label_replace(): {regex}") from None
