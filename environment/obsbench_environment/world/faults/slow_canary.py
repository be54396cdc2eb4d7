"""A canary pod runs a version that does far more work for each request, while its peers are fine."""

from ..effects import Adjust, Where
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    system, role = stage.system, stage.victim(stage.find.services(fixed=True))
    when = stage.window()
    previous = stage.pods_at(role, when.start)[-1].version
    version = stage.deploy(role, when, canary=True)
    seconds = stage.dice.between(0.8, 1.3)
    for op in system.graph.ops_of[role]:
        work = stage.work_that_takes(role, seconds, when)
        stage.add(Adjust(Where(op.key), when, "work", plus=round(work / op.mean_seconds, 3)))
    canary = next(pod for pod in stage.pods_at(role, when.start + 10 * MINUTE) if pod.version == version)
    stage.report(
        when,
        component=role,
        mechanism="slow-code",
        symptom="latency",
        hit=[Where(role)],
        visible_after=9 * MINUTE,
        version=version,
        previous_version=previous,
        pod=canary.name,
        added_seconds=seconds,
    )
