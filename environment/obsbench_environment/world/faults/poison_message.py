"""A worker cannot decode one message, never commits it, and so blocks its partition."""

from ..effects import Backlog, Fail, When, Where
from ..stage import Stage
from ..system.languages import LANGUAGES
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    role, step = stage.victim(stage.system.roles("worker")), stage.period.step
    failure = LANGUAGES[stage.system.components[role].technology].bad_message
    when = When(stage.window(recovers=0).start // step * step)
    partition = stage.dice.integer(0, stage.system.partitions - 1)
    stage.add(Backlog(role, when, 0, partition), Fail(Where(role, partition=partition), when, failure))
    stage.report(
        when,
        component=role,
        mechanism="poison-message",
        symptom="backlog",
        hit=[Where(role)],
        visible_after=12 * MINUTE,
        consumer_group=stage.names[role],
        partition=partition,
        error_type=failure.kind,
        message=failure.message,
    )
