"""How much worse one load is than another, and which changes that harm comes from."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np

from ..chance import Floats
from ..effects import Adjust, Backlog, CallEffect, ScrapeGap, Traffic
from ..timeline.events import Event, Timeline
from ..truth import TRIGGERS, Change, Fault
from .load import Load

# A change is a fault's cause if, without it, at least this much of the fault's harm is gone.
_MOST = 0.8
# Work of this kind delays nothing.
_YIELDING = "low_priority_cpu"


def harm(load: Load, other: Load) -> Floats:
    """For each step and each thing that can suffer: how much worse off it is, where 1 is just noticeable."""
    ours, theirs = load.tables, other.tables
    seconds = (ours["seconds"] - theirs["seconds"]) / (0.02 + 0.25 * theirs["seconds"])
    shares = [(ours[name] - theirs[name]) / 0.015 for name in ("errors", "rejections", "failed_calls")]
    hidden = [(load.given[name] - other.given[name]) / 0.015 for name in ("skipped", "unscraped")]
    parts = (seconds, *shares, *hidden, (load.lag - other.lag) / 10)
    return np.concatenate(
        [np.broadcast_to(part, (len(part), load.period.steps)) for part in parts], dtype=np.float32
    )


class Causes:
    """Establishes what each change did by running the load without it."""

    def __init__(self, load: Load) -> None:
        self._load, self._timeline = load, load.timeline
        self._harm: dict[Hashable, Floats | None] = {_bearing(self._timeline): None}
        self._changes = [event for event in self._timeline.events if event.kind in TRIGGERS]

    def of_change(self, change: Change) -> Change:
        done = self._harm_of(change.id)
        undoes = any(
            event.id == change.id and event.waves and not event.waves[0].share for event in self._changes
        )
        # A rollback slows the calls that used to fail at once, and still does more good than harm.
        return replace(change, harmless=done is None or bool(done.max() < max(1, -done.min() * undoes)))

    def of_fault(self, fault: Fault) -> Fault:
        causes = list(self._causes(fault))
        triggers = fault.accepted.trigger or tuple(dict.fromkeys(event.kind for event in causes)) or ("none",)
        times = [record.time for event in causes for record in event.records if isinstance(record, Change)]
        return replace(
            fault,
            trigger=triggers[0],
            accepted=replace(fault.accepted, trigger=triggers),
            causes=tuple(event.id for event in causes),
            planted=min(times, default=fault.start),
        )

    def _causes(self, fault: Fault) -> Iterator[Event]:
        own = next(event for event in self._timeline.events if event.id == fault.id)
        whole = self._harm_of(own.id, *own.needs)
        if whole is None or whole.max() <= 0:
            return
        worst = whole >= whole.max() / 2
        for change in self._changes:
            done = self._harm_of(change.id)
            if done is not None and done[worst].sum(dtype=np.float64) >= _MOST * whole[worst].sum(
                dtype=np.float64
            ):
                yield change

    def _harm_of(self, *ids: str) -> Floats | None:
        """None if the load's inputs are the same without them."""
        if not self._could_matter(ids):
            return None
        timeline = self._timeline.defused(*ids)
        key = _bearing(timeline)
        if key not in self._harm:
            self._harm[key] = harm(self._load, Load(self._load.system, timeline, like=self._load))
        return self._harm[key]

    def _could_matter(self, ids: tuple[str, ...]) -> bool:
        """Spares a large timeline from being worked through for each routine change."""
        events = self._timeline.events
        changes = {event.continues or event.id for event in events if event.id in ids}
        involved = (event for event in events if event.id in ids or changes.intersection(event.needs))
        return any(_bears(effect) for event in involved for effect in event.effects)


def _bears(effect: object) -> bool:
    if isinstance(effect, Adjust):
        return effect.parameter != _YIELDING
    return isinstance(effect, CallEffect | ScrapeGap | Traffic | Backlog)


def _bearing(timeline: Timeline) -> Hashable:
    """What in a timeline can do harm. Timelines that agree in it need only one run."""
    applied = (
        one
        for kind in (Adjust, CallEffect, ScrapeGap)
        for one in timeline.applied(kind)
        if _bears(one.effect)
    )
    return frozenset((one.key, one.start, one.end, one.exposed) for one in applied), tuple(
        cause for kind in (Traffic, Backlog) for cause, _ in timeline.caused(kind)
    )
