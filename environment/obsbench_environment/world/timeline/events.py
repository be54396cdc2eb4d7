"""Events, what each one does, and the timelines that lack one."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any

from ..chance import Floats
from ..effects import Effect, Placed, Rollout, Where
from ..system import role_of
from ..truth import Record
from .period import FOREVER, Period
from .pods import ANY_POD, PodFilter

_TIME_FIELDS = frozenset(("time", "start", "end", "renewed", "worsens"))


@dataclass(frozen=True, slots=True)
class Wave:
    """Who is exposed to a change from `time` until its next wave. Every field that is set narrows them.

    `share` is of the requests, and 0 undoes the change. With `at_restart`, a pod is exposed only if it
    started after `time`.
    """

    time: int
    share: float = 1.0
    tenants: tuple[str, ...] = ()
    pods: tuple[str, ...] = ()
    version: str = ""
    at_restart: bool = False


@dataclass(frozen=True, slots=True)
class Event:
    """`kind` is a trigger, `fault`, `silent-failure`, `telemetry-defect`, `decoy` or `background`.

    An event goes when one that it `needs` goes, and its effects reach only those whom that one exposes.
    A later step of a change, such as its rollback, `continues` it with more waves.
    """

    id: str
    kind: str
    effects: tuple[Effect, ...] = ()
    needs: tuple[str, ...] = ()
    # The role that a change is made to.
    role: str = ""
    waves: tuple[Wave, ...] = ()
    continues: str = ""
    # What the truth says of it, apart from what only a run can tell.
    records: tuple[Record, ...] = ()


@dataclass(frozen=True, slots=True)
class Applied[E: Placed]:
    """An effect, on those who are exposed to it from `start` to `end`. `cause` is its event's id."""

    effect: E
    cause: str
    # Keys its random draws.
    key: str
    start: int
    end: int
    exposed: float
    # None stands for all.
    tenants: tuple[str, ...] | None
    pods: PodFilter
    calling_pods: PodFilter

    @property
    def where(self) -> Where:
        return self.effect.where

    def strength(self, times: Floats) -> Floats:
        strength = self.effect.when.strength(times)
        if self.start > self.effect.when.start or self.end < (self.effect.when.end or FOREVER):
            strength *= (times >= self.start) & (times < self.end)
        return strength


@dataclass(frozen=True)
class Timeline:
    period: Period
    # Keys all noise, so timelines that share it differ only through their events.
    key: tuple[Any, ...]
    events: tuple[Event, ...]
    # Each entry operation's traffic against its usual level, where that is not 1.
    traffic: Mapping[str, float] = field(default_factory=dict)

    def without(self, *ids: str) -> "Timeline":
        """As if these events, and all that need them, had never happened."""
        gone = self._with_dependants(ids)
        return replace(self, events=tuple(event for event in self.events if event.id not in gone))

    def defused(self, *ids: str) -> "Timeline":
        """As `without`, but a deploy still restarts its pods: this takes away only what it brought."""
        gone = self._with_dependants(ids)

        def rollouts(event: Event) -> Event:
            return Event(event.id, "background", tuple(e for e in event.effects if isinstance(e, Rollout)))

        return replace(self, events=tuple(rollouts(one) if one.id in gone else one for one in self.events))

    def with_events(self, *events: Event) -> "Timeline":
        return replace(self, events=(*self.events, *events))

    def lasting_events(self) -> tuple[Event, ...]:
        """Those that a following period inherits, with times that count from its start."""
        kept = (event for event in self.events if event.kind != "background")
        length = self.period.length
        return tuple(
            replace(e, effects=_earlier(e.effects, length), waves=_earlier(e.waves, length)) for e in kept
        )

    def records[R](self, kind: type[R]) -> list[R]:
        return [record for event in self.events for record in event.records if isinstance(record, kind)]

    def effects_of[E](self, kind: type[E]) -> list[E]:
        """For effects that have no place, and so no exposure."""
        return [effect for _, effect in self.caused(kind)]

    def caused[E](self, kind: type[E]) -> list[tuple[str, E]]:
        """Each with its event's id."""
        return [
            (event.id, effect)
            for event in self.events
            for effect in event.effects
            if isinstance(effect, kind)
        ]

    def applied[E: Placed](self, kind: type[E]) -> list[Applied[E]]:
        return [one for one in self._applied if isinstance(one.effect, kind)]

    @cached_property
    def _applied(self) -> list[Applied[Any]]:
        by_id = {event.id: event for event in self.events}
        waves: dict[str, list[Wave]] = {}
        for event in self.events:
            waves.setdefault(event.continues or event.id, []).extend(event.waves)
        applied: list[Applied[Any]] = []
        for event in self.events:
            change = next((by_id[need] for need in event.needs if by_id[need].waves), None)
            exposure = [Wave(-FOREVER)] if change is None or event.continues else waves[change.id]
            for index, effect in enumerate(event.effects):
                if isinstance(effect, Placed):
                    applied += _exposed(effect, event.id, index, change.role if change else "", exposure)
        return applied

    def _with_dependants(self, ids: tuple[str, ...]) -> set[str]:
        known = {event.id for event in self.events}
        if unknown := [one for one in ids if one not in known]:
            raise ValueError(f"the timeline has no event {unknown[0]!r}")
        gone = set(ids)
        while more := {event.id for event in self.events if gone.intersection(event.needs)} - gone:
            gone |= more
        return gone


def _exposed[E: Placed](
    effect: E, cause: str, index: int, role: str, waves: list[Wave]
) -> Iterator[Applied[E]]:
    where, when = effect.where, effect.when
    pods, calling = PodFilter.of(where), ANY_POD
    if where.from_new_pods:
        calling = PodFilter(born_after=0)
    waves = sorted(waves, key=lambda wave: wave.time)
    for wave, until in zip(waves, [*(later.time for later in waves[1:]), FOREVER], strict=True):
        start, end = max(when.start, wave.time), min(FOREVER if when.end is None else when.end, until)
        if not wave.share or start >= end:
            continue
        named = wave.tenants or ((where.tenant,) if where.tenant else None)
        tenants = named and tuple(one for one in named if where.tenant in ("", one))
        for pod in wave.pods or [""]:
            changed = PodFilter(wave.version, pod, born_after=wave.time if wave.at_restart else None)
            filters = (pods, calling & changed) if role and where.caller == role else (pods, calling)
            if role and role_of(where.target) == role:
                filters = (pods & changed, calling)
            yield Applied(effect, cause, f"{cause} {index}", start, end, wave.share, tenants, *filters)


def _earlier[T](value: T, seconds: int) -> Any:
    if isinstance(value, tuple):
        return tuple(_earlier(item, seconds) for item in value)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    values = {one.name: getattr(value, one.name) for one in fields(value)}
    # A time of 0 stands for none, except at a start.
    times = {k: v - seconds for k, v in values.items() if k in _TIME_FIELDS and (v or k in ("start", "time"))}
    return replace(value, **({name: _earlier(item, seconds) for name, item in values.items()} | times))
