"""One pod runs out of file descriptors, keeps passing its probes, and fails most requests."""

from ..effects import Fail, Where
from ..stage import Stage
from ..system.languages import LANGUAGES


def inject(stage: Stage) -> None:
    role = stage.victim(stage.find.services(failing=True, fixed=True))
    failure = LANGUAGES[stage.system.components[role].technology].out_of_files
    when = stage.window(recovers=0)
    pod = stage.dice.pick(stage.pods_at(role, when.start))
    share = stage.dice.between(0.8, 0.95)
    stage.add(Fail(Where(role, pod=pod.name), when, failure, share))
    stage.report(
        when,
        component=(role, pod.name),
        mechanism="bad-instance",
        symptom="errors",
        hit=[Where(role)],
        pod=pod.name,
        zone=pod.zone,
        error_type=failure.kind,
        message=failure.message,
        share=share,
    )
