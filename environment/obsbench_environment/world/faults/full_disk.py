"""A volume fills within half an hour. From then on writes fail, while reads still work."""

from dataclasses import replace

from ..effects import Adjust, Where
from ..load.failures import DISK_FULL
from ..stage import Stage
from ..timeline.period import MINUTE


def inject(stage: Stage) -> None:
    components = stage.system.components
    links = stage.find.links(
        lambda link: link.target.writes and bool(components[link.called].device), "a busy write", failing=True
    )
    link = stage.choose(links, lambda link: [link.called, link.caller])
    store, failure = components[link.called], DISK_FULL[components[link.called].technology]
    when = stage.window(ramp=stage.dice.integer(18 * MINUTE, 30 * MINUTE), min_age=75 * MINUTE)
    period, full = stage.period, when.start + when.ramp
    used = store.demand.disk + store.demand.disk_growth * (period.start + full - period.origin)
    # It would go on growing if there were room.
    growing = replace(when, ramp=2 * when.ramp)
    stage.add(Adjust(Where(store.role), growing, "extra_disk", round(2 * (store.capacity.disk_size - used))))
    stage.report(
        when,
        component=store.role,
        mechanism="disk-full",
        symptom="errors",
        hit=[Where(op.key) for op in stage.system.graph.ops_of[store.role] if op.writes],
        volume=f"data-{store.name}-0",
        full_at=period.epoch(-(-full // period.step) * period.step),
        caller=stage.names[link.caller],
        error_type=failure.kind,
        message=failure.message,
    )
