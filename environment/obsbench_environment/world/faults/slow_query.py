"""One statement gets a bad plan and scans its table."""

from ..effects import Level, Slow, Where
from ..stage import MINUTE, Stage
from ..topology import OPS

_CALLERS = {
    "catalog_db.page": "catalog",
    "orders_db.history": "orders",
    "inventory_db.level": "inventory",
    "inventory_db.reserve": "inventory",
}


def inject(stage: Stage) -> None:
    op = OPS[stage.victim(list(_CALLERS))]
    caller = stage.victim([_CALLERS[op.key]])
    when = stage.window(ramp=2 * MINUTE)
    seconds = stage.dice.around(0.7, 1.5)
    stage.add(
        Slow(Where(op.key), when, seconds),
        Level(Where(op.role), when, "cpu", stage.dice.between(0.65, 0.78)),
        Level(Where(op.role), when, "rows_per_query", stage.dice.between(40_000, 90_000)),
    )
    stage.report(
        when,
        component=op.role,
        mechanism="slow-query",
        trigger="none",
        symptom="latency",
        hit=[Where(op.key)],
        statement=op.statement,
        table=op.route,
        span_name=f"{op.method} {op.route}",
        caller=stage.names[caller],
        added_seconds=seconds,
    )
