"""A configuration revision cuts a service's CPU limit below what it uses."""

from ..effects import Level, Slow, Where
from ..stage import Stage


def inject(stage: Stage) -> None:
    role = stage.victim(("pricing", "catalog", "cart", "inventory", "search", "checkout"))
    when = stage.window()
    revision = stage.configure(role, when)
    limit = round(stage.site.cpu_limit[role] * 0.1, 3)
    seconds = stage.dice.between(0.55, 0.95)
    stage.add(
        Level(Where(role), when, "cpu_limit", limit),
        Level(Where(role), when, "throttled", stage.dice.between(0.6, 0.85)),
        Slow(Where(role), when, seconds, 0.85),
    )
    stage.report(
        when,
        component=role,
        mechanism="cpu-throttling",
        trigger="config-change",
        symptom="latency",
        hit=[Where(role)],
        revision=revision,
        cpu_limit=limit,
        previous_cpu_limit=stage.site.cpu_limit[role],
        added_seconds=seconds,
    )
