"""TraceQL metrics: spans to series, with Tempo's steps and power-of-two buckets."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.parsing import SECOND
from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.fetch import NULL, Fetch
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.layout import OWN_COLUMNS
from obsbench_environment.stores.traceql.plan import Condition, plan_query
from obsbench_environment.stores.traceql.limits import MAX_SAMPLES, BadQuery
from obsbench_environment.stores.traceql.spansets import evaluate
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import (
    Part,
    Rows,
    Values,
    as_floats,
    constant,
    distinct,
    group,
    present,
    statics,
    take,
    where,
)

type Labels = list[tuple[str, n.Static]]
type Numbers = NDArray[np.float64]

_DURATION = n.intrinsic("duration")
_NUMBER_LABELS = {"int": 0, "float": 1, "bool": 3}
_BUCKETED = frozenset({"int", "duration"})
_COMPARED = (
    *("name", "status", "statusMessage", "kind", "rootName", "rootServiceName"),
    *("instrumentation:name", "instrumentation:version"),
)
_COMPARED_SCOPES = ("resource", "span", "instrumentation")
_NOT_COMPARED = ("trace:id", "span:parentID", "nestedSetLeft", "nestedSetRight", "nestedSetParent")



@dataclass(frozen=True, slots=True)
class Steps:
    """Step i holds the spans that start after `start + i * step`, up to and including its own end."""

    start: int
    step: int
    count: int
    # Steps at the front that are measured and left out. A series with spans only there is all zeros.
    unshown: int = 0

    @classmethod
    def aligned(cls, start: int, end: int, step: int) -> "Steps":
        """Out to multiples of the step, and with one more step that ends at the start. Tempo does it twice."""
        first, last = start // step - 2, -(-end // step)
        return cls(first * step, step, last - first, 1)

    @property
    def shown_start(self) -> int:
        return self.start + self.unshown * self.step

    @property
    def end(self) -> int:
        return self.start + self.count * self.step


@dataclass(slots=True)
class Series:
    """NaN is a step without a sample. An exemplar is a span's row, its step and its value."""

    labels: Labels
    values: Numbers
    exemplars: list[tuple[int, int, float]] = field(default_factory=list)


def measure(index: Index, query: n.Query, steps: Steps, exemplars: int) -> list[Series]:
    assert query.metric, "the API refuses other queries"
    if not index.has_data_near(steps.start, steps.end) or _is_false(query.spans):
        return []
    evaluator = Evaluator(index, plan_query(query.spans, query.metric))
    if not evaluator.plan.is_supported and not _is_ungrouped_count(query.metric):
        return []
    rows = evaluate(evaluator, query.spans, index.overlapping(steps.start, steps.end)).rows
    at = (index.traces.start_ns.take(rows) - (steps.start + 1)) // steps.step
    if not (inside := (at >= 0) & (at < steps.count)).all():
        rows, at = rows[inside], at[inside]
    evaluator.finish()
    if isinstance(query.metric, n.Compare):
        series = _compare(evaluator, query.metric, rows, at, steps)
    else:
        series = _over_time(evaluator, query.metric, rows, at, steps, exemplars)
    for own in series if steps.unshown else ():
        own.values = own.values[steps.unshown :]
        own.exemplars = [(row, at - steps.unshown, value) for row, at, value in own.exemplars if at >= steps.unshown]
    series = [own for own in series if not np.isnan(own.values).all()]
    if query.rank and len(series) > query.rank[1]:
        series = _ranked(series, *query.rank)
    return sorted(series, key=lambda own: (len(own.labels), [(name, value.text) for name, value in own.labels]))


def _is_false(stage: n.Stage) -> bool:
    """Tempo answers these without a look at storage, and so without a series of zeros."""
    never = n.Filter(n.FALSE)
    stages = stage.stages if isinstance(stage, n.Pipeline) else (stage,)
    return all(own == never or (isinstance(own, n.Join) and own.left == own.right == never) for own in stages)


def _is_ungrouped_count(metric: n.OverTime | n.Compare) -> bool:
    return isinstance(metric, n.OverTime) and not metric.operand and not metric.by


def _ranked(series: list[Series], function: str, count: int) -> list[Series]:
    """Each step keeps its own `count` series."""
    series = sorted(series, key=_tie_key, reverse=function == "bottomk")
    table = np.array([own.values for own in series])
    order = np.argsort(-table if function == "topk" else table, axis=0, kind="stable")
    np.put_along_axis(table, order[count:], np.nan, axis=0)
    ranked = (Series(own.labels, values, own.exemplars) for own, values in zip(series, table, strict=True))
    return [own for own in ranked if not np.isnan(own.values).all()]


def _tie_key(series: Series) -> list[tuple[str, str, int, float]]:
    """Of equal values, `topk` prefers the earlier text and the greater number, taken as unsigned."""
    key = []
    for name, value in series.labels:
        if value.type in _NUMBER_LABELS:
            number = value.value % 2**64 if value.type == "int" else value.value
            key.append(("", name, -_NUMBER_LABELS[value.type], -number))
        else:
            key.append((value.text, name, -_NUMBER_LABELS["float"] - 1, 0))
    return key


