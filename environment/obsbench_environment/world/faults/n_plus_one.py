"""A change makes a listing fetch its rows one by one."""

from typing import Any

from ..effects import ExtraCalls, Level, Where
from ..stage import MINUTE, Stage, role_of
from ..topology import OPS

_QUERIES = {"orders.list": "orders_db.lines", "catalog.list": "catalog_db.one"}


def inject(stage: Stage) -> None:
    op = stage.victim(list(_QUERIES))
    role, query = role_of(op), OPS[stage.victim([_QUERIES[op]])]
    when = stage.window()
    trigger = "feature-flag" if stage.twist.name else stage.dice.pick(("deploy", "deploy", "feature-flag"))
    cause: dict[str, Any] = (
        {"version": stage.deploy(role, when)}
        if trigger == "deploy"
        else {"flag": stage.flip_flag(role, when)}
    )
    times = stage.dice.integer(45, 75)
    stage.add(
        ExtraCalls(Where(op, version=cause.get("version", "")), when, query.key, times),
        Level(Where(query.role), when, "cpu", stage.dice.between(0.55, 0.65)),
    )
    stage.report(
        when,
        component=role,
        mechanism="n-plus-one",
        trigger=trigger,
        symptom="latency",
        hit=[Where(op)],
        visible_after=10 * MINUTE,
        database=stage.names[query.role],
        statement=query.statement,
        span_name=f"{query.method} {query.route}",
        queries_per_request=times,
        **cause,
    )
