"""A service runs out of database connections: its pool was shrunk, or a new version leaks them."""

from typing import Any

from ..effects import Adjust, When, Where
from ..stage import Stage
from ..timeline.period import MINUTE

# How far the demand is above the connections that are left, at the least.
_SHORT = 1.08


def inject(stage: Stage) -> None:
    system, fixed = stage.system, stage.find.services(fixed=True)
    pairs = dict.fromkeys((link.caller, link.called) for link in stage.find.queries() if link.caller in fixed)
    role, database = stage.choose(list(pairs), list)
    size, when = system.components[role].capacity.pool_size, stage.window(ramp=MINUTE)
    least, _ = stage.traffic_range(when.start, when.end)
    left = max(1, int(system.usual_pool_use(role) * size * least / _SHORT))
    cause: dict[str, Any]
    if stage.dice.chance(0.5) and not stage.course.name:
        cause, starved = {"version": stage.deploy(role, when)}, 4 * MINUTE
        stage.add(Adjust(Where(role), When(when.start, when.end, starved), "leaked_connections", size - left))
    else:
        cause, starved, size = {"revision": stage.configure(role, when)}, 0, left
        stage.add(Adjust(Where(role), When(when.start, when.end), "pool_size", size))
    stage.report(
        when,
        component=role,
        mechanism="pool-exhaustion",
        symptom="latency",
        hit=[Where(database, caller=role)],
        visible_after=starved + 8 * MINUTE,
        database=stage.names[database],
        pool_size=size,
        **cause,
    )
