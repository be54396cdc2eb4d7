"""A service runs out of database connections: its pool was shrunk, or a new version leaks them."""

from typing import Any

from ..effects import Block, Failure, Level, Wait, When, Where
from ..stage import MINUTE, Stage

_DATABASES = {"orders": "orders_db", "inventory": "inventory_db", "catalog": "catalog_db"}
_NO_CONNECTION = Failure(503, "acquire_timeout", "could not acquire a connection within 2s")


def inject(stage: Stage) -> None:
    role = stage.victim(list(_DATABASES))
    database = stage.victim([_DATABASES[role]])
    size = stage.site.pool_size[role]
    when = stage.window(ramp=MINUTE)
    cause: dict[str, Any]
    if stage.dice.chance(0.5) and not stage.twist.name:
        trigger, starved = "deploy", When(when.start + 3 * MINUTE, when.end, MINUTE)
        cause = {"version": stage.deploy(role, when)}
        held = 20 + size * stage.site.replicas[role] // stage.site.scale * 0.6
        stage.add(Level(Where(database), starved, "connections", held))
    else:
        trigger, starved, size = "config-change", when, 2
        cause = {"revision": stage.configure(role, when)}
        stage.add(Level(Where(role), When(when.start, when.end), "pool_max", size))
    calls = Where(database, caller=role)
    stage.add(
        Level(Where(role), When(when.start, when.end, starved.start - when.start), "pool_used", size),
        Wait(calls, starved, stage.dice.around(0.5, 1.3), 0.85),
        Block(calls, starved, _NO_CONNECTION, stage.dice.between(0.07, 0.16), seconds=2.0),
    )
    stage.report(
        when,
        component=role,
        mechanism="pool-exhaustion",
        trigger=trigger,
        symptom="latency",
        hit=[calls],
        visible_after=starved.start - when.start + 8 * MINUTE,
        database=stage.names[database],
        pool_size=size,
        **cause,
    )
