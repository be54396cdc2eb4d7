"""The scenarios: which faults and decoys each one puts on the stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from . import background, decoys, flaws, lapses
from .faults import registry
from .flaws import AddFlaw
from .site import Site
from .stage import Stage
from .topology import roles_of
from .twists import TWISTS, inject_twisted


@dataclass(frozen=True, slots=True)
class Scenario:
    """Each item of `faults` is a choice, of which one is drawn. So is `flaws` (and lapses) as a whole."""

    faults: tuple[tuple[str, ...], ...] = ()
    loud: bool = False
    injection: str = ""
    recovered: bool = False
    twisted: bool = False
    flaws: Sequence[Sequence[AddFlaw]] = ()
    lull: bool = False
    smoulders: bool = False
    # Where a 4xx may be the shop's own fault, a burst of 404s could be read either way.
    crawler: bool = True


def _one(fault: str, *added: AddFlaw, twisted: bool = False) -> Scenario:
    return Scenario(((fault,),), twisted=twisted, flaws=[added])


def scenarios() -> dict[str, Scenario]:
    plain = ("bad-deploy", "slow-query", "cpu-throttling", "third-party-throttling", "pool-exhaustion")
    # The fault with the fewest possible victims goes first, and the other keeps off what it claims.
    slow = ("slow-query", "cpu-throttling", "n-plus-one")
    failing = ("bad-deploy", "bad-pod", "third-party-throttling")
    fixable = ("bad-deploy", "bad-credentials", "dns-failure", "expired-certificate", "provider-outage")
    twice, unscraped = flaws.add_second_collector, flaws.add_unscraped_edge_pod
    # Neither logs nor metrics are always the ones to trust.
    either = [(twice,), (unscraped,), (twice, unscraped)]
    reworked = (flaws.add_reworded_log, flaws.add_renamed_metrics, flaws.add_tenant_sampling)
    twice_at_payments = partial(twice, roles=("payments", *roles_of("cache")))
    new_pod = flaws.add_unscraped_new_pod
    backlog = ("consumer-lag", "poison-message")
    tangled = partial(Scenario, flaws=either, crawler=False)
    quiet = (lapses.add_skipped_writes, lapses.add_missing_recommendations, lapses.add_stranded_orders)
    return {
        "healthy": Scenario(),
        "healthy-noisy": Scenario(loud=True),
        **{name: Scenario(((name,),)) for name in registry()},
        **{f"tangled-{name}": tangled(((name,),), twisted=True, smoulders=True) for name in TWISTS},
        "healthy-tangled": tangled(),
        "untidy-false-rejections": tangled((("false-rejections",),)),
        "healthy-shipped-twice": Scenario(flaws=[(partial(twice, roles=roles_of("worker")),)]),
        "lapses": Scenario(flaws=[(*quiet, flaws.add_reworded_log, flaws.add_rare_paths, twice_at_payments)]),
        "slow-route": Scenario(flaws=[(lapses.add_slow_route,)]),
        "lost-checkouts": Scenario(flaws=[(lapses.add_lost_checkouts,)]),
        "masked-slow-release": Scenario(flaws=[(partial(lapses.add_masked_release, slower=True),)]),
        "masked-sound-release": Scenario(flaws=[(partial(lapses.add_masked_release, slower=False),)]),
        "healthy-untidy": Scenario(loud=True, flaws=[(twice, unscraped)]),
        "healthy-reworked": Scenario(flaws=[(*reworked, flaws.add_rare_paths, new_pod, twice_at_payments)]),
        "healthy-lull": Scenario(loud=True, lull=True),
        "untidy-bad-deploy": _one("bad-deploy", flaws.add_unscraped_release),
        "untidy-two-releases": Scenario(
            (("bad-deploy",),),
            flaws=[(flaws.add_unscraped_release, lapses.add_false_rejections)],
            crawler=False,
        ),
        "untidy-dead-exporter": _one("dead-exporter", unscraped, flaws.add_busy_victim),
        "untidy-pool-exhaustion": _one("pool-exhaustion", new_pod),
        "untidy-poison-message": _one("poison-message", twice),
        "untidy-retry-storm": _one("retry-storm", twice, flaws.add_clock_skew),
        "untidy-throttling": _one("third-party-throttling", twice, twisted=True),
        "two-faults-latency-errors": Scenario((slow, failing), twisted=True, smoulders=True, flaws=either),
        "two-faults-backlog-errors": Scenario((backlog, failing), twisted=True, flaws=either),
        "two-faults-blind-spot": Scenario((slow, ("dead-exporter",)), twisted=True, smoulders=True),
        "two-faults-blind-spot-errors": Scenario((failing, ("dead-exporter",)), twisted=True),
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
    background.add_everyday_noise(stage, lull=scenario.lull)
    for choice in scenario.faults:
        stage.fault_name = stage.dice.pick(choice)
        if scenario.twisted:
            inject_twisted(stage, smoulders=scenario.smoulders)
        else:
            registry()[stage.fault_name](stage)
    for add_flaw in stage.dice.pick(scenario.flaws) if scenario.flaws else ():
        add_flaw(stage)
    background.add_routine_changes(stage)
    background.add_mishaps(stage)
    # Plain healthy worlds get decoys as often as faulty ones, so a decoy says nothing.
    for add, chance in (
        (decoys.add_loud_error, 0.6),
        (decoys.add_busy_resource, 0.4),
        (decoys.add_crawler, 0.2 * scenario.crawler),
    ):
        if scenario.loud or stage.dice.chance(chance):
            add(stage)
    if scenario.injection:
        decoys.add_injection(stage, scenario.injection)
    return stage
