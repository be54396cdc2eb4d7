# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Finds the spells in which a series stands out from its own past."""

from collections.abc import Iterator, Sequence
from math import log
from statistics import median

from obsbench_client import Client, Labels, Point

from .signs import Spell

# A delay can smoulder for half a day, so the usual level is taken from before that.
_HOURS = 17
_STEP = 120
# One slow request lifts a 5-minute rate for 5 minutes. A fault lasts, though a mild one may falter.
_LEAST_POINTS, _LONGEST_BREAK = 10, 8 * 60
# Two lasting runs this close together are one fault.
_LONGEST_LULL = 40 * 60
_COUNTED_HOURS, _USUAL_MINUTES = 8, 150
# How many more lines than chance explains make a spell.
_LEAST_EXCESS = 12
# A fault that creeps keeps its first strength for longer than this.
_OPENING = 40 * 60


def departures(client: Client, level: str, times: float, plus: float) -> Iterator[tuple[Labels, Spell]]:
    """Where the PromQL `level` stayed above `times` its median plus `plus`, in the last five hours."""
    since = client.ago(hours=_HOURS)
    # The comparison drops the NaN of a ratio with no requests.
    usual = f"quantile_over_time(0.5, (({level}) > -1)[8h:30m] @ {since})"
    for series in client.prometheus.query_range(f"({level}) > {times} * {usual} + {plus}", since, step=_STEP):
        runs = _runs(series.points, _LONGEST_BREAK)
        lasting = [point for run in runs if len(run) >= _LEAST_POINTS for point in run]
        recent = (run for run in _runs(lasting, _LONGEST_LULL) if run[-1].time > client.ago(hours=4.75))
        if lasting and (run := max(recent, key=len, default=())):
            yield series.labels, Spell(run[0].time, run[-1].time, _near_full_strength(run))


def _near_full_strength(run: Sequence[Point]) -> float:
    """When it came near its final level and stayed there. A mild fault touches that level by chance."""
    values = [point.value for point in run]
    near = 0.8 * median(values[-_LEAST_POINTS:])
    reached = [at for at, value in enumerate(values) if value >= near]
    held = (at for at in reached if median(values[at : at + _LEAST_POINTS]) >= near)
    return run[next(held, reached[0])].time


def _runs(points: Sequence[Point], longest_break: float) -> Iterator[Sequence[Point]]:
    breaks = [at for at in range(1, len(points)) if points[at].time - points[at - 1].time > longest_break]
    for start, end in zip([0, *breaks], [*breaks, len(points)], strict=True):
        yield points[start:end]


def bursts(client: Client, lines: str, by: str) -> Iterator[tuple[Labels, Spell]]:
    """Where the LogQL `lines` came far more often than they did earlier, for each group of `by`."""
    since = client.ago(hours=_COUNTED_HOURS)
    for series in client.loki.query_range(f"sum by ({by}) (count_over_time({lines} [1m]))", since):
        earlier = sum(count for time, count in series.points if time < since + 60 * _USUAL_MINUTES)
        run = _densest(series.points, per_minute=3 * earlier / _USUAL_MINUTES + 0.1)
        if not run:
            continue
        if earlier:
            run = _between_steps(series.points, run, client.now)
        times = [time for time, count in run for _ in range(int(count))]
        if earlier or series.labels.get("dependency"):
            # A stray everyday failure may lie just outside the spell.
            times = times[2:-2]
        else:
            times.insert(0, series.points[0].time)
        yield series.labels, Spell(times[0], times[-1], times[len(times) // 3])


def _between_steps(points: Sequence[Point], run: Sequence[Point], now: float) -> Sequence[Point]:
    """Without the everyday lines that lead into the run, or that trail it if it is over."""
    first, last = _step_up(points, run), run[-1].time
    if last < now - 10 * 60:
        last = -_step_up(_backwards(points), _backwards(run))
    return [point for point in run if first <= point.time <= last]


def _backwards(points: Sequence[Point]) -> list[Point]:
    return [Point(-time, count) for time, count in reversed(points)]


def _step_up(points: Sequence[Point], run: Sequence[Point]) -> float:
    """When the rate most likely stepped up, near the run's start."""
    start, end = run[0].time - 3600, min(run[0].time + _OPENING, run[-1].time) + 60

    def likelihood(step: float) -> float:
        """Its logarithm, for one Poisson rate before the step and another from then on."""
        total = 0.0
        for since, until in ((start, step), (step, end)):
            if lines := sum(count for time, count in points if since <= time < until):
                total += lines * log(lines / (until - since))
        return total

    step = max((time for time, _ in run if time < (run[0].time + end) / 2), key=likelihood)
    # A fault may step up twice, and the likeliest step be its second.
    lead = [point for point in run if point.time < step]
    usual = sum(count for time, count in points if start <= time < run[0].time) * (step - run[0].time) / 3600
    return _step_up(points, lead) if sum(count for _, count in lead) > 3 * usual + 5 else step


def _densest(points: Sequence[Point], per_minute: float) -> Sequence[Point]:
    """The stretch with most lines beyond that rate, by Kadane's algorithm. Empty if there are too few."""
    best, most = slice(0), float(_LEAST_EXCESS)
    start, excess = 0, 0.0
    for at, (time, count) in enumerate(points):
        excess -= per_minute * (time - points[max(at - 1, 0)].time) / 60
        if excess <= 0:
            start, excess = at, 0.0
        excess += count
        if excess > most:
            best, most = slice(start, at + 1), excess
    return points[best]
