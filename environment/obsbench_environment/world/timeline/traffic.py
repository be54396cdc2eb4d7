"""How many requests users send in each tick."""

import math
from functools import cache

import numpy as np

from ..chance import Dice, Floats
from ..effects import Traffic
from ..system import Operation, System
from .events import Timeline
from .period import DAY, HOUR, MINUTE, Period

# How far a route's traffic wanders from the day's rhythm, and how often it turns.
DRIFT = 0.07
_TURN_SECONDS = 12 * MINUTE
_TABLE_SECONDS = 30
# 1970 began on a Thursday, and the week is busiest half a day before one.
_WEEK_PEAK = -12 * HOUR


def rhythm(system: System, period: Period) -> Floats:
    """Traffic in each tick, against its mean."""
    times = period.start + np.arange(period.ticks) * period.tick
    cosines = _cosines()
    daily = (times - system.peak_hour * HOUR - HOUR // 2) // _TABLE_SECONDS
    weekly = (times - _WEEK_PEAK) // (7 * _TABLE_SECONDS)
    day = 1 + 0.3 * cosines.take(daily % len(cosines)) + 0.08 * cosines.take(2 * daily % len(cosines))
    return np.asarray(day * (1 + system.weekly_swing * cosines.take(weekly % len(cosines))))


def usual_rates(op: Operation, timeline: Timeline, level: Floats) -> Floats:
    """An entry operation's requests a second in each tick, without surges. `level` is the rhythm."""
    period = timeline.period
    drift = Dice("drift", op.key, *timeline.key).drift(period.ticks, max(2, _TURN_SECONDS // period.tick))
    return op.rate * timeline.traffic.get(op.key, 1) * level * (1 + DRIFT * drift)


def surge_rates(op: Operation, surge: Traffic, period: Period) -> Floats:
    return op.rate * surge.times * surge.when.strength(period.tick_times())


@cache
def _cosines() -> Floats:
    count = DAY // _TABLE_SECONDS
    return np.array([round(math.cos(2 * math.pi * index / count), 6) for index in range(count)])
