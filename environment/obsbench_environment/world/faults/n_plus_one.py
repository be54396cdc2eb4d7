"""A change makes a listing fetch its rows one by one."""

from typing import Any

from ..effects import ExtraCalls, Where
from ..stage import Stage
from ..system import role_of
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    _, op = stage.choose(
        stage.find.listings(), lambda listing: [listing[1].role, role_of(listing[1].calls[0].op)]
    )
    reads = (one for one in stage.system.graph.ops_of[role_of(op.calls[0].op)] if not one.writes)
    query, when = min(reads, key=lambda one: one.ms), stage.window()
    deployed = stage.dice.chance(2 / 3) and not stage.course.name
    cause: dict[str, Any] = (
        {"version": stage.deploy(op.role, when)} if deployed else {"flag": stage.flip_flag(op.role, when)}
    )
    times = stage.dice.integer(45, 75)
    stage.add(ExtraCalls(Where(op.key), when, query.key, times))
    stage.report(
        when,
        component=op.role,
        mechanism="n-plus-one",
        symptom="latency",
        hit=[Where(op.key)],
        visible_after=10 * MINUTE,
        database=stage.names[query.role],
        statement=query.statement,
        span_name=f"{query.method} {query.route}",
        queries_per_request=times,
        **cause,
    )
