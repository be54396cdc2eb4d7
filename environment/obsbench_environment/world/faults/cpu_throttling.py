"""A configuration revision cuts a service's CPU limit below what it uses."""

import math

from ..effects import Adjust, Where
from ..stage import Stage


def inject(stage: Stage) -> None:
    role = stage.victim(stage.find.services(fixed=True))
    component, when = stage.system.components[role], stage.window()
    revision = stage.configure(role, when)
    least, _ = stage.traffic_range(when.start, when.end)
    needed = stage.system.usual_cores(role) * least + component.demand.idle_cpu
    limit = math.floor(needed / stage.dice.between(1.06, 1.16) * 200) / 200
    stage.add(Adjust(Where(role), when, "cpu_limit", limit))
    stage.report(
        when,
        component=role,
        mechanism="cpu-throttling",
        symptom="latency",
        hit=[Where(role)],
        revision=revision,
        cpu_limit=limit,
        previous_cpu_limit=component.capacity.cpu_limit,
        added_seconds=stage.saturated_seconds(role),
    )
