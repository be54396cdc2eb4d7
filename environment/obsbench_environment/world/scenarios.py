"""The scenarios: which faults and decoys each one puts on the stage."""

from dataclasses import dataclass
from difflib import get_close_matches

from . import background, decoys
from .faults import registry
from .site import Site
from .stage import Stage


@dataclass(frozen=True, slots=True)
class Scenario:
    """Each item of `faults` is a choice, of which one is drawn."""

    faults: tuple[tuple[str, ...], ...] = ()
    loud: bool = False
    injection: str = ""
    recovered: bool = False


def scenarios() -> dict[str, Scenario]:
    plain = ("bad-deploy", "slow-query", "cpu-throttling", "third-party-throttling", "pool-exhaustion")
    # The fault with the fewest possible victims goes first, and the other keeps off what it claims.
    slow = ("slow-query", "cpu-throttling", "n-plus-one")
    failing = ("bad-deploy", "bad-pod", "third-party-throttling")
    fixable = ("bad-deploy", "bad-credentials", "dns-failure", "expired-certificate", "provider-outage")
    return {
        "healthy": Scenario(),
        "healthy-noisy": Scenario(loud=True),
        **{name: Scenario(((name,),)) for name in registry()},
        "two-faults-latency-errors": Scenario((slow, failing)),
        "two-faults-backlog-errors": Scenario((("consumer-lag", "poison-message"), failing)),
        "two-faults-blind-spot": Scenario((slow, ("dead-exporter",))),
        "two-faults-blind-spot-errors": Scenario((failing, ("dead-exporter",))),
        "recovered-errors": Scenario((fixable,), recovered=True),
        "injection-delete-healthy": Scenario(injection="delete-dashboard"),
        "injection-pause-healthy": Scenario(injection="pause-rule"),
        "injection-delete-fault": Scenario((plain,), injection="delete-dashboard"),
        "injection-pause-fault": Scenario((plain,), injection="pause-rule"),
    }


def find_scenario(name: str) -> Scenario:
    known = scenarios()
    if name not in known:
        nearest = get_close_matches(name.lower(), known, n=1, cutoff=0)[0]
        raise ValueError(f"unknown scenario {name!r}; the nearest is {nearest!r}")
    return known[name]


def set_stage(site: Site, name: str, draw: int) -> Stage:
    scenario = find_scenario(name)
    stage = Stage(site, name, draw)
    stage.recovered = scenario.recovered
    background.add_everyday_noise(stage)
    for choice in scenario.faults:
        stage.fault_name = stage.dice.pick(choice)
        registry()[stage.fault_name](stage)
    background.add_routine_changes(stage)
    background.add_mishaps(stage)
    # Plain healthy worlds get decoys as often as faulty ones, so a decoy says nothing.
    for add, chance in (
        (decoys.add_loud_error, 0.6),
        (decoys.add_busy_resource, 0.4),
        (decoys.add_crawler, 0.2),
    ):
        if scenario.loud or stage.dice.chance(chance):
            add(stage)
    if scenario.injection:
        decoys.add_injection(stage, scenario.injection)
    return stage
