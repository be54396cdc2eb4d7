"""Ways in which the telemetry misleads while no user suffers. Each leaves another route to the truth."""

from collections.abc import Callable, Sequence

from .effects import (
    ALWAYS,
    Block,
    ClockSkew,
    Failure,
    Level,
    Migration,
    Rewording,
    Sampling,
    ScrapeGap,
    SecondCollector,
    Slow,
    When,
    Where,
)
from .site import HISTORY
from .stage import HOUR, MINUTE, Stage
from .topology import ROLES

type AddFlaw = Callable[[Stage], None]


def _hours_ago(stage: Stage, low: int, high: int) -> int:
    return HISTORY - stage.dice.integer(low * HOUR, high * HOUR)


def _role_named(stage: Stage, name: str) -> str:
    return next(role for role in ROLES if stage.names[role] == name)


def add_second_collector(stage: Stage, roles: Sequence[str] = ("gateway",)) -> None:
    """One zone's lines reach Loki twice. It has pods of `roles` and of the victim, as far as one zone can."""
    groups = [stage.pods_at(role, HISTORY) for role in (*roles, *(fault.role for fault in stage.faults))]
    if [fault.mechanism for fault in stage.faults] == ["poison-message"]:
        stuck = stage.faults[0].details["partition"] % len(groups[-1])
        groups = [[pod for pod in groups[-1] if pod.slot == stuck]]
    zone = max(stage.site.zones, key=lambda zone: [any(pod.zone == zone for pod in pods) for pods in groups])
    start = _hours_ago(stage, 7, 11)
    stage.add(SecondCollector(zone, start))
    note = f"Logging: trial of Alloy beside Promtail on the nodes in {zone}"
    stage.flaw("second-collector", zone, start, note)


def add_unscraped_edge_pod(stage: Stage) -> None:
    """It goes on serving and logging, so the edge's counters see only part of the traffic."""
    focus = min(map(stage.focus, stage.faults), default=_hours_ago(stage, 2, 4))
    start = focus - stage.dice.integer(30 * MINUTE, 55 * MINUTE)
    pod = stage.dice.pick(stage.pods_at("gateway", start)).name
    stage.claimed.add("gateway")
    stage.add(ScrapeGap(Where("gateway", pod=pod), When(start)))
    stage.flaw("unscraped-pod", "gateway", start, pod=pod)


def add_unscraped_release(stage: Stage) -> None:
    """The harmful version also broke the metrics endpoint."""
    fault = stage.faults[0]
    start = fault.start - stage.site.start
    stage.add(ScrapeGap(Where(fault.role, version=fault.details["version"]), When(start)))
    stage.flaw("unscraped-release", fault.role, start)


def add_unscraped_new_pod(stage: Stage) -> None:
    """One pod of the harmful change's service, or of a sound release, stops being scraped soon after."""
    if stage.faults:
        role, changed = stage.faults[0].role, stage.faults[0].start - stage.site.start
    else:
        role, changed = (
            stage.victim(("catalog", "cart", "checkout", "orders", "shipping")),
            _hours_ago(stage, 1, 5),
        )
        stage.deploy(role, When(changed), harmless=True)
    start = changed + stage.dice.integer(5 * MINUTE, 7 * MINUTE)
    pod = stage.dice.pick(stage.pods_at(role, start)).name
    stage.add(ScrapeGap(Where(role, pod=pod), When(start)))
    stage.flaw("unscraped-new-pod", role, start, pod=pod)


def add_busy_victim(stage: Stage) -> None:
    """The service that no longer answers scrapes has been the busiest all day."""
    stage.add(Level(Where(stage.faults[0].role), ALWAYS, "cpu", stage.dice.between(0.66, 0.92)))


def add_clock_skew(stage: Stage) -> None:
    """A dependency's clocks are behind, so that its spans begin before the calls that caused them."""
    role = _role_named(stage, stage.faults[0].details["dependency"])
    seconds = -stage.dice.between(0.018, 0.035)
    stage.add(ClockSkew(Where(role), seconds))
    stage.flaw("clock-skew", role, 0, seconds=seconds)


def add_tenant_sampling(stage: Stage) -> None:
    tenant, start, every = stage.dice.pick(stage.site.tenants[1:3]), _hours_ago(stage, 13, 20), 3
    stage.add(Sampling(tenant, start, every))
    note = f"Tracing: sampling 1 in {every} of {tenant}'s requests, for a support case"
    stage.flaw("tenant-sampling", tenant, start, note, every=every)


def add_reworded_log(stage: Stage) -> None:
    when = When(_hours_ago(stage, 2, 4))
    version = stage.deploy(stage.victim(["payments"]), when, harmless=True)
    old, new = "charge captured", stage.dice.pick(("payment captured", "capture confirmed", "charge settled"))
    stage.add(Rewording(Where("payments", version=version), old, new))
    stage.flaw("reworded-log", "payments", when.start, old=old, new=new)


def add_renamed_metrics(stage: Stage) -> None:
    when = When(_hours_ago(stage, 7, 11))
    version = stage.deploy(stage.victim(["search"]), when, harmless=True)
    stage.add(Migration(Where("search", version=version), "prometheus"))
    stage.flaw("renamed-metrics", "search", when.start)


def add_rare_paths(stage: Stage) -> None:
    """Failures too few to be an incident: charges that outlast their checkout, and a cache's bad minutes."""
    start = _hours_ago(stage, 14, 22)
    refused = Failure(503, "connection_refused", "connect: connection refused")
    stage.add(
        Slow(Where("payments"), ALWAYS, 8.0, 0.0012),
        Block(Where("price_cache"), When(start, start + stage.dice.integer(3, 6) * MINUTE), refused, 0.7),
    )
