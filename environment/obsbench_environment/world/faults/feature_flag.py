"""A flag turns on a code path that throws, or one that is slow."""

from ..effects import Fail, Slow, Where
from ..stage import Stage
from ..system.languages import LANGUAGES


def inject(stage: Stage) -> None:
    op = stage.choose(stage.find.operations(failing=True), lambda op: [op.role])
    bug = stage.dice.pick(LANGUAGES[stage.system.components[op.role].technology].bugs)
    when = stage.window(recovers=0.3)
    flag = stage.flip_flag(op.role, when)
    share, seconds = stage.dice.between(0.35, 0.55), stage.dice.between(1.0, 1.5)
    throws = stage.dice.chance(0.5) or stage.course.name == "creeping"
    stage.add(Fail(Where(op.key), when, bug, share) if throws else Slow(Where(op.key), when, seconds, share))
    stage.report(
        when,
        component=op.role,
        mechanism="code-error" if throws else "slow-code",
        symptom="errors" if throws else "latency",
        hit=[Where(op.key)],
        flag=flag,
        share=share,
        **({"error_type": bug.kind, "message": bug.message} if throws else {"added_seconds": seconds}),
    )
