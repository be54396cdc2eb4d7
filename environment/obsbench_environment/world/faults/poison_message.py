"""A worker cannot decode one message, never commits it, and so blocks its partition."""

from ..effects import Backlog, Fail, Failure, Where
from ..stage import MINUTE, Stage
from ..topology import PARTITIONS

_ERRORS = {
    "fulfilment": Failure(500, "java.lang.NumberFormatException", 'For input string: "2,5"', "readQuantity"),
    "notifications": Failure(
        500, "JSONDecodeError", "Invalid control character at: char 212", "decode_event"
    ),
}


def inject(stage: Stage) -> None:
    role = stage.victim(list(_ERRORS))
    when = stage.window(recovers=0)
    partition = stage.dice.integer(0, PARTITIONS - 1)
    stage.add(Backlog(role, when, 0, partition), Fail(Where(role, partition=partition), when, _ERRORS[role]))
    stage.report(
        when,
        component=role,
        mechanism="poison-message",
        trigger="none",
        symptom="backlog",
        hit=[Where(role)],
        visible_after=12 * MINUTE,
        consumer_group=stage.names[role],
        partition=partition,
        error_type=_ERRORS[role].kind,
        message=_ERRORS[role].message,
    )
