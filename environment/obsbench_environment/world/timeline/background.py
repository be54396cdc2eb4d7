"""The untidiness of an ordinary day, which every world has: errors, warnings, changes, restarts, gaps."""

from ..chance import Dice
from ..effects import ALWAYS, Block, Fail, Restart, Say, ScrapeGap, Slow, When, Where
from ..load.failures import RESET
from ..stage import Stage
from .period import DAY, HOUR, MINUTE

_STORE_CHATTER = {
    "postgresql": (0.2, "checkpoint complete: wrote $n buffers"),
    "redis": (0.1, "Background saving terminated with success"),
}
# Routine changes are counted for a system of this many services and workers.
_USUAL_SERVICES = 20


def add_everyday_noise(stage: Stage, *, lull: bool = False) -> None:
    """With a `lull`, no request fails or is unusually slow for 40 minutes of the last five hours."""
    system, when = stage.system, ALWAYS
    dice = Dice("everyday", system.seed)
    if lull:
        end = stage.ago(1, 4)
        when = When(0, period=end, duty=1 - 40 * MINUTE / end)
    effects = [
        *(Fail(Where(one.target), when, one.failure, one.share) for one in system.everyday_failures),
        *(Say(Where(one.role), ALWAYS, one.level, one.message, one.per_minute) for one in system.chatter),
    ]
    for role, component in system.components.items():
        if component.technology in _STORE_CHATTER:
            per_minute, message = _STORE_CHATTER[component.technology]
            effects.append(Say(Where(role), ALWAYS, "info", message, per_minute * dice.between(0.5, 2)))
        if component.kind in ("service", "third-party") and role != system.entry and dice.chance(0.4):
            effects.append(Block(Where(role), when, RESET, dice.between(0.0001, 0.0004)))
        if component.kind in ("database", "third-party") or "traces" in component.lacks:
            effects.append(Slow(Where(role), when, dice.between(0.5, 1.3), dice.between(0.001, 0.003)))
    with stage.event("background", "everyday-noise"):
        stage.add(*effects)


def add_routine_changes(stage: Stage) -> None:
    """Some fall close to a fault, or in a healthy world to where one might have been."""
    dice, system, length = stage.dice, stage.system, stage.period.length
    focus = stage.focus(stage.faults[0]) if stage.faults else stage.window().start
    others = [role for role in system.apps if role != system.entry]
    spare = dice.shuffled([role for role in others if role not in stage.claimed] or others)
    rounds = max(1, round(length / DAY * max(1, len(system.apps) / _USUAL_SERVICES)))

    def near() -> When:
        return When(focus + dice.pick((-1, -1, 1)) * dice.integer(9 * MINUTE, 28 * MINUTE))

    def anytime() -> When:
        return When(dice.integer(HOUR, length - 6 * HOUR))

    latest = When(dice.integer(focus + 12 * MINUTE, length - 12 * MINUTE))
    close = [near(), latest] if dice.chance(0.9) else [near()]
    times = close + [anytime() for _ in range(dice.integer(2, 3) * rounds)]
    deploys = sorted(enumerate(times), key=lambda deploy: deploy[1].start)
    for number, when in deploys:
        role, canary = spare[number % len(spare)], when in close and dice.chance(0.25)
        # With several deploys of a service, one could begin before another is rolled back.
        rolled_back = when not in close and len(times) <= len(spare) and dice.chance(0.15)
        span = When(when.start, when.start + dice.integer(HOUR // 2, HOUR)) if rolled_back else when
        version = stage.deploy(role, span, incidental=True, canary=canary)
        if when in close:
            stage.decoy("harmless-deploy", role, when, version=version)
    for kind, change in (("harmless-config", stage.configure), ("harmless-flag", stage.flip_flag)):
        for _ in range(rounds):
            change(dice.pick(spare), anytime(), incidental=True)
        role, close_by = dice.pick(spare), dice.chance(0.6)
        when = near() if close_by else anytime()
        value = change(role, when, incidental=True)
        if close_by:
            stage.decoy(kind, role, when, value=value)
    for job, database in system.jobs.items():
        recent = database not in stage.claimed and dice.chance(0.3)
        last = near().start if recent else stage.ago(6, 25)
        for start in range(last, HOUR - 1, -DAY):
            stage.run_job(job, When(start, start + dice.integer(4 * MINUTE, 11 * MINUTE)), incidental=True)


def add_restarts_and_scrape_gaps(stage: Stage) -> None:
    """A few of each, which hurt nobody, and which are over six hours before `now`."""
    dice, system, length = stage.dice, stage.system, stage.period.length
    free = [role for role in system.apps if role not in stage.claimed]
    spare = [role for role in free if not stage.has_rollouts(role)] or free
    for role in dice.shuffled(spare)[: dice.integer(1, 2)]:
        slot = dice.pick(stage.pods_at(role, 0)).slot
        for hour in dice.shuffled(range(1, length // HOUR - 6))[: dice.integer(1, 3)]:
            time = hour * HOUR + dice.integer(0, 50 * MINUTE)
            pod = next(pod for pod in stage.pods_at(role, time) if pod.slot == slot)
            stage.add(Restart(pod.name, time, dice.pick(("Error", "Error", "OOMKilled"))))
    for role in dice.shuffled([role for role in spare if role != system.entry])[:2]:
        start = dice.integer(HOUR, length - 7 * HOUR)
        pod = dice.pick(stage.pods_at(role, start))
        when = When(start, start + dice.integer(3 * MINUTE, 14 * MINUTE))
        stage.add(ScrapeGap(Where(role, pod=pod.name), when))
