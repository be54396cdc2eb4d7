"""A new version leaks memory. Each pod stalls near its limit, is killed, and starts over."""

from ..background import RESET
from ..effects import Block, Level, Restart, Slow, When, Where
from ..site import HISTORY, TICK
from ..stage import MINUTE, Stage

_DYING = 5 * MINUTE


def inject(stage: Stage) -> None:
    role = stage.victim(("cart", "search", "catalog", "payments", "checkout"))
    when = stage.window(recovers=0, min_age=100 * MINUTE)
    version = stage.deploy(role, when)
    life = stage.dice.integer(22, 32) * MINUTE
    kills = []
    for pod in stage.pods_at(role, HISTORY):
        where, born = Where(role, pod=pod.name), pod.born * TICK + 11
        dying = When(born + life - _DYING, period=life, duty=_DYING / life)
        stage.add(
            Level(where, When(born, ramp=life - MINUTE, period=life), "memory", 0.995),
            Slow(where, dying, 0.9, 0.6),
            Block(where, dying, RESET, 0.45),
            *(
                Restart(pod.name, time, "OOMKilled")
                for time in range(born + life, HISTORY - 2 * MINUTE, life)
            ),
        )
        kills.append(born + life)
    stage.report(
        when,
        component=role,
        mechanism="memory-leak",
        trigger="deploy",
        symptom="errors",
        hit=[Where(role)],
        visible_after=max(kills) + 2 * MINUTE - when.start,
        peak=(max(kills) + 3 * MINUTE) // MINUTE * MINUTE,
        version=version,
        previous_version=stage.site.versions[role],
        first_kill=stage.epoch(min(kills)),
        seconds_between_kills=life,
    )
