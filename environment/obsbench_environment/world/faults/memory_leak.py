"""A new version leaks memory. Each pod stalls near its limit, is killed, and starts over."""

from ..effects import Adjust, Where
from ..load.accumulation import KILLED_AFTER
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    role, period = stage.victim(stage.find.services(failing=True, fixed=True)), stage.period
    component, when = stage.system.components[role], stage.window(recovers=0, min_age=100 * MINUTE)
    previous = stage.pods_at(role, when.start)[-1].version
    version = stage.deploy(role, when)
    life = stage.dice.integer(22, 32) * MINUTE // period.step * period.step
    room = component.capacity.memory_limit - component.demand.memory
    stage.add(Adjust(Where(role), when, "memory_leak", round(room / (life - period.step / 2))))
    started = [-(-pod.born // period.step) * period.step for pod in stage.pods_at(role, period.length)]
    kills = [start + life - period.tick + KILLED_AFTER for start in started]
    stage.report(
        when,
        component=role,
        mechanism="memory-leak",
        symptom="errors",
        hit=[Where(role)],
        visible_after=max(kills) + 2 * MINUTE - when.start,
        peak=(max(kills) + 3 * MINUTE) // MINUTE * MINUTE,
        version=version,
        previous_version=previous,
        first_kill=period.epoch(min(kills)),
        seconds_between_kills=life,
    )
