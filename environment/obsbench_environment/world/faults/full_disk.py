"""A volume fills within half an hour. From then on writes fail, while reads still work."""

from ..effects import Fail, Failure, Level, When, Where
from ..stage import MINUTE, Stage

_POSTGRES = Failure(500, "53100", 'could not extend file "base/16384/24576": wrote only 4096 of 8192 bytes')
_KAFKA = Failure(500, "KAFKA_STORAGE_ERROR", "the broker could not append to its log")
_WRITES = {
    "orders_db": ("orders", _POSTGRES, ("orders_db.insert", "orders_db.update")),
    "inventory_db": ("inventory", _POSTGRES, ("inventory_db.reserve",)),
    "broker": ("orders", _KAFKA, ("broker.publish",)),
}


def inject(stage: Stage) -> None:
    role = stage.victim(list(_WRITES))
    caller, failure, writes = _WRITES[role]
    stage.claimed.add(caller)
    when = stage.window(ramp=stage.dice.integer(18 * MINUTE, 30 * MINUTE), min_age=75 * MINUTE)
    full = When(when.start + when.ramp, when.end)
    stage.add(Level(Where(role), when, "disk", 1.0), *(Fail(Where(op), full, failure, 0.9) for op in writes))
    stage.report(
        when,
        component=role,
        mechanism="disk-full",
        trigger="none",
        symptom="errors",
        hit=[Where(op) for op in writes],
        volume=f"data-{stage.names[role]}-0",
        full_at=stage.epoch(full.start),
        caller=stage.names[caller],
        error_type=failure.kind,
        message=failure.message,
    )
