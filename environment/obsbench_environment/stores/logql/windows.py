"""Range aggregations. Only windows that hold a sample are computed, since most series are short-lived.

Intermediate arrays are named and typed, since mypy takes seconds over each nested numpy call.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from obsbench_environment.arrays import runs
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.columns import Floats, Ints, Mask
from obsbench_environment.stores.logql.syntax.nodes import RangeAggregation, Unwrap
from obsbench_environment.stores.parsing import MILLISECOND, SECOND

_SAMPLES_AT_ONCE = 1_000_000


@dataclass(frozen=True, slots=True)
class Steps:
    start: int
    step: int
    count: int

    @property
    def end(self) -> int:
        return self.start + self.step * (self.count - 1)

    @property
    def is_instant(self) -> bool:
        """A range query's step is at least a millisecond."""
        return self.step == 1

    def covering(self, times: Ints, window: int) -> tuple[Ints, Ints]:
        """The first and last step whose window, which is open on the left, holds each time."""
        since = times - self.start
        first = np.maximum(-(-since // self.step), 0)
        return first, np.minimum((since + (window - 1)) // self.step, self.count - 1)


@dataclass(frozen=True, slots=True)
class Points:
    """One row for each series and step that has a value."""

    series: Ints
    step: Ints
    values: Floats


@np.errstate(all="ignore")
def aggregate_windows(
    node: RangeAggregation, steps: Steps, series: Ints, times: Ints, values: Floats, deadline: Deadline
) -> Points:
    """The samples are in time order, and each lies in some window."""
    if not len(series):
        return Points(series, series, values)
    if _adds_whole_numbers(node) and (int(series.max()) + 1) * steps.count < 4 * len(series):
        return _running_totals(node, steps, series, times, values)
    if series.any():
        # A stable sort of 16-bit numbers is a radix sort.
        order = np.argsort(series.astype(np.uint16) if series.max() < 2**16 else series, kind="stable")
        series, times, values = series.take(order), times.take(order), values.take(order)
    first, last = steps.covering(times, node.window)

    # A sample opens the windows that it is in and the one before it in its series is not.
    opens = first.copy()
    after_previous: Ints = last[:-1] + 1
    same_series: Mask = series[1:] == series[:-1]
    np.maximum(first[1:], after_previous, out=opens[1:], where=same_series)
    openers = np.flatnonzero(last >= opens)
    opened = last[openers] - opens[openers] + 1
    limits.check_cells(int(opened.sum()))
    low, step = np.repeat(openers, opened), runs(opens[openers], opened)
    high = np.searchsorted(series * steps.count + first, series[low] * steps.count + step, side="right")

    results = np.empty(len(low))
    if node.op in ("count_over_time", "absent_over_time", "first_over_time", "last_over_time"):
        results[:] = {"f": values[low], "l": values[high - 1]}.get(node.op[0], high - low)
    else:
        padded = np.append(values, 0.0)
        for part in _parts(high - low):
            deadline.check()
            results[part] = _reduce(node, padded, times, low[part], high[part])
    return Points(series[low], step, results)


def _adds_whole_numbers(node: RangeAggregation) -> bool:
    return not any(isinstance(stage, Unwrap) for stage in node.logs.stages)


def _running_totals(
    node: RangeAggregation, steps: Steps, series: Ints, times: Ints, values: Floats
) -> Points:
    """Needs no sorting: a sample is added at the step where it enters and subtracted where it leaves."""
    width = steps.count + 1
    shape = (int(series.max()) + 1, width)
    ends: Ints = steps.start + np.arange(steps.count) * steps.step

    def cells(edges: Ints) -> Ints:
        """Each sample's series, at the first step whose edge it is not after."""
        passed: Ints = np.searchsorted(times, edges, "right")
        sizes: Ints = np.diff(passed, prepend=0, append=len(times))
        columns: Ints = np.repeat(np.arange(width), sizes)
        return series * width + columns

    enters, leaves = cells(ends), cells(ends - node.window)

    def totals(weights: Floats | None) -> Floats:
        added, removed = (np.bincount(each, weights, math.prod(shape)) for each in (enters, leaves))
        return (added - removed).reshape(shape).cumsum(axis=1, dtype=np.float64)

    counts = totals(None)
    found = np.nonzero(counts)
    results: Floats = (totals(values) if node.op.startswith("bytes") else counts)[found]
    if node.op.endswith("rate"):
        results /= node.window / SECOND
    return Points(found[0], found[1], results)


def _parts(sizes: Ints) -> Iterator[slice]:
    part: Ints = np.cumsum(sizes) // _SAMPLES_AT_ONCE
    lasts: Ints = np.flatnonzero(np.diff(part))
    cuts: list[int] = (lasts + 1).tolist()
    return map(slice, [0, *cuts], [*cuts, len(sizes)])


def _over(function: np.ufunc, padded: Floats, low: Ints, high: Ints) -> Floats:
    # reduceat also reduces from each window's end to the next one's start. Those results are skipped.
    bounds: Ints = np.column_stack([low, high]).ravel()
    reduced: Floats = function.reduceat(padded[: high.max() + 1], bounds)[::2]
    return reduced


def _reduce(node: RangeAggregation, values: Floats, times: Ints, low: Ints, high: Ints) -> Floats:
    sizes, seconds = high - low, node.window / SECOND
    match node.op:
        case "sum_over_time" | "bytes_over_time":
            return _over(np.add, values, low, high)
        case "rate" | "bytes_rate":
            return _over(np.add, values, low, high) / seconds
        case "avg_over_time":
            return _over(np.add, values, low, high) / sizes
        case "min_over_time":
            return _over(np.fmin, values, low, high)
        case "max_over_time":
            return _over(np.fmax, values, low, high)
        case "rate_counter":
            return _counter_increase(node.window, values, times, low, high) / seconds
        case "quantile_over_time":
            return _quantile(node.quantile or 0.0, values, low, high)
        case _:
            starts = np.cumsum(sizes) - sizes
            # Measured from a member, so that equal values give exactly 0.
            members = values.take(runs(low, sizes)) - np.repeat(values[low], sizes)
            members -= np.repeat(np.add.reduceat(members, starts) / sizes, sizes)
            variance: Floats = np.add.reduceat(members * members, starts) / sizes
            if node.op == "stddev_over_time":
                np.sqrt(variance, out=variance)
            return variance


def _quantile(phi: float, values: Floats, low: Ints, high: Ints) -> Floats:
    if phi > 1:
        return np.full(len(low), np.inf)
    sizes = high - low
    values, low = values[low[0] : high.max()], low - low[0]
    order = np.argsort(values)
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.arange(len(values))
    # One sort of (window, rank) pairs sorts every window.
    keys = ranks.take(runs(low, sizes)) + np.repeat(np.arange(len(low)) * len(values), sizes)
    keys = keys.astype(np.int32) if len(low) * len(values) < 2**31 else keys
    keys.sort()
    weight, lower = np.modf(phi * (sizes - 1))
    starts = np.cumsum(sizes) - sizes

    def value_at(place: Floats) -> Floats:
        within: Ints = np.minimum(place.astype(np.int64), sizes - 1)
        rank: Ints = keys.take(starts + within) % len(values)
        return values.take(order.take(rank))

    below, above = value_at(lower), value_at(lower + 1)
    between: Floats = below * (1 - weight) + above * weight
    return between


def _counter_increase(window: int, values: Floats, times: Ints, low: Ints, high: Ints) -> Floats:
    """Prometheus's extrapolation, but fed nanoseconds where it expects milliseconds, as in Loki."""
    falls: Mask = values[1:] < values[:-1]
    lost: Floats = np.where(falls, values[:-1], 0.0)
    resets: Floats = np.append(lost, 0.0)
    increase: Floats = values[high - 1] - values[low] + _over(np.add, resets, low, high - 1)
    sampled = (times[high - 1] - times[low]) / 1000
    spacing = sampled / (high - low - 1)
    lead = np.full(len(low), window // MILLISECOND / 1000)
    rises: Mask = (increase > 0) & (values[low] >= 0)
    to_zero: Floats = sampled * values[low] / increase
    capped: Floats = np.minimum(lead, to_zero)
    lead = np.where(rises, capped, lead)
    lead = np.where(lead < spacing * 1.1, lead, spacing / 2)
    increase *= (sampled + lead) / sampled
    increase[high - low < 2] = 0.0
    return increase
