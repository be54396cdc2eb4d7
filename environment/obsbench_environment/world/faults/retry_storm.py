"""A caller gets a short timeout and many retries. They slow the dependency, so that more of them time out."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from ..effects import RetryPolicy, Where
from ..load.laws import NETWORK_SECONDS
from ..stage import Stage
from ..system import System
from ..timeline.candidates import Link

# The share of calls that fail on every attempt: at least this at the quietest time, and if it can be, at
# most that at the busiest, so that retries still rescue some requests.
_LEAST_LOST, _MOST_LOST = 0.18, 0.6


@dataclass(frozen=True, slots=True)
class _Storm:
    link: Link
    retries: int
    timeout: float
    worst: float


def inject(stage: Stage) -> None:
    system, fixed, when = stage.system, stage.find.services(fixed=True), stage.window()

    def is_plain(link: Link) -> bool:
        """Retrying a payment or a publication would do harm of another kind."""
        stores = (
            system.components[role].kind in ("database", "cache")
            for role in system.graph.called_by[link.called]
        )
        return link.called in fixed and all(stores)

    links = stage.find.links(is_plain, "a busy call to a service that only reads stores", failing=True)
    traffic = stage.traffic_range(when.start, when.end)
    storms = [_storm(system, link, retries, *traffic) for link in links for retries in (4, 5, 6)]
    limit = max(_MOST_LOST, min(storm.worst for storm in storms))
    storm = stage.choose(
        [one for one in storms if one.worst <= limit], lambda one: [one.link.caller, one.link.called]
    )
    link, revision = storm.link, stage.configure(storm.link.caller, when)
    stage.add(RetryPolicy(Where(link.target.key, caller=link.caller), when, storm.timeout, storm.retries))
    stage.report(
        when,
        component=link.caller,
        mechanism="retry-storm",
        symptom="errors",
        hit=[Where(link.target.key)],
        revision=revision,
        dependency=stage.names[link.called],
        max_attempts=storm.retries + 1,
        timeout=storm.timeout,
    )


def _storm(system: System, link: Link, retries: int, least: float, most: float) -> _Storm:
    """With the longest timeout that sets it off, by a sketch of the load with this one loop in it."""
    graph, op = system.graph, link.target
    theirs = (
        sum(path.rate for path in graph.paths_to[op.key] if path.caller == link.caller) / graph.rate[op.key]
    )
    taken = theirs * system.usual_cores(op.key) / system.components[op.role].capacity.cpu_limit
    usual = system.usual_utilisation(op.role)
    calls = [1.3 * system.operations[call.op].mean_seconds for call in op.calls if not call.on_miss]

    def lost(timeout: float, traffic: float) -> float:
        share = 0.0
        for _ in range(20):
            attempts = sum(share**retry for retry in range(retries + 1))
            parts = [op.mean_seconds / max(1 - (usual + taken * (attempts - 1)) * traffic, 0.01), *calls]
            mean = sum(parts) + 1.5 * NETWORK_SECONDS * len(parts)
            sigma = op.spread * math.hypot(*parts) / mean
            share = round(1 - NormalDist(-(sigma**2) / 2, sigma).cdf(math.log(timeout / mean)), 4)
        return share ** (retries + 1)

    timeout = round(2 * (op.mean_seconds + sum(calls)), 4)
    while lost(timeout, least) < _LEAST_LOST:
        timeout = math.floor(timeout * 9600) / 10_000
    return _Storm(link, retries, timeout, lost(timeout, most))
