"""One zone's network loses packets. Calls into it are late or lost, though its servers are quick."""

from ..effects import Adjust, Where
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    system, zone = stage.system, stage.dice.pick(stage.system.zones)
    when, loss = stage.window(ramp=MINUTE, recovers=0.3), stage.dice.between(0.16, 0.24)
    ours = [role for role, component in system.components.items() if component.kind != "third-party"]
    inside = [role for role in ours if any(pod.zone == zone for pod in stage.pods_at(role, when.start))]
    stage.add(*(Adjust(Where(role, zone=zone), when, "packet_loss", loss) for role in ours))
    stage.report(
        when,
        component=zone,
        mechanism="network-degradation",
        symptom="latency",
        hit=[Where(role) for role in inside if system.graph.callers_of[role]],
        zone=zone,
        added_seconds=round(0.25 + 1.5 * loss, 3),
    )
