"""Collects lines in any order, and gives them out as Loki's streams."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from obsbench_environment.telemetry.columns import Labels, Logs
from obsbench_environment.telemetry.text import coded

from ...chance import Column, Floats, Ints
from ...effects import Rewording, SecondCollector
from ...requests.attempts import Requests
from ...timeline.pods import PodFilter
from ..fields import Clock, Fields
from ..templates import Composer, Text, placeholders
from .formats import FORMATS, LEVELS, Entry

CLUSTER = "prod"
# Parts with fewer lines than this are filled in together.
_FEW = 600


@dataclass(frozen=True, slots=True)
class _Part:
    template: str
    level: int
    streams: Column
    micros: Ints
    rows: Ints | None
    given: dict[str, str]


class Writer:
    """A pod's stream has the pod's number; `stream` adds others."""

    def __init__(self, requests: Requests) -> None:
        self.requests, self.load = requests, requests.load
        self.system, self.timeline, self.fleet = self.load.system, self.load.timeline, self.load.fleet
        self._clock = Clock(self.load.period)
        self._streams = [self.pod_labels(index) for index in range(len(self.fleet.pods))]
        self._rewordings = self.timeline.effects_of(Rewording)
        self._parts: list[_Part] = []

    def pod_labels(self, index: int) -> Labels:
        pod, system = self.fleet.pods[index], self.system
        labels = {
            "service_name": system.names[pod.role],
            "namespace": system.namespace,
            "pod": pod.name,
            "zone": pod.zone,
        }
        return {"cluster": CLUSTER, **labels} | ({"log_type": "error"} if pod.role == system.entry else {})

    def stream(self, labels: Labels) -> int:
        self._streams.append({"cluster": CLUSTER, "namespace": self.system.namespace, **labels})
        return len(self._streams) - 1

    def log(self, role: str, entry: Entry, pods: Column, times: Floats, rows: Ints | None = None) -> None:
        """Writes in the role's own format, if its logs are collected."""
        component = self.system.components[role]
        if not len(times) or "logs" in component.lacks:
            return
        template = FORMATS[component.log_format](entry)
        for change in self._rewordings:
            if change.where.target == role and change.old in template:
                new = np.isin(pods, self.fleet.matching(role, PodFilter.of(change.where)))
                reworded = template.replace(change.old, change.new)
                self.write(reworded, entry.level, pods[new], times[new], None if rows is None else rows[new])
                pods, times, rows = pods[~new], times[~new], None if rows is None else rows[~new]
        self.write(template, entry.level, pods, times, rows)

    def write(
        self,
        template: str,
        level: str,
        streams: Column,
        times: Floats,
        rows: Ints | None = None,
        **given: str,
    ) -> None:
        past = (times < self.load.period.length - 0.001) & (times >= 0)
        if not past.all():
            streams, times, rows = streams[past], times[past], None if rows is None else rows[past]
        if len(times):
            micros = (times * 1e6).astype(np.int64)
            given = {"unit_ms": "ms", "namespace": self.system.namespace, **given}
            self._parts.append(_Part(template, LEVELS.index(level), streams, micros, rows, given))

    def finish(self) -> Logs:
        composer = Composer()
        parts = list(self._composed(composer))
        micros, stream = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("micros", "streams")
        )
        level = np.repeat(
            np.array([part.level for part in parts], np.int8), [len(part.micros) for part in parts]
        )
        del parts
        source = np.arange(len(micros))
        for collector in self.timeline.effects_of(SecondCollector):
            copies = self._copies_in(collector.zone).take(stream)
            again = np.flatnonzero((copies >= 0) & (micros >= collector.start * 10**6))
            source, stream = np.concatenate([source, source[again]]), np.concatenate([stream, copies[again]])
            micros = np.concatenate([micros, micros[again]])
        # With its number below its time, a plain sort is stable, and several times as fast as one by index.
        bits = len(micros).bit_length()
        if bits + int(self.load.period.length * 10**6).bit_length() < 63:
            order = np.sort(micros << bits | np.arange(len(micros))) & (2**bits - 1)
        else:
            order = np.argsort(micros, kind="stable")
        micros, stream, source = micros.take(order), stream.take(order), source.take(order)
        # Each line is at least a nanosecond after the last.
        count = np.arange(len(order))
        times = np.maximum.accumulate(micros * 1000 + (micros * 7919 & 511) - count)
        times += count + self.load.period.start * 10**9
        del micros, order, count
        used = np.bincount(stream, minlength=len(self._streams)) > 0
        return Logs(
            streams=[dict(sorted(self._streams[index].items())) for index in np.flatnonzero(used)],
            stream=(np.cumsum(used, dtype=np.int32) - 1).take(stream),
            times_ns=times,
            lines=composer.texts(source),
            metadata={"detected_level": coded(LEVELS, level.take(source))},
        )

    def _composed(self, composer: Composer) -> Iterator[_Part]:
        """Parts that need the same fields share the work on them, and so do all the small ones."""
        alike: dict[object, list[_Part]] = {}
        for part in self._parts:
            needs = placeholders(part.template + "".join(part.given.values()))
            alike.setdefault((part.rows is None, len(part.micros) >= _FEW and needs), []).append(part)
        self._parts = []
        for group in alike.values():
            millis = np.concatenate([part.micros for part in group]) // 1000
            rows = [part.rows for part in group if part.rows is not None]
            fields, first = (
                Fields(self.requests, self._clock, millis, np.concatenate(rows) if rows else None),
                0,
            )
            for part in group:
                lines = slice(first, first := first + len(part.micros))
                composer.add(part.template, partial(_field, part.given, fields), lines)
                yield part

    def _copies_in(self, zone: str) -> Column:
        """For each stream of a zone, a new one that a second collector sends; -1 for the rest."""
        streams = list(self._streams)
        return np.array(
            [self.stream({**one, "collector": "alloy"}) if one.get("zone") == zone else -1 for one in streams]
        )


def _field(given: dict[str, str], fields: Fields, name: str) -> Text:
    return given[name] if name in given else fields(name)
