"""Collects the events of a timeline, and makes the changes that people and schedules make to a system."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ..chance import Dice
from ..effects import Adjust, Effect, Placed, Rollout, Say, Traffic, When, Where
from ..system import System
from ..truth import Change, Record
from .events import Event, Timeline, Wave
from .period import HOUR, MINUTE, Period
from .pods import Pod, planned_pods

_AUTHORS = ("amara", "bjorn", "chen", "dalia", "emeka", "farah", "goran", "hana", "ines", "jomo")
_FLAGS = ("v2-handler", "async-enrichment", "new-serializer", "regional-rules", "bulk-lookup", "lazy-load")
_WAVES = 4
# From the start of a rollout until its last pod is ready.
_ROLLOUT_SECONDS = 150


@dataclass(frozen=True, slots=True)
class Course:
    """How a fault unfolds; see `courses`. A creeping one begins at `mild`; a staged one changes `setting`.

    One that `smoulders` stays mild for many hours.
    """

    name: str = ""
    mild: float = 1.0
    setting: str = ""
    smoulders: bool = False


class ChangeLog:
    """What is added belongs to the open event, which needs each change that is not `incidental` to it."""

    def __init__(
        self, system: System, period: Period, key: tuple[Any, ...], earlier: tuple[Event, ...]
    ) -> None:
        self.system, self.period, self.key = system, period, key
        self.names = system.names
        self.dice = Dice("stage", *key)
        # The course of the fault that is being injected.
        self.course = Course()
        self._events = {event.id: event for event in earlier}
        self._rollouts = [one for event in earlier for one in event.effects if isinstance(one, Rollout)]
        self._open: list[str] = []

    @contextmanager
    def event(self, kind: str, name: str) -> Iterator[None]:
        self._open.append(self._put(Event(name, kind)))
        yield
        self._leave_times_to_exposure(self._open.pop())

    @property
    def event_id(self) -> str:
        return self._open[-1]

    def needed_kinds(self) -> list[str]:
        """Of the changes that the open event needs."""
        return [self._events[need].kind for need in self._events[self.event_id].needs]

    def add(self, *effects: Effect) -> None:
        event = self._events[self.event_id]
        self._events[event.id] = replace(event, effects=event.effects + effects)

    def record(self, record: Record) -> None:
        event = self._events[self.event_id]
        self._events[event.id] = replace(event, records=(*event.records, record))

    def timeline(self) -> Timeline:
        return Timeline(self.period, self.key, tuple(self._events.values()))

    def pods_at(self, role: str, time: int) -> list[Pod]:
        """Without those that an autoscaler adds."""
        time, replicas = min(time, self.period.length - 1), self.system.components[role].capacity.replicas
        pods = planned_pods(self.system, role, self._rollouts, self.period.tick, self.period.start)
        return [pod for pod in pods if pod.slot < replicas and pod.born <= time < pod.gone]

    def has_rollouts(self, role: str) -> bool:
        return any(rollout.role == role and rollout.time >= 0 for rollout in self._rollouts)

    def deploy(self, role: str, when: When, *, incidental: bool = False, canary: bool = False) -> str:
        """Rolls out a new version, and back by `when.end`. Gives that version."""
        old = max(self.pods_at(role, when.start), key=lambda pod: pod.slot).version
        known = [old, *(rollout.version for rollout in self._rollouts if rollout.role == role)]
        major, minor, patch = max(tuple(map(int, version.split("."))) for version in known)
        new = self.dice.pick((f"{major}.{minor + 1}.0", f"{major}.{minor}.{patch + 1}"))
        slots, name = self.system.components[role].capacity.slots, self.names[role]
        rollout = Rollout(role, new, when.start, self.system.scale if canary else None, -(-slots // _WAVES))
        text = f"Deploy {name} {new}" + " (canary)" * canary
        first = self._change("deploy", role, Wave(when.start, version=new), new, text, rollout, previous=old)
        if when.end is not None:
            back = replace(rollout, version=old, time=when.end - _ROLLOUT_SECONDS)
            undone = Wave(when.end, 0)
            self._change("deploy", role, undone, old, f"Deploy {name} {old}", back, first, previous=new)
        self._depend(first, incidental)
        return new

    def configure(self, role: str, when: When, *, incidental: bool = False) -> str:
        """Applies a configuration revision, and another at `when.end`. Gives the first."""
        revisions, first = [self.dice.token(7), self.dice.token(7)], ""
        waves, pending = [Wave(when.start)], ""
        if self.course.name == "staged":
            waves = [Wave(when.start - self.dice.integer(90 * MINUTE, 3 * HOUR), at_restart=True)]
            pending = f"; pending a restart: {self.course.setting}"
        if when.end is not None:
            waves.append(Wave(when.end, 0))
        for wave, revision in zip(waves, revisions, strict=False):
            undoes = f" (reverts {revisions[0]})" * (incidental and bool(first))
            text = f"Config {self.names[role]} revision {revision} applied{undoes}"
            line = Say(
                Where(role), When(wave.time), "info", f"configuration reloaded, revision {revision}{pending}"
            )
            made = self._change("config-change", role, wave, revision, text, line, first)
            first = first or made
        self._depend(first, incidental)
        return revisions[0]

    def flip_flag(self, role: str, when: When, *, incidental: bool = False) -> str:
        """Switches a flag on, at first for a share of requests if `when` worsens, and off at its end."""
        flag, first = f"{self.names[role]}.{self.dice.pick(_FLAGS)}", ""
        waves = [Wave(when.start, when.mild), Wave(when.worsens)] if when.worsens else [Wave(when.start)]
        if when.end is not None:
            waves.append(Wave(when.end, 0))
        for wave in waves:
            state = {0.0: "off", 1.0: "on"}.get(wave.share, f"on for {wave.share:.0%} of requests")
            line = Say(Where(role), When(wave.time), "info", f"flag {flag} is now {state}")
            made = self._change(
                "feature-flag", role, wave, flag, f"Flag {flag} switched {state}", line, first
            )
            first = first or made
        self._depend(first, incidental)
        return flag

    def run_job(self, job: str, when: When, *, incidental: bool = False) -> None:
        database = self.system.jobs[job]
        cores = self.system.components[database].capacity.cpu_limit * self.dice.between(0.25, 0.4)
        work = Adjust(Where(database), When(when.start, when.end), "low_priority_cpu", plus=cores)
        text = f"Job {job} started"
        self._depend(
            self._change("scheduled-job", database, Wave(when.start), job, text, work, end=when.end),
            incidental,
        )

    def surge(self, traffic: Traffic, *, incidental: bool = False) -> None:
        name = f"traffic-change-{traffic.tenant}-{self.period.start + traffic.when.start}"
        self._depend(self._put(Event(name, "traffic-change", (traffic,))), incidental)

    def _change(
        self,
        kind: str,
        role: str,
        wave: Wave,
        value: str,
        text: str,
        effect: Effect,
        continues: str = "",
        end: int | None = None,
        previous: str = "",
    ) -> str:
        """Gives its id."""
        time, name = wave.time, self.names[role]
        if isinstance(effect, Rollout):
            self._rollouts.append(effect)
            time = effect.time
        author = "cron" if kind == "scheduled-job" else self.dice.pick(_AUTHORS)
        text = text if author == "cron" else f"{text} by {author}"
        # Of a creeping flag's two steps, only the second is announced.
        announced = self.course.name in ("", "staged") or (self.course.name == "creeping" and bool(continues))
        at, needs = self.period.start + time, (continues,) * bool(continues)
        made = self._put(Event(f"{kind}-{name}-{at}", kind, (effect,), needs, role, (wave,), continues))
        record = Change(
            made, kind, name, at, self.period.epoch(end), value, previous, author, text, announced
        )
        self._events[made] = replace(self._events[made], records=(record,))
        return made

    def _put(self, event: Event) -> str:
        ids = (event.id + f"-{number}" * (number > 1) for number in range(1, len(self._events) + 2))
        event = replace(event, id=next(one for one in ids if one not in self._events))
        self._events[event.id] = event
        return event.id

    def _depend(self, change: str, incidental: bool) -> None:
        if not incidental:
            event = self._events[self.event_id]
            self._events[event.id] = replace(event, needs=(*event.needs, change))

    def _leave_times_to_exposure(self, closed: str) -> None:
        """An effect that ends or worsens with a later step of its change does so only through that step."""
        event = self._events[closed]
        steps = [one for one in self._events.values() if (one.continues or one.id) in event.needs]
        waves = [wave for step in steps for wave in step.waves]
        times = {wave.time for wave in waves}

        def timed(when: When) -> When:
            if dormant := [wave.time for wave in waves if wave.at_restart]:
                return When(dormant[0])
            when = replace(when, end=None) if when.end in times else when
            return replace(when, worsens=0, mild=1.0) if when.worsens in times else when

        effects = (
            replace(one, when=timed(one.when)) if isinstance(one, Placed) else one for one in event.effects
        )
        self._events[closed] = replace(event, effects=tuple(effects))
