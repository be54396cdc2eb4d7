"""Ways in which the telemetry misleads while no user suffers. Each leaves another route to the truth."""

from collections.abc import Callable, Sequence

from ..effects import (
    ALWAYS,
    Block,
    ClockSkew,
    Failure,
    Migration,
    Rewording,
    Sampling,
    ScrapeGap,
    SecondCollector,
    Slow,
    When,
    Where,
)
from ..stage import Stage
from ..system.conventions import PROMETHEUS
from .decoys import keep_busy
from .period import MINUTE

_OTHER_WORDINGS = ("payment captured", "capture confirmed", "charge settled")


def add_second_collector(stage: Stage, roles: Callable[[Stage], Sequence[str]] | None = None) -> None:
    """One zone's lines reach Loki twice. It has pods of `roles` and of the victim, as far as one zone can."""
    victims = [fault.role for fault in stage.faults if fault.role in stage.names]
    wanted = (*(roles(stage) if roles else [stage.system.entry]), *victims)
    groups = [stage.pods_at(role, stage.period.length) for role in wanted]
    if [fault.mechanism for fault in stage.faults] == ["poison-message"]:
        stuck = stage.faults[0].details["partition"] % len(groups[-1])
        groups = [[pod for pod in groups[-1] if pod.slot == stuck]]
    zone = max(
        stage.system.zones, key=lambda zone: [any(pod.zone == zone for pod in pods) for pods in groups]
    )
    start = stage.ago(7, 11)
    stage.add(SecondCollector(zone, start))
    note = f"Logging: trial of Alloy beside Promtail on the nodes in {zone}"
    stage.telemetry_defect("second-collector", zone, start, note)


def add_unscraped_edge_pod(stage: Stage) -> None:
    """It goes on serving and logging, so the edge's counters see only part of the traffic."""
    focus, entry = min(map(stage.focus, stage.faults), default=stage.ago(2, 4)), stage.system.entry
    start = focus - stage.dice.integer(30 * MINUTE, 55 * MINUTE)
    pod = stage.dice.pick(stage.pods_at(entry, start)).name
    stage.claimed.add(entry)
    stage.add(ScrapeGap(Where(entry, pod=pod), When(start)))
    stage.telemetry_defect("unscraped-pod", entry, start, pod=pod)


def add_unscraped_release(stage: Stage) -> None:
    """The harmful version also broke the metrics endpoint."""
    fault = stage.faults[0]
    start = fault.start - stage.period.start
    stage.add(ScrapeGap(Where(fault.role, version=fault.details["version"]), When(start)))
    stage.telemetry_defect("unscraped-release", fault.role, start)


def add_unscraped_new_pod(stage: Stage) -> None:
    """One pod of the harmful change's service, or of a sound release, stops being scraped soon after."""
    if stage.faults:
        role, changed = stage.faults[0].role, stage.faults[0].start - stage.period.start
    else:
        components = stage.system.components
        plain = [
            role for role in stage.find.services(fixed=True) if components[role].convention is PROMETHEUS
        ]
        role, changed = stage.victim(plain), stage.ago(1, 5)
        stage.deploy(role, When(changed), incidental=True)
    start = changed + stage.dice.integer(5 * MINUTE, 7 * MINUTE)
    pod = stage.dice.pick(stage.pods_at(role, start)).name
    stage.add(ScrapeGap(Where(role, pod=pod), When(start)))
    stage.telemetry_defect("unscraped-new-pod", role, start, pod=pod)


def add_busy_victim(stage: Stage) -> None:
    """The service that no longer answers scrapes has been the busiest all day."""
    keep_busy(stage, stage.faults[0].role, ALWAYS, stage.dice.between(0.62, 0.86))


def add_clock_skew(stage: Stage) -> None:
    """A dependency's clocks are behind, so that its spans begin before the calls that caused them."""
    role = next(role for role, name in stage.names.items() if name == stage.faults[0].details["dependency"])
    seconds = -stage.dice.between(0.018, 0.035)
    stage.add(ClockSkew(Where(role), seconds))
    stage.telemetry_defect("clock-skew", role, 0, seconds=seconds)


def add_tenant_sampling(stage: Stage) -> None:
    tenant, start, every = stage.dice.pick(list(stage.system.tenants)[1:3]), stage.ago(13, 20), 3
    stage.add(Sampling(tenant, start, every))
    note = f"Tracing: sampling 1 in {every} of {tenant}'s requests, for a support case"
    stage.telemetry_defect("tenant-sampling", tenant, start, note, every=every)


def add_reworded_log(stage: Stage) -> None:
    role, when = stage.victim([stage.find.payment().role]), When(stage.ago(2, 4))
    version = stage.deploy(role, when)
    old, new = stage.system.components[role].payment_log, stage.dice.pick(_OTHER_WORDINGS)
    stage.add(Rewording(Where(role, version=version), old, new))
    stage.telemetry_defect("reworded-log", role, when.start, old=old, new=new)


def add_renamed_metrics(stage: Stage) -> None:
    when, role = When(stage.ago(7, 11)), stage.victim(stage.find.in_milliseconds())
    stage.add(Migration(Where(role, version=stage.deploy(role, when)), PROMETHEUS))
    stage.telemetry_defect("renamed-metrics", role, when.start)


def add_rare_paths(stage: Stage) -> None:
    """Failures too few to be an incident: payments that outlast their caller, and a cache's bad minutes."""
    start, (_, read, _) = stage.ago(14, 22), stage.find.cached_reads()[-1]
    refused = Failure(503, "connection_refused", "connect: connection refused")
    stage.add(
        Slow(Where(stage.find.payment().role), ALWAYS, 8.0, 0.0012),
        Block(Where(read.role), When(start, start + stage.dice.integer(3, 6) * MINUTE), refused, 0.7),
    )
