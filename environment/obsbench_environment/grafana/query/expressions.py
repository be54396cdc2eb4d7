"""Server-side expressions: reduce, threshold, math, resample and classic conditions."""

import math
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from obsbench_environment.grafana.bodies import Fields
from obsbench_environment.grafana.query.arithmetic import Formula
from obsbench_environment.grafana.query.frames import (
    NO_LABELS,
    Floats,
    Item,
    LabelSet,
    Number,
    Series,
    within_limit,
)
from obsbench_environment.grafana.query.intervals import MAX_POINTS
from obsbench_environment.grafana.query.model import Query
from obsbench_environment.grafana.times import interval_ms
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import HttpError


@dataclass(frozen=True, slots=True)
class Context:
    results: Mapping[str, Sequence[Item]]
    deadline: Deadline
    # How far this evaluation lies from the times in the queries.
    shift_ms: int = 0
    # The alert instances that are pending or firing, to which a recovery threshold applies.
    active: Container[LabelSet] = ()


@dataclass(frozen=True, slots=True)
class Expression:
    kind: str
    inputs: Sequence[str]
    evaluate: Callable[[Context], Sequence[Item]]


_REDUCERS: dict[str, Callable[[Floats], Any]] = {
    "sum": np.add.reduce,
    "mean": lambda values: np.add.reduce(values) / len(values),
    "min": np.minimum.reduce,
    "max": np.maximum.reduce,
    "count": len,
    "last": lambda values: values[-1],
    "median": np.median,
}
_CLASSIC_REDUCERS: dict[str, Callable[[Floats], Any]] = {
    **{name: reducer for name, reducer in _REDUCERS.items() if name != "mean"},
    "avg": _REDUCERS["mean"],
    "count_non_null": len,
    "diff": lambda values: values[-1] - values[0],
    "diff_abs": lambda values: abs(values[-1] - values[0]),
    "percent_diff": lambda values: (values[-1] - values[0]) / abs(values[0]) * 100,
    "percent_diff_abs": lambda values: abs((values[-1] - values[0]) / values[0] * 100),
}
_COMPARISONS: dict[str, Callable[..., Any]] = {
    "gt": lambda x, a: x > a,
    "lt": lambda x, a: x < a,
    "gte": lambda x, a: x >= a,
    "lte": lambda x, a: x <= a,
    "eq": lambda x, a: x == a,
    "ne": lambda x, a: x != a,
    "within_range": lambda x, a, b: (x > a) & (x < b),
    "outside_range": lambda x, a, b: (x < a) | (x > b),
    "within_range_included": lambda x, a, b: (x >= a) & (x <= b),
    "outside_range_included": lambda x, a, b: (x <= a) | (x >= b),
}


def _one_of[T](what: str, name: str, table: Mapping[str, T]) -> T:
    if name not in table:
        raise HttpError(400, f"{what} '{name}' is not supported, expected one of {', '.join(table)}")
    return table[name]


def _input(model: Fields) -> str:
    if not model.text("expression"):
        raise HttpError(400, "no variable specified to reference: `expression` must name a query")
    return model.text("expression").removeprefix("$")


def _comparison(evaluator: Fields, either_order: bool = False) -> Callable[[Any], Any]:
    kind = evaluator.text("type")
    compare, needed = _one_of("threshold function", kind, _COMPARISONS), 2 if "range" in kind else 1
    params = evaluator.items("params")
    if len(params) < needed or not all(param is None or type(param) in (int, float) for param in params):
        raise HttpError(400, f"threshold function '{kind}' needs {needed} number(s) in params")
    bounds = [float(param or 0) for param in params[:needed]]
    bounds = sorted(bounds) if either_order else bounds
    return lambda value: compare(value, *bounds)


def _reduce(query: Query) -> Expression:
    source, name = _input(query.model), query.model.text("reducer").lower()
    reducer, settings = _one_of("reducer", name, _REDUCERS), query.model.object("settings")
    mode = settings.text("mode")
    _one_of("reducer mode", mode, dict.fromkeys(("", "dropNN", "replaceNN")))
    if mode == "replaceNN" and "replaceWithValue" not in settings:
        raise HttpError(400, "setting replaceWithValue must be specified when mode is 'replaceNN'")
    stand_in = settings.number("replaceWithValue") if mode == "replaceNN" else None

    def reduced(item: Item) -> Number:
        if isinstance(item, Number):
            is_number = item.value is not None and math.isfinite(item.value)
            return item if is_number or not mode else Number(item.labels, stand_in)
        values = item.values
        if mode:
            finite = np.isfinite(values)
            values = values[finite] if stand_in is None else np.where(finite, values, stand_in)
        value = float(reducer(values)) if len(values) or name in ("sum", "count") else math.nan
        return Number(item.labels, stand_in if mode and math.isnan(value) else value)

    return Expression("reduce", [source], lambda context: [reduced(item) for item in context.results[source]])


