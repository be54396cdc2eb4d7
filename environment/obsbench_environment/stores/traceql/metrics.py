"""TraceQL metrics: spans to series, with Tempo's steps and power-of-two buckets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.parsing import SECOND
from obsbench_environment.stores.traceql.compare import compare_spans
from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.fetch import NULL
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.plan import plan_query
from obsbench_environment.stores.traceql.series import (
    Labels,
    Numbers,
    Series,
    Steps,
    check_size,
    count_spans,
    ranked,
)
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

_DURATION = n.intrinsic("duration")
_BUCKETED = frozenset({"int", "duration"})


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
        series = compare_spans(evaluator, query.metric, rows, at, steps)
    else:
        series = _over_time(evaluator, query.metric, rows, at, steps, exemplars)
    for own in series if steps.unshown else ():
        own.values = own.values[steps.unshown :]
        own.exemplars = [
            (row, at - steps.unshown, value) for row, at, value in own.exemplars if at >= steps.unshown
        ]
    series = [own for own in series if not np.isnan(own.values).all()]
    if query.rank and len(series) > query.rank[1]:
        series = ranked(series, *query.rank)
    return sorted(
        series, key=lambda own: (len(own.labels), [(name, value.text) for name, value in own.labels])
    )


def _is_false(stage: n.Stage) -> bool:
    """Tempo answers these without a look at storage, and so without a series of zeros."""
    never = n.Filter(n.FALSE)
    stages = stage.stages if isinstance(stage, n.Pipeline) else (stage,)
    return all(own == never or (isinstance(own, n.Join) and own.left == own.right == never) for own in stages)


def _is_ungrouped_count(metric: n.OverTime | n.Compare) -> bool:
    return isinstance(metric, n.OverTime) and not metric.operand and not metric.by


def _over_time(
    evaluator: Evaluator, metric: n.OverTime, rows: Rows, at: Rows, steps: Steps, exemplars: int
) -> list[Series]:
    function, numbers, buckets = metric.function.removesuffix("_over_time"), None, None
    if metric.operand:
        is_bucketed = function in ("quantile", "histogram")
        numbers = as_floats(
            evaluator.values(metric.operand, rows), len(rows), _BUCKETED if is_bucketed else n.NUMERIC
        )
        if metric.operand == _DURATION:
            numbers[np.isnan(numbers)] = 0
        if function != "sum" and not (usable := numbers >= 2 if is_bucketed else ~np.isnan(numbers)).all():
            rows, at, numbers = rows[usable], at[usable], numbers[usable]
        # Tempo turns every duration into seconds for a bucket, but otherwise only the span's own.
        in_seconds = metric.operand.type == "duration" if is_bucketed else metric.operand == _DURATION
        unit = SECOND if in_seconds else 1
        buckets = np.frexp(numbers - 1)[1] if is_bucketed else None
        numbers /= unit

    names, keys = (
        [str(own) for own in metric.by],
        [_as_label(evaluator.label(own, rows)) for own in metric.by],
    )
    if (
        keys
        and buckets is None
        and not (labelled := present([part for own in keys for part in own], len(rows))).all()
    ):
        keys[0] = [*keys[0], *where(constant(NULL, len(rows)), ~labelled)]
    if function == "histogram" and buckets is not None:
        groups, examples = group([*keys, [Part("int", buckets)]], len(rows))
        names, keys = [*names, "__bucket"], [*keys, [Part("float", np.ldexp(1 / unit, buckets))]]
    else:
        groups, examples = group(keys, len(rows))
    check_size(len(examples) * max(len(metric.quantiles), 1), steps)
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
    """All arrays share one series. Its label reads "nil", but it is not that of spans without a value."""
    return [Part("nil", part.data * 0, part.valid) if part.type == "array" else part for part in values]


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
    counts = count_spans(groups, count, at, steps)
    if function in ("sum", "avg"):
        sums = np.where(counts > 0, count_spans(groups, count, at, steps, numbers), np.nan)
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
