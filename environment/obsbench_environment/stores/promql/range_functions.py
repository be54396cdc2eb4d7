"""Functions of a range vector. Callers silence numpy's floating-point warnings."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from obsbench_environment.stores.promql.storage import Times
from obsbench_environment.stores.promql.windows import Padded, Windows
from obsbench_environment.stores.vectors import Floats, reductions
from obsbench_environment.stores.vectors.grid import Rows


def _extrapolated(windows: Windows, *, counter: bool, per_second: bool) -> Floats:
    first = windows.value(0)
    change = windows.value(-1) - first
    if counter:
        before = windows.block[:, :-1]
        drops = (windows.block[:, 1:] < before) & windows.own_pairs
        if len(rows := drops.any(axis=1).nonzero()[0]):
            change[rows] += windows.sum_of_pairs(np.where(drops[rows], before[rows], 0.0), rows)

    first_time, last_time, clock = windows.clock_time(0), windows.clock_time(-1), windows.clock
    sampled = (last_time - first_time) / 1000
    interval = sampled / (windows.clock_count - 1)
    to_end = _reach((windows.ends - last_time) / 1000, interval)[clock]
    gap, sampled = (first_time - (windows.ends - windows.length)) / 1000, sampled[clock]
    to_zero = np.where((change > 0) & (first >= 0), sampled * (first / change), np.inf) if counter else np.inf
    to_start = _reach_back(gap, interval, clock, to_zero)
    factor: Floats = sampled + to_start
    factor += to_end
    factor /= sampled
    if per_second:
        factor /= windows.length / 1000
    factor *= change
    return factor


def _reach(gap: Floats, interval: Floats) -> Floats:
    """Seconds to extrapolate: to the window's edge, unless the series seems to start or end inside it."""
    return np.where(gap >= interval * 1.1, interval / 2, gap)


def _reach_back(gap: Floats, interval: Floats, clock: Rows, to_zero: Floats | float) -> Floats:
    """A counter is never extrapolated to below zero. Prometheus 2.42 applied this rule before `_reach`."""
    return np.fmin(_reach(gap, interval)[clock], to_zero)


def _irate(windows: Windows) -> Floats:
    last, previous = windows.value(-1), windows.value(-2)
    seconds = (windows.clock_time(-1) - windows.clock_time(-2)) / 1000
    rates: Floats = np.where(last < previous, last, last - previous) / seconds[windows.clock]
    return rates


def _changes(windows: Windows) -> Floats:
    before, after = windows.block[:, :-1], windows.block[:, 1:]
    return windows.sum_of_pairs((before != after) & ~(np.isnan(before) & np.isnan(after)))


def _resets(windows: Windows) -> Floats:
    return windows.sum_of_pairs(windows.block[:, 1:] < windows.block[:, :-1])


def _sum(windows: Windows) -> Floats:
    sums = windows.fold(np.add, windows.block)
    if not (windows.block < 0).any():
        return sums
    lossy = np.abs(sums) < reductions.CANCELLATION * windows.fold(np.add, np.abs(windows.block))
    return np.where(
        lossy, windows.reduce(lambda each: reductions.total(each.values, each.present), lossy), sums
    )


def _average(windows: Windows) -> Floats:
    means = _sum(windows) / windows.count
    overflowed = ~np.isfinite(means)
    if not overflowed.any():
        return means
    careful = windows.reduce(lambda each: reductions.mean(each.values, each.present), overflowed)
    return np.where(overflowed, careful, means)


def _variance(windows: Windows) -> Floats:
    def of(each: Padded) -> Floats:
        centred, _ = _centred(each.values - each.first_value[:, None], each)
        squares: Floats = np.vecdot(centred, centred) / each.counts
        return squares

    return windows.reduce(of)


def _centred(terms: Floats, each: Padded) -> tuple[Floats, Floats]:
    """Changes `terms` into distances from their window's mean, with 0 as padding. Also gives the means."""
    padding = ~each.present
    np.copyto(terms, 0.0, where=padding)
    means = np.einsum("ij->i", terms) / each.counts
    terms -= means[:, None]
    np.copyto(terms, 0.0, where=padding)
    return terms, means


def _fit(each: Padded) -> tuple[Floats, Floats]:
    """The least-squares line: its slope per second, and its value at the window's first sample."""
    x, mean_x = _centred((each.times - each.first_time[:, None]).astype(float), each)
    y, mean_y = _centred(each.values - each.first_value[:, None], each)
    slope = np.vecdot(x, y) / np.vecdot(x, x)
    return slope * 1000, each.first_value + mean_y - slope * mean_x


def _predict_linear(windows: Windows, seconds: Floats, steps: Times) -> Floats:
    def of(each: Padded) -> Floats:
        slope, origin = _fit(each)
        return origin + slope * ((steps[each.steps] - each.first_time) / 1000 + seconds[each.steps])

    return windows.reduce(of)


def _quantile(windows: Windows, phi: Floats) -> Floats:
    return windows.reduce(lambda each: reductions.quantile(each.values, each.present, phi[each.steps]))


@dataclass(frozen=True, slots=True)
class RangeFunction:
    """`compute` takes the windows, any scalar argument, and with `takes_steps` the evaluation times."""

    compute: Callable[..., Floats]
    least_samples: int = 1
    takes_steps: bool = False


RANGE_FUNCTIONS = {
    "rate": RangeFunction(partial(_extrapolated, counter=True, per_second=True), 2),
    "increase": RangeFunction(partial(_extrapolated, counter=True, per_second=False), 2),
    "delta": RangeFunction(partial(_extrapolated, counter=False, per_second=False), 2),
    "irate": RangeFunction(_irate, 2),
    "idelta": RangeFunction(lambda windows: windows.value(-1) - windows.value(-2), 2),
    "deriv": RangeFunction(lambda windows: windows.reduce(lambda each: _fit(each)[0]), 2),
    "predict_linear": RangeFunction(_predict_linear, 2, takes_steps=True),
    "changes": RangeFunction(_changes),
    "resets": RangeFunction(_resets),
    "avg_over_time": RangeFunction(_average),
    "count_over_time": RangeFunction(lambda windows: windows.count),
    "last_over_time": RangeFunction(lambda windows: windows.value(-1)),
    "max_over_time": RangeFunction(lambda windows: windows.fold(np.fmax, windows.block)),
    "min_over_time": RangeFunction(lambda windows: windows.fold(np.fmin, windows.block)),
    "present_over_time": RangeFunction(lambda windows: np.ones(1)),
    "quantile_over_time": RangeFunction(_quantile),
    "stddev_over_time": RangeFunction(lambda windows: np.sqrt(_variance(windows))),
    "stdvar_over_time": RangeFunction(_variance),
    "sum_over_time": RangeFunction(_sum),
}
