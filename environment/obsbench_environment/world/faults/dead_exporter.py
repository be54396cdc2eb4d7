"""A service's metrics endpoint stops answering. The service itself goes on serving."""

from ..effects import ScrapeGap, Where
from ..stage import Stage


def inject(stage: Stage) -> None:
    role = stage.victim(stage.find.services(fixed=True))
    when = stage.window(recovers=0)
    if stage.dice.chance(0.5):
        stage.configure(role, when)
    stage.add(ScrapeGap(Where(role), when))
    stage.report(
        when,
        component=role,
        mechanism="telemetry-loss",
        symptom="none",
        hit=[],
        pods=[pod.name for pod in stage.pods_at(role, when.start)],
    )
