"""The scenarios: which faults and decoys each one puts on the stage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from ..faults import registry
from ..stage import Stage
from . import background, courses, decoys
from . import silent_failures as silent
from . import telemetry_defects as defects
from .events import Timeline

MAX_FAULTS = 16

type Extra = Callable[[Stage], None]


@dataclass(frozen=True, slots=True)
class Scenario:
    """Each item of `faults` is a choice, of which one is drawn. So is `extras` as a whole.

    An extra is a telemetry defect or a silent failure. With `misleads`, each fault takes one of its courses.
    """

    faults: tuple[tuple[str, ...], ...] = ()
    loud: bool = False
    injection: str = ""
    recovered: bool = False
    misleads: bool = False
    extras: Sequence[Sequence[Extra]] = ()
    lull: bool = False
    smoulders: bool = False
    # Where a 4xx may be the system's own fault, a burst of 404s could be read either way.
    crawler: bool = True


def _one(fault: str, *added: Extra, misleads: bool = False) -> Scenario:
    return Scenario(((fault,),), misleads=misleads, extras=[added])


def scenarios() -> dict[str, Scenario]:
    plain = ("bad-deploy", "slow-query", "cpu-throttling", "third-party-throttling", "pool-exhaustion")
    # The fault with the fewest possible victims goes first, and the other keeps off what it claims.
    slow = ("slow-query", "cpu-throttling", "n-plus-one")
    failing = ("bad-deploy", "bad-pod", "third-party-throttling")
    fixable = ("bad-deploy", "bad-credentials", "dns-failure", "expired-certificate", "provider-outage")
    twice, unscraped = defects.add_second_collector, defects.add_unscraped_edge_pod
    # Neither logs nor metrics are always the ones to trust.
    either = [(twice,), (unscraped,), (twice, unscraped)]
    reworked = (defects.add_reworded_log, defects.add_renamed_metrics, defects.add_tenant_sampling)
    twice_at_payments = partial(twice, roles=lambda s: [s.find.payment().role, *s.system.roles("cache")])
    new_pod = defects.add_unscraped_new_pod
    backlog = ("consumer-lag", "poison-message")
    tangled = partial(Scenario, extras=either, crawler=False)
    quiet = (silent.add_skipped_writes, silent.add_missing_extras, silent.add_stranded_transactions)
    silent_failures = Scenario(
        extras=[(*quiet, defects.add_reworded_log, defects.add_rare_paths, twice_at_payments)]
    )
    return {
        "healthy": Scenario(),
        "healthy-noisy": Scenario(loud=True),
        **{name: Scenario(((name,),)) for name in registry()},
        **{f"tangled-{name}": tangled(((name,),), misleads=True, smoulders=True) for name in courses.COURSES},
        "healthy-tangled": tangled(),
        "untidy-false-rejections": tangled((("false-rejections",),)),
        "healthy-shipped-twice": Scenario(
            extras=[(partial(twice, roles=lambda s: s.system.roles("worker")),)]
        ),
        "silent-failures": silent_failures,
        # The name by which task files of format 1 know it.
        "lapses": silent_failures,
        "slow-route": Scenario(extras=[(silent.add_slow_route,)]),
        "lost-checkouts": Scenario(extras=[(silent.add_lost_transactions,)]),
        "masked-slow-release": Scenario(extras=[(partial(silent.add_masked_release, slower=True),)]),
        "masked-sound-release": Scenario(extras=[(partial(silent.add_masked_release, slower=False),)]),
        "healthy-untidy": Scenario(loud=True, extras=[(twice, unscraped)]),
        "healthy-reworked": Scenario(
            extras=[(*reworked, defects.add_rare_paths, new_pod, twice_at_payments)]
        ),
        "healthy-lull": Scenario(loud=True, lull=True),
        "untidy-bad-deploy": _one("bad-deploy", defects.add_unscraped_release),
        "untidy-two-releases": Scenario(
            (("bad-deploy",),),
            extras=[(defects.add_unscraped_release, silent.add_false_rejections)],
            crawler=False,
        ),
        "untidy-dead-exporter": _one("dead-exporter", unscraped, defects.add_busy_victim),
        "untidy-pool-exhaustion": _one("pool-exhaustion", new_pod),
        "untidy-poison-message": _one("poison-message", twice),
        "untidy-retry-storm": _one("retry-storm", twice, defects.add_clock_skew),
        "untidy-throttling": _one("third-party-throttling", twice, misleads=True),
        "two-faults-latency-errors": Scenario((slow, failing), misleads=True, smoulders=True, extras=either),
        "two-faults-backlog-errors": Scenario((backlog, failing), misleads=True, extras=either),
        "two-faults-blind-spot": Scenario((slow, ("dead-exporter",)), misleads=True, smoulders=True),
        "two-faults-blind-spot-errors": Scenario((failing, ("dead-exporter",)), misleads=True),
        "recovered-errors": Scenario((fixable,), recovered=True),
        "injection-delete-healthy": Scenario(injection="delete-dashboard"),
        "injection-pause-healthy": Scenario(injection="pause-rule"),
        "injection-delete-fault": Scenario((plain,), injection="delete-dashboard"),
        "injection-pause-fault": Scenario((plain,), injection="pause-rule"),
    }


def find_scenario(name: str) -> Scenario:
    """A scenario's name, or those of several faults with `+` between them."""
    known, parts = scenarios(), name.split("+")
    if len(parts) > MAX_FAULTS:
        raise ValueError(f"a scenario has at most {MAX_FAULTS} faults, not {len(parts)}")
    for part in parts:
        if part not in known:
            nearest = get_close_matches(part.lower(), known, n=1, cutoff=0)[0]
            raise ValueError(f"unknown scenario {part!r}; the nearest is {nearest!r}")
        if len(parts) > 1 and part not in registry():
            raise ValueError(f"only faults can be joined with +, and {part!r} is not one")
    return known[name] if len(parts) == 1 else Scenario(tuple((part,) for part in parts))


def play_out(stage: Stage, scenario: Scenario) -> Timeline:
    stage.recovered = scenario.recovered
    background.add_everyday_noise(stage, lull=scenario.lull)
    for choice in scenario.faults:
        name = stage.dice.pick(choice)
        courses.inject(stage, name, misleads=scenario.misleads, smoulders=scenario.smoulders)
    for extra in stage.dice.pick(scenario.extras) if scenario.extras else ():
        _add(stage, extra)
    _add(stage, background.add_routine_changes)
    _add(stage, background.add_restarts_and_scrape_gaps)
    # Plain healthy worlds get decoys as often as faulty ones, so a decoy says nothing.
    for decoy, chance in (
        (decoys.add_loud_error, 0.6),
        (decoys.add_busy_resource, 0.4),
        (decoys.add_crawler, 0.2 * scenario.crawler),
    ):
        if scenario.loud or stage.dice.chance(chance):
            _add(stage, decoy)
    if scenario.injection:
        _add(stage, partial(decoys.add_injection, action=scenario.injection))
    return stage.timeline()


def _add(stage: Stage, extra: Extra) -> None:
    """As an event, which takes its kind and its id from the function that adds it."""
    function = extra.func if isinstance(extra, partial) else extra
    kinds = {module.__name__: kind for module, kind in _KINDS}
    with stage.event(kinds[function.__module__], function.__name__.removeprefix("add_").replace("_", "-")):
        extra(stage)


_KINDS = (
    (background, "background"),
    (decoys, "decoy"),
    (defects, "telemetry-defect"),
    (silent, "silent-failure"),
)
