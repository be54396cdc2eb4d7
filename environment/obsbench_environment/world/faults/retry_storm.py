"""A caller gets a short timeout and many retries, and its retries keep the dependency saturated."""

import math

from ..effects import RetryPolicy, Where
from ..stage import Stage
from ..timeline.candidates import Link

_SATURATED = 1.08
_MOST_RETRIES = 12


def inject(stage: Stage) -> None:
    system, fixed = stage.system, stage.find.services(fixed=True)

    def taken(link: Link) -> float:
        """The share of the dependency's CPU that this caller's requests take on an average day."""
        part = sum(path.rate for path in system.graph.paths_to[link.target.key] if path.caller == link.caller)
        cores = system.usual_cores(link.target.key) * part / system.graph.rate[link.target.key]
        return cores / system.components[link.called].capacity.cpu_limit

    links = stage.find.links(
        # Retrying a payment or a publication would do harm of another kind.
        lambda link: link.called in fixed and not _has_side_effects(stage, link),
        "a busy call between two services",
        failing=True,
    )
    # The storm would saturate the dependency's own dependencies too.
    links = [
        link for link in links if not set(system.graph.called_by[link.called]) & set(system.apps)
    ] or links
    most = max(map(taken, links))
    link = stage.choose(
        [one for one in links if taken(one) >= 0.6 * most], lambda one: [one.caller, one.called]
    )
    when = stage.window()
    revision = stage.configure(link.caller, when)
    least, _ = stage.traffic_range(when.start, when.end)
    needed = (_SATURATED / least - system.usual_utilisation(link.called)) / taken(link)
    retries = min(max(math.ceil(needed), stage.dice.integer(4, 6)), _MOST_RETRIES)
    # Below its usual answer, so that most first attempts time out.
    timeout = max(1, round(link.target.ms * 0.8)) / 1000
    stage.add(RetryPolicy(Where(link.target.key, caller=link.caller), when, timeout, retries))
    stage.report(
        when,
        component=link.caller,
        mechanism="retry-storm",
        symptom="errors",
        hit=[Where(link.target.key)],
        revision=revision,
        dependency=stage.names[link.called],
        max_attempts=retries + 1,
        timeout=timeout,
    )


def _has_side_effects(stage: Stage, link: Link) -> bool:
    system = stage.system
    below = {path.ops[-1].role for path in system.graph.paths if link.target in path.ops}
    return any(system.components[role].kind in ("third-party", "queue") for role in below)
