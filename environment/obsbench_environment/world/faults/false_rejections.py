"""A change makes a service turn down one client's valid requests, in the words of an everyday 4xx."""

from typing import Any

from ..effects import Fail, Failure, When, Where
from ..stage import Stage
from ..system import Operation
from ..timeline.period import MINUTE


def rejected_client(stage: Stage) -> str:
    """One request in six comes from it."""
    return stage.system.vocabulary.clients[1]


def reject(stage: Stage, op: Operation, failure: Failure, when: When) -> None:
    stage.add(Fail(Where(op.key, client=rejected_client(stage)), when, failure))


def inject(stage: Stage) -> None:
    op, failure = stage.choose(stage.find.rejecting(), lambda place: [place[0].role])
    when = stage.window(recovers=0, min_age=90 * MINUTE)
    deployed = stage.dice.chance(0.5)
    cause: dict[str, Any] = (
        {"version": stage.deploy(op.role, when)} if deployed else {"flag": stage.flip_flag(op.role, when)}
    )
    reject(stage, op, failure, when)
    stage.report(
        when,
        component=op.role,
        mechanism="code-error",
        symptom="rejections",
        hit=[Where(op.key, caller=stage.system.entry)],
        visible_after=15 * MINUTE,
        client=rejected_client(stage),
        status=failure.status,
        **cause,
    )