def _threshold(query: Query) -> Expression:
    source, conditions = _input(query.model), query.model.objects("conditions")
    if len(conditions) != 1:
        raise HttpError(400, "threshold expression requires exactly one condition")
    breached = _comparison(conditions[0].object("evaluator"))
    recovered = None
    if "unloadEvaluator" in conditions[0]:
        recovered = _comparison(conditions[0].object("unloadEvaluator"))

    def compared(item: Item, context: Context) -> Item:
        if isinstance(item, Series):
            return item._replace(values=breached(item.values).astype(np.float64))
        if item.value is None:
            return item
        if recovered and item.labels in context.active:
            return Number(item.labels, float(not recovered(item.value)))
        return Number(item.labels, float(breached(item.value)))

    return Expression(
        "threshold", [source], lambda context: [compared(item, context) for item in context.results[source]]
    )


def _math(query: Query) -> Expression:
    formula = Formula(query.model.text("expression"))
    return Expression(
        "math", formula.inputs, lambda context: formula.evaluate(context.results, context.deadline.check)
    )


def _resample(query: Query) -> Expression:
    source, window = _input(query.model), interval_ms(query.model.text("window"))
    down = _one_of("downsampler", query.model.text("downsampler"), _REDUCERS)
    neighbour = _one_of(
        "upsampler", query.model.text("upsampler"), {"pad": -1, "backfilling": 0, "fillna": None}
    )
    if not window or not 0 < query.range_ms // window <= MAX_POINTS:
        raise HttpError(400, f"the resample window must divide the time range into 1 to {MAX_POINTS} points")

    def resampled(item: Item, context: Context) -> Series:
        if isinstance(item, Number):
            raise HttpError(400, "can only resample type series, got type number")
        context.deadline.check()
        times = np.arange(query.start_ms, query.end_ms + 1, window) + context.shift_ms
        ends = np.searchsorted(item.times_ms, times, "right").tolist()
        values = np.full(len(times), math.nan)
        for row, (start, end) in enumerate(zip([0, *ends], ends, strict=False)):
            if end > start:
                values[row] = down(item.values[start:end])
            elif neighbour is not None and 0 <= end + neighbour < len(item.values):
                values[row] = item.values[end + neighbour]
        return Series(item.labels, times, values)

    return Expression(
        "resample",
        [source],
        lambda context: within_limit(resampled(item, context) for item in context.results[source]),
    )


class _Condition:
    """One line of a classic condition."""

    def __init__(self, body: Fields) -> None:
        self.source = next(iter(body.object("query").texts("params")), "")
        self.operator = body.object("operator").text("type")
        self._name = body.object("reducer").text("type")
        self._reducer = _one_of("reducer", self._name, _CLASSIC_REDUCERS)
        evaluator = body.object("evaluator")
        self._holds = (
            None if evaluator.text("type") == "no_value" else _comparison(evaluator, either_order=True)
        )

    def _reduced(self, item: Item) -> float | None:
        if isinstance(item, Number):
            return item.value
        values = item.values if self._name == "count" else item.values[~np.isnan(item.values)]
        return float(self._reducer(values)) if len(values) else None

    def evaluate(self, context: Context) -> tuple[bool, bool]:
        """Whether it fires, and whether it has no data."""
        values = [self._reduced(item) for item in context.results[self.source]] or [None]
        if self._holds is None:
            return None in values, False
        numbers = [value for value in values if value is not None]
        return any(map(self._holds, numbers)), not numbers


def _classic(query: Query) -> Expression:
    conditions = [_Condition(body) for body in query.model.objects("conditions")]
    if any(condition.operator not in ("and", "or", "logic-or") for condition in conditions[1:]):
        raise HttpError(400, "a condition's operator must be `and`, `or` or `logic-or`")

    def evaluate(context: Context) -> list[Item]:
        firing, no_data = conditions[0].evaluate(context) if conditions else (False, False)
        for condition in conditions[1:]:
            if firing and condition.operator == "logic-or":
                break
            context.deadline.check()
            combine = all if condition.operator == "and" else any
            fires, empty = condition.evaluate(context)
            firing, no_data = combine((firing, fires)), combine((no_data, empty))
        return [Number(NO_LABELS, None if no_data else float(firing))]

    return Expression("classic_conditions", [condition.source for condition in conditions], evaluate)


_KINDS = {
    "reduce": _reduce,
    "threshold": _threshold,
    "math": _math,
    "resample": _resample,
    "classic_conditions": _classic,
}


def parse(query: Query) -> Expression:
    try:
        return _one_of("expression type", query.model.text("type"), _KINDS)(query)
    except HttpError as error:
        raise HttpError(400, f"failed to parse expression '{query.ref_id}': {error.message}") from None
