"""A canary pod runs a slower version, while its peers are fine."""

from ..effects import Level, Slow, Where
from ..stage import MINUTE, Stage


def inject(stage: Stage) -> None:
    role = stage.victim(("catalog", "cart", "search", "checkout", "inventory", "pricing"))
    when = stage.window()
    version = stage.deploy(role, when, canary=True)
    canary = Where(role, version=version)
    seconds = stage.dice.between(0.8, 1.3)
    stage.add(Slow(canary, when, seconds), Level(canary, when, "cpu", stage.dice.between(0.55, 0.68)))
    stage.report(
        when,
        component=role,
        mechanism="slow-code",
        trigger="deploy",
        symptom="latency",
        hit=[canary],
        visible_after=9 * MINUTE,
        version=version,
        previous_version=stage.site.versions[role],
        pod=stage.pods[stage.pods_in(canary)[0]].name,
        added_seconds=seconds,
    )
