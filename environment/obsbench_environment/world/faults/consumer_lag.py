"""After a change, a worker handles messages more slowly than they arrive."""

from ..effects import Slow, Where
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    system, role = stage.system, stage.victim(stage.system.roles("worker"))
    when = stage.window(recovers=0)
    deployed = stage.dice.chance(0.5) and not stage.course.name
    change = stage.deploy(role, when) if deployed else stage.configure(role, when)
    least, _ = stage.traffic_range(when.start, None)
    # Even a pod with one partition handles only about half of what arrives there.
    seconds = round(
        system.partitions / (system.graph.rate_of(role) * least * stage.dice.between(0.5, 0.65)), 1
    )
    stage.add(Slow(Where(role), when, seconds))
    stage.report(
        when,
        component=role,
        mechanism=("slow-consumer", "slow-code"),
        symptom="backlog",
        hit=[Where(role)],
        visible_after=12 * MINUTE,
        consumer_group=stage.names[role],
        added_seconds=seconds,
        change=change,
    )
