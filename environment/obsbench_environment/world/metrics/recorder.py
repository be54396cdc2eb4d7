"""Turns values for every tick into the samples that a scraper would have got."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..chance import Dice, Floats, Ints
from ..effects import Level, Restart, ScrapeGap
from ..simulation import Column, Simulation
from ..site import NAMESPACE, TICK, TICKS
from ..telemetry import Labels, Metrics
from ..topology import APPS
from .metadata import METADATA

SCRAPE_TIMES = np.arange(TICKS) * float(TICK)
# A process that is older than the history has already counted some multiple of these first ticks.
_TYPICAL_TICKS = TICKS // 3


@dataclass(frozen=True, slots=True)
class Target:
    """`scraped` holds the ticks with samples. Counters restart from zero after each of `resets`."""

    labels: Labels
    scraped: Ints
    offset_ms: int
    age: int = 0
    resets: tuple[int, ...] = ()


class Recorder:
    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.stage = simulation.stage
        self.site = simulation.stage.site
        self._labels: list[Labels] = []
        self._values: list[Column] = []
        self._times: list[Ints] = []
        self._levels = [(level, self.stage.pods_in(level.where)) for level in self.stage.effects_of(Level)]
        self._gaps = [(gap, self.stage.pods_in(gap.where)) for gap in self.stage.effects_of(ScrapeGap)]
        self._wobble = Dice("wobble", *self.stage.key)
        self._drift = (
            self._wobble.drift(20 * TICKS, 14) + self._wobble.state.random_sample(20 * TICKS) / 2 - 0.25
        )
        self.lives = [self._life(index) for index in range(len(self.stage.pods))]
        self.targets = [self._own_target(index) for index in range(len(self.stage.pods))]

    def pods_of(self, role: str) -> list[int]:
        return [index for index, pod in enumerate(self.stage.pods) if pod.role == role]

    def per_pod(self, pods: list[int], pod: Column, ended: Floats) -> Ints:
        """Each event's cell in a table of `pods` by scrapes. The last column takes those after `now`."""
        position = np.zeros(len(self.stage.pods), np.int64)
        position[pods] = np.arange(len(pods)) * (TICKS + 1)
        return np.asarray(position.take(pod) + scrape_after(ended))

    def wobble(self, *key: object) -> Floats:
        """Noise in about [-1, 1] for each tick."""
        at = zlib.crc32(repr(key).encode()) % (19 * TICKS)
        return self._drift[at : at + TICKS]

    def level(self, pod: int, gauge: str, usual: Floats | float, jitter: float = 0.0) -> Floats:
        """A gauge's usual values, moved by the effects on it."""
        values = np.broadcast_to(np.asarray(usual, np.float64), TICKS)
        for level, pods in self._levels:
            if level.gauge == gauge and pod in pods:
                goal = level.value * (1 + jitter * self.wobble(pod, gauge))
                strength = level.when.strength(SCRAPE_TIMES)
                values = values * (1 - strength) + goal * strength
        return values

    def shared_target(self, job: str, **labels: str) -> Target:
        return Target({"job": job, **labels}, np.arange(TICKS), _offset_ms(job), 9)

    def gauge(self, target: Target, name: str, values: Column | float, **labels: str) -> None:
        self._add(target, [(name, labels)], np.broadcast_to(values, (1, TICKS)))

    def counter(self, target: Target, name: str, steps: Column, unit: float = 1, **labels: str) -> None:
        self.counters(target, [(name, labels)], steps[None], unit)

    def counters(
        self,
        target: Target,
        series: Sequence[tuple[str, Labels]],
        steps: Column,
        units: float | Floats = 1,
        lazy: bool = False,
    ) -> None:
        """`steps[i, k]` is what series i gained by scrape k, in whole `units`ths, which add up exactly.

        Lazy series begin, at zero, one scrape before the first of them moves.
        """
        steps = steps[:, :TICKS]
        totals = np.cumsum(steps, axis=1, dtype=np.float64)
        totals += totals[:, _TYPICAL_TICKS, None] * target.age
        if lazy:
            if not totals[0, -1]:
                return
            first = int(np.argmax(totals[0] > 0)) - 1
            target = replace(target, scraped=target.scraped[target.scraped >= first])
        for reset in target.resets:
            totals[:, reset + 1 :] -= totals[:, reset, None]
        if np.any(units != 1):
            totals /= np.reshape(units, (-1, 1))
        self._add(target, series, totals)

    def finish(self) -> Metrics:
        offsets = np.cumsum([0, *map(len, self._times)], dtype=np.int64)
        values = np.concatenate(self._values, dtype=np.float64)
        self._values.clear()
        return Metrics(self._labels, offsets, np.concatenate(self._times), values, METADATA)

    def _add(self, target: Target, series: Sequence[tuple[str, Labels]], values: Column) -> None:
        scraped = target.scraped
        if not len(scraped):
            return
        unbroken = scraped[-1] - scraped[0] == len(scraped) - 1
        kept = values[:, scraped[0] : scraped[-1] + 1] if unbroken else values.take(scraped, axis=1)
        times = scraped * (TICK * 1000) + (self.site.start * 1000 + target.offset_ms)
        for (name, labels), row in zip(series, kept, strict=True):
            self._labels.append(dict(sorted({"__name__": name, **target.labels, **labels}.items())))
            self._values.append(row)
            self._times.append(times)

    def _life(self, index: int) -> Target:
        """A pod as its node sees it, whether or not it answers scrapes."""
        pod = self.stage.pods[index]
        name = self.site.names[pod.role]
        restarts = [restart.time for restart in self.stage.effects_of(Restart) if restart.pod == pod.name]
        return Target(
            {"namespace": NAMESPACE, "pod": pod.name, "container": name, "node": pod.node},
            np.arange(pod.born, min(pod.gone + 2, TICKS)),
            _offset_ms(pod.node),
            0 if pod.born else 2 + zlib.crc32(name.encode()) % 20,
            tuple(sorted(time // TICK + 1 for time in restarts)),
        )

    def _own_target(self, index: int) -> Target:
        pod, life = self.stage.pods[index], self.lives[index]
        name = self.site.names[pod.role]
        answers: NDArray[np.bool_] = np.ones(TICKS, np.bool_)
        answers[list(life.resets)] = False
        for gap, pods in self._gaps:
            if index in pods:
                answers &= gap.when.strength(SCRAPE_TIMES) == 0
        labels = {
            "job": name,
            "service": name,
            "namespace": NAMESPACE,
            "instance": f"{pod.address}:{9090 if pod.role in APPS else 9187}",
            "pod": pod.name,
            "zone": pod.zone,
        }
        scraped = life.scraped[answers[life.scraped]]
        return Target(labels, scraped, _offset_ms(pod.name), life.age, life.resets)


def scrape_after(times: Floats) -> Ints:
    """The first scrape that counts an event, or TICKS if none does."""
    return np.minimum((times / TICK).astype(np.int64) + 1, TICKS)


def tally(cells: Ints, tables: int, weights: Column | None = None) -> Column:
    return np.bincount(cells, weights, tables * (TICKS + 1)).reshape(tables, TICKS + 1)


def micros(seconds: Column) -> Floats:
    return np.asarray(np.rint(seconds.astype(np.float64) * 1e6))


def _offset_ms(key: str) -> int:
    return 37 + zlib.crc32(key.encode()) % 900
