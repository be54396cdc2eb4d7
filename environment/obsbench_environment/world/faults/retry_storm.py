"""A caller gets a short timeout and many retries, and keeps its dependency saturated."""

from ..effects import Level, RetryPolicy, Slow, Where
from ..stage import Stage

_DEPENDENCIES = {"search": "inventory.check", "cart": "pricing.get", "catalog": "pricing.get"}


def inject(stage: Stage) -> None:
    role = stage.victim(list(_DEPENDENCIES))
    op = stage.victim([_DEPENDENCIES[role]])
    called = op.partition(".")[0]
    when = stage.window()
    revision = stage.configure(role, when)
    retries = stage.dice.integer(4, 6)
    stage.add(
        RetryPolicy(Where(op, caller=role), when, timeout=0.15, retries=retries),
        Slow(Where(op), when, stage.dice.between(0.19, 0.21)),
        Level(Where(called), when, "cpu", 0.8),
    )
    stage.report(
        when,
        component=role,
        mechanism="retry-storm",
        trigger="config-change",
        symptom="errors",
        hit=[Where(op)],
        revision=revision,
        dependency=stage.names[called],
        max_attempts=retries + 1,
    )