def _check_size(series: int, steps: Steps) -> None:
    if series * steps.count > MAX_SAMPLES or series * 10 > MAX_SAMPLES:
        raise BadQuery(
            f"the result is too large, with {series} series of {steps.count} steps: "
            "group by fewer values, or use a longer step"
        )


def _counts(groups: Rows, count: int, at: Rows, steps: Steps, weights: Numbers | None = None) -> Numbers:
    _check_size(count, steps)
    totals = np.bincount(groups * steps.count + at, weights, count * steps.count)
    return totals.reshape(count, steps.count).astype(np.float64)


def _over_time(
    evaluator: Evaluator, metric: n.OverTime, rows: Rows, at: Rows, steps: Steps, exemplars: int
) -> list[Series]:
    function, numbers, buckets = metric.function.removesuffix("_over_time"), None, None
    if metric.operand:
        is_bucketed = function in ("quantile", "histogram")
        numbers = as_floats(evaluator.values(metric.operand, rows), len(rows), _BUCKETED if is_bucketed else n.NUMERIC)
        if metric.operand == _DURATION:
            numbers[np.isnan(numbers)] = 0
        if function != "sum" and not (usable := numbers >= 2 if is_bucketed else ~np.isnan(numbers)).all():
            rows, at, numbers = rows[usable], at[usable], numbers[usable]
        # Tempo turns every duration into seconds for a bucket, but otherwise only the span's own.
        in_seconds = metric.operand.type == "duration" if is_bucketed else metric.operand == _DURATION
        unit = SECOND if in_seconds else 1
        buckets = np.frexp(numbers - 1)[1] if is_bucketed else None
        numbers /= unit

    names, keys = [str(own) for own in metric.by], [_as_label(evaluator.values(own, rows)) for own in metric.by]
    if keys and buckets is None and not (labelled := present([part for own in keys for part in own], len(rows))).all():
        keys[0] = [*keys[0], *where(constant(NULL, len(rows)), ~labelled)]
    if function == "histogram" and buckets is not None:
        groups, examples = group([*keys, [Part("int", buckets)]], len(rows))
        names, keys = [*names, "__bucket"], [*keys, [Part("float", np.ldexp(1 / unit, buckets))]]
    else:
        groups, examples = group(keys, len(rows))
    _check_size(len(examples) * max(len(metric.quantiles), 1), steps)
    labels = _labels(names, keys, examples)

    if function == "quantile" and buckets is not None:
        tables = _quantiles(metric.quantiles, groups * steps.count + at, buckets, len(labels) * steps.count)
        series = [
            Series([*own, ("p", n.Static("float", quantile))], values)
            for quantile, table in zip(metric.quantiles, tables / unit, strict=True)
            for own, values in zip(labels, table.reshape(-1, steps.count), strict=True)
        ]
    else:
        if not names:
            labels = [[("__name__", n.Static("string", metric.function))]]
        if function == "sum" and numbers is not None and np.isnan(numbers).any():
            table = _sums_with_gaps(evaluator.index, rows, groups, len(labels), at, steps, numbers)
        else:
            table = _reduce(function, groups, len(labels), at, steps, numbers)
        series = [Series(own, values) for own, values in zip(labels, table, strict=True)]
    if exemplars and len(rows):
        for place in range(0, len(rows), -(-len(rows) // exemplars)):
            own, step = series[groups[place]], int(at[place])
            value = own.values[step] if numbers is None or function == "histogram" else numbers[place]
            own.exemplars.append((int(rows[place]), step, float(value)))
    return series


def _as_label(values: Values) -> Values:
    """An array cannot be a label."""
    return [
        constant(NULL, len(part.data))[0].where(part.valid) if part.type == "array" else part for part in values
    ]


def _sums_with_gaps(
    index: Index, rows: Rows, groups: Rows, count: int, at: Rows, steps: Steps, numbers: Numbers
) -> Numbers:
    """Tempo's sum is lost at the first span without a value that follows one with a value.

    From there on, each span clears the sum if there is one, and else starts it anew with its own value.
    """
    cells = groups * steps.count + at
    order = np.lexsort((index.places(rows), index.ranks[index.trace[rows]], cells))
    cells, numbers, has_value = cells[order], numbers[order], ~np.isnan(numbers[order])
    table = _reduce("sum", groups[order][has_value], count, at[order][has_value], steps, numbers[has_value])
    broken = np.unique(cells[1:][has_value[:-1] & ~has_value[1:] & (cells[1:] == cells[:-1])])
    last = np.searchsorted(cells, broken, "right") - 1
    since_gap = last - np.maximum.accumulate(np.where(has_value, -1, np.arange(len(cells))))[last]
    table.flat[broken] = np.where(since_gap % 2, numbers[last], np.nan)
    return table


def _labels(names: list[str], keys: list[Values], examples: Rows) -> list[Labels]:
    labels: list[Labels] = [[] for _ in examples]
    for name, values in zip(names, keys, strict=True):
        for own, value in zip(labels, statics(take(values, examples), len(examples)), strict=True):
            if value is not n.NIL:
                own.append((name, value))
    return labels


def _reduce(
    function: str, groups: Rows, count: int, at: Rows, steps: Steps, numbers: Numbers | None
) -> Numbers:
    if function in ("min", "max") and numbers is not None:
        table = np.full(count * steps.count, np.nan)
        (np.fmin if function == "min" else np.fmax).at(table, groups * steps.count + at, numbers)
        return table.reshape(count, steps.count)
    counts = _counts(groups, count, at, steps)
    if function in ("sum", "avg"):
        sums = np.where(counts > 0, _counts(groups, count, at, steps, numbers), np.nan)
        return sums / counts if function == "avg" else sums
    return counts * (SECOND / steps.step) if function == "rate" else counts


def _quantiles(quantiles: tuple[float, ...], cells: Rows, buckets: NDArray[Any], size: int) -> Numbers:
    """A row for each quantile, and 0 for a cell without spans. `buckets` are exponents of two.

    The rank is rounded up, and the exponent interpolated from the previous bucket that has any spans.
    """
    table = np.zeros((len(quantiles), size))
    if not len(cells):
        return table
    exponents, exponent_rows = distinct(buckets)
    pairs, examples = distinct(cells * len(exponent_rows) + exponents)
    counts, cell, upper = np.bincount(pairs), cells[examples], buckets[examples]
    firsts = np.flatnonzero(np.diff(cell, prepend=-1))
    lower = np.roll(upper, 1)
    lower[firsts] = upper[firsts] - 1
    running, totals = np.cumsum(counts), np.add.reduceat(counts, firsts)
    for row, quantile in zip(table, quantiles, strict=True):
        rank = running[firsts] - counts[firsts] + np.maximum(np.ceil(quantile * totals), 1).astype(np.intp)
        own = np.searchsorted(running, rank)
        share = (rank - running[own] + counts[own]) / counts[own]
        row[cell[firsts]] = np.exp2(lower[own] + (upper[own] - lower[own]) * share)
    return table


def _compare(evaluator: Evaluator, compare: n.Compare, rows: Rows, at: Rows, steps: Steps) -> list[Series]:
    """For the selection and for the rest: each attribute's commonest values, and its total."""
    index = evaluator.index
    listed = (n.Attribute(scope, key) for scope in _COMPARED_SCOPES for key, _ in index.attributes[scope])
    attributes = dict.fromkeys((*map(n.intrinsic, _COMPARED), *OWN_COLUMNS, *listed))
    everything = [*map(Condition, (*attributes, _DURATION, n.intrinsic("traceDuration"), n.intrinsic("trace:id")))]
    evaluator.second = Fetch(index, [*everything, *evaluator.plan.second], False, evaluator.deadline)
    evaluator.finish()
    selected = evaluator.holds(compare.selection, rows)
    if compare.window:
        starts = index.traces.start_ns[rows]
        selected &= (starts > compare.window[0]) & (starts <= compare.window[1])
    series: list[Series] = []
    for side, mask in (("baseline", ~selected), ("selection", selected)):
        for attribute in evaluator.mentioned():
            if attribute.type == "duration" or (attribute.is_intrinsic and attribute.name in _NOT_COMPARED):
                continue
            # A value counts each time that it is read, so twice if both passes read it.
            passes = (evaluator.first, evaluator.second)
            reads = [own.read(attribute, rows[mask]) for own in passes if attribute in own.attributes]
            tables = _tables_by_value(reads, at[mask], steps, compare.top)
            _check_size(len(series) + len(tables), steps)
            for kind, value, counts in tables:
                meta = ("__meta_type", n.Static("string", side + kind))
                series.append(Series([meta, (str(attribute), value)], counts))
    return series


def _tables_by_value(reads: list[Values], at: Rows, steps: Steps, top: int) -> list[tuple[str, n.Static, Numbers]]:
    """The counts of the commonest values, and then those of all."""
    size, times = len(at) * len(reads), np.tile(at, len(reads))
    values: list[Part] = []
    for turn, read in enumerate(reads):
        places = np.tile(np.arange(len(at)), len(reads))
        values += where(take(read, places), np.arange(size) // len(at) == turn) if len(reads) > 1 else read
    if not len(having := np.flatnonzero(present(values, size))):
        return []
    held, times = take(values, having), times[having]
    groups, examples = group([held], len(having))
    commonest = np.argsort(-np.bincount(groups), kind="stable")[:top]
    places = np.full(len(examples), len(commonest))
    places[commonest] = np.arange(len(commonest))
    table = _counts(places[groups], len(commonest) + 1, times, steps)
    found: dict[n.Static, Numbers] = {}
    for value, counts in zip(statics(take(held, examples[commonest]), len(commonest)), table, strict=False):
        label = NULL if value.type in ("array", "nil") else value
        found[label] = found[label] + counts if label in found else counts
    return [*(("", *pair) for pair in found.items()), ("_total", n.NIL, table.sum(axis=0))]
