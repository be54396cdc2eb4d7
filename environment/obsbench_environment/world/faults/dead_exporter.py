"""A service's metrics endpoint stops answering. The service itself goes on serving."""

from ..effects import ScrapeGap, Where
from ..stage import Stage
from ..topology import ROLES, roles_of


def inject(stage: Stage) -> None:
    role = stage.victim([role for role in roles_of("service") if role != "gateway" and not ROLES[role].lacks])
    when = stage.window(recovers=0)
    configured = stage.dice.chance(0.5)
    if configured:
        stage.configure(role, when)
    stage.add(ScrapeGap(Where(role), when))
    stage.report(
        when,
        component=role,
        mechanism="telemetry-loss",
        trigger="config-change" if configured else "none",
        symptom="none",
        hit=[],
        pods=[pod.name for pod in stage.pods_at(role, when.start)],
    )
