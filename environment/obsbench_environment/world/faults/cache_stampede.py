"""A cache no longer holds its working set, and the reads that miss swamp the database behind it."""

from ..effects import Adjust, When, Where
from ..stage import Stage
from ..timeline.period import MINUTE

# The database's CPU, against its limit: while it copes, and once it no longer does.
_COPING, _SWAMPED = 0.8, 1.1


def inject(stage: Stage) -> None:
    reader, read, query = stage.choose(stage.find.cached_reads(), lambda ops: [op.role for op in ops])
    system, cache, when = stage.system, stage.system.components[read.role], stage.window(ramp=MINUTE)
    limit = system.components[query.role].capacity.cpu_limit
    usual, by_misses = system.usual_utilisation(query.role), system.usual_cores(query.key) / limit

    def miss_ratio(utilisation: float, traffic: float) -> float:
        """The one that takes the database there, if a miss costs what it usually does."""
        return read.miss * (1 + (utilisation / traffic - usual) / by_misses)

    least, _ = stage.traffic_range(when.worsens or when.start, when.end)
    miss = stage.dice.between(0.82, 0.95)
    # The new misses are for other rows than the usual ones, and cost the database more or less to find.
    cost = round(miss_ratio(_SWAMPED, least) / miss, 4)
    phases = [(When(when.worsens or when.start, when.end), miss)]
    if when.worsens:
        _, most = stage.traffic_range(when.start, when.worsens)
        phases.insert(0, (When(when.start, when.worsens), min(0.45, miss_ratio(_COPING, most) / cost)))
    configured = stage.dice.chance(0.5) and not stage.course.name
    if configured:
        stage.configure(cache.role, when)
    for phase, ratio in phases:
        held = (1 - ratio) / (1 - read.miss)
        if configured:
            stage.add(Adjust(Where(cache.role), phase, "cache_size", round(cache.demand.working_set * held)))
        else:
            stage.add(
                Adjust(Where(cache.role), phase, "working_set", round(cache.capacity.cache_size / held))
            )
    stage.add(Adjust(Where(query.key), When(when.start, when.end), "follow_up", times=cost))
    stage.report(
        when,
        # With no change to point at, the service that fills the cache is as fair an answer.
        component=cache.role if configured else (cache.role, reader.role),
        mechanism="cache-misses",
        symptom="latency",
        hit=[Where(query.key)],
        reader=stage.names[reader.role],
        database=stage.names[query.role],
        statement=query.statement,
    )
