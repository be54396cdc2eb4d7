"""A new version throws on a share of its requests."""

from ..effects import Fail, Where
from ..stage import Stage
from ..system.languages import LANGUAGES
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    role = stage.victim(stage.find.services(failing=True))
    bug = stage.dice.pick(LANGUAGES[stage.system.components[role].technology].bugs)
    when = stage.window()
    previous = stage.pods_at(role, when.start)[-1].version
    version = stage.deploy(role, when)
    share = stage.dice.between(0.25, 0.45)
    stage.add(Fail(Where(role), when, bug, share))
    stage.report(
        when,
        component=role,
        mechanism="code-error",
        symptom="errors",
        hit=[Where(role)],
        visible_after=10 * MINUTE,
        version=version,
        previous_version=previous,
        error_type=bug.kind,
        message=bug.message,
        share=share,
    )
