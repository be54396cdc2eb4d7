"""The limits on a world's size, and how a large one stays within its budget."""

import math

from .system import System
from .timeline.period import HOUR, Period

MAX_SEED = 2**63
MAX_SCALE = 20
MIN_HOURS, MAX_HOURS = 12, 6 * 7 * 24
# Services and workers, times the hours. At a scale above 1, times that too.
MAX_SERVICE_HOURS, MAX_SCALED_SERVICE_HOURS = 50 * MAX_HOURS, 7_500
# A world of more calls than this is thinned. One that follows another cannot be, and may have more.
CALL_BUDGET, MAX_CALLS = 8_000_000, 40_000_000

_TICKS = (30, 60, 120, 300)
# Scrapes come as often as they can while components times scrapes stay under this.
_SCRAPE_BUDGET = 330_000


def whole_number(name: str, value: object, low: int, high: int) -> None:
    if type(value) is not int or not low <= value <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def check_size(services: int, hours: int, scale: int) -> None:
    whole_number("hours", hours, MIN_HOURS, MAX_HOURS)
    size, most = services * hours * scale, MAX_SERVICE_HOURS if scale == 1 else MAX_SCALED_SERVICE_HOURS
    if size > most:
        factors = "services times hours" + " times scale" * (scale > 1)
        raise ValueError(f"{factors} must be at most {most:,}, not {size:,}")


def first_period(system: System, hours: int) -> tuple[System, Period]:
    """The system, thinned if its calls would pass the budget, and its period."""
    check_size(len(system.apps), hours, system.scale)
    excess = math.ceil(_calls(system, hours) / (CALL_BUDGET * system.scale))
    period = Period.of_seed(system.seed, hours * HOUR, _tick(system, hours))
    return (system.thinned(excess) if excess > 1 else system), period


def following_period(system: System, last: Period, hours: int) -> Period:
    check_size(len(system.apps), hours, system.scale)
    if _calls(system, hours) > MAX_CALLS:
        most = int(MAX_CALLS / _calls(system, 1))
        raise ValueError(f"at this world's traffic, at most {most:,} hours can follow at once, not {hours:,}")
    return Period(last.now, hours * HOUR, max(last.tick, _tick(system, hours)), last.origin)


def _calls(system: System, hours: int) -> float:
    return sum(system.graph.rate.values()) * hours * HOUR


def _tick(system: System, hours: int) -> int:
    fitting = (tick for tick in _TICKS if len(system.components) * hours * HOUR / tick <= _SCRAPE_BUDGET)
    return next(fitting, _TICKS[-1])
