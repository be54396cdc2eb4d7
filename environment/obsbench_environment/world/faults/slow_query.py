"""One statement gets a bad plan and scans its table."""

from ..effects import Adjust, Where
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    links = [link for link in stage.find.queries() if link.target.method != "INSERT"]
    link = stage.choose(links, lambda link: [link.called, link.caller])
    op, when, seconds = link.target, stage.window(ramp=2 * MINUTE), stage.dice.around(0.7, 1.5)
    work = stage.work_that_takes(op.key, seconds, when)
    stage.add(Adjust(Where(op.key), when, "work", plus=round(work / op.mean_seconds, 3)))
    stage.report(
        when,
        component=op.role,
        mechanism="slow-query",
        symptom="latency",
        hit=[Where(op.key)],
        statement=op.statement,
        table=op.route,
        span_name=f"{op.method} {op.route}",
        caller=stage.names[link.caller],
        added_seconds=seconds,
    )
