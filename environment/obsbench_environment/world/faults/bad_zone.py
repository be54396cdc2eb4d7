"""One zone's network loses packets. Calls into it are late or lost, though its servers are quick."""

from ..effects import Block, Failure, Level, Wait, Where
from ..stage import MINUTE, Stage
from ..topology import ROLES

_LOST = Failure(504, "dial_error", "dial tcp: i/o timeout")


def inject(stage: Stage) -> None:
    zone = stage.dice.pick(stage.site.zones)
    when = stage.window(ramp=MINUTE, recovers=0.3)
    seconds = stage.dice.between(0.45, 0.65)
    inside = [Where(key, zone=zone) for key, role in ROLES.items() if "metrics" not in role.lacks]
    stage.add(*(Level(where, when, "retransmits", 60) for where in inside))
    called = [where for where in inside if where.target != "gateway" and ROLES[where.target].kind != "worker"]
    for where in called:
        stage.add(Wait(where, when, seconds, 0.8), Block(where, when, _LOST, 0.05, seconds=0.75))
    stage.report(
        when,
        component=zone,
        mechanism="network-degradation",
        trigger="none",
        symptom="latency",
        hit=[where for where in called if stage.pods_in(where)],
        zone=zone,
        added_seconds=seconds,
    )
