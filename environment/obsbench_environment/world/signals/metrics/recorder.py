"""Turns values for every tick into the samples that a scraper would have got."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from obsbench_environment.arrays import give_back_memory
from obsbench_environment.telemetry.columns import Labels, MetricInfo, Metrics

from ...chance import Column, Dice, Floats, Ints
from ...effects import Level, ScrapeGap
from ...load.parameters import steps_between
from ...requests.attempts import Requests
from ...timeline.period import HOUR
from ...timeline.traffic import rhythm
from .metadata import METADATA

_WOBBLES = 20
_MANY_SAMPLES = 15_000_000


@dataclass(frozen=True, slots=True)
class Target:
    """`scraped` holds the ticks with samples. Counters restart from zero after each of `resets`.

    A process that is older than the history has counted `age` times what it counts in the first hour.
    """

    labels: Labels
    scraped: Ints
    offset_ms: int
    age: int = 0
    resets: tuple[int, ...] = ()


@dataclass(frozen=True, slots=True)
class _Block:
    """Series that share their times. With `units` they are counters, and `table` has what each gains."""

    target: Target
    table: Column
    units: Floats | float | None


class Recorder:
    def __init__(self, requests: Requests) -> None:
        self.requests, self.load = requests, requests.load
        self.system, self.period, self.fleet = self.load.system, self.load.period, self.load.fleet
        self.ticks, self.times = self.period.ticks, self.period.tick_times()
        self.rhythm = rhythm(self.system, self.period)
        self.metadata: dict[str, MetricInfo] = dict(METADATA)
        self._labels: list[Labels] = []
        self._blocks: list[_Block] = []
        timeline = self.load.timeline
        self._levels, self._gaps = timeline.applied(Level), timeline.applied(ScrapeGap)
        dice, count = Dice("wobble", *timeline.key), _WOBBLES * self.ticks
        self._drift = dice.drift(count, 14) + dice.state.random_sample(count) / 2 - 0.25
        self._every_tick, self._first_hour = np.arange(self.ticks), HOUR // self.period.tick
        # A scrape tells of the step that has just ended.
        self._step_of = np.maximum(self._every_tick - 1, 0) // (self.period.step // self.period.tick)
        self.lives = [self._life(index) for index in range(len(self.fleet.pods))]
        self.targets = [self._own_target(index) for index in range(len(self.fleet.pods))]

    def per_pod(self, pods: list[int], pod: Column, ended: Floats) -> Ints:
        """Each event's cell in a table of `pods` by scrapes. The last column takes those after `now`."""
        cells = self.scrape_after(ended)
        if len(pods) > 1:
            position = np.zeros(len(self.fleet.pods), np.int64)
            position[pods] = np.arange(len(pods)) * (self.ticks + 1)
            cells += position.take(pod, mode="wrap")
        return cells

    def scrape_after(self, times: Floats) -> Ints:
        """The first scrape that counts an event, or `ticks` if none does."""
        scrapes = (times / self.period.tick).astype(np.int64)
        np.minimum(scrapes, self.ticks - 1, out=scrapes)
        scrapes += 1
        return scrapes

    def tally(self, cells: Ints, tables: int = 1, weights: Column | None = None) -> Column:
        return np.bincount(cells, weights, tables * (self.ticks + 1)).reshape(tables, self.ticks + 1)

    def wobble(self, *key: object) -> Floats:
        """Noise in about [-1, 1] for each tick."""
        at = zlib.crc32(repr(key).encode()) % ((_WOBBLES - 1) * self.ticks)
        return self._drift[at : at + self.ticks]

    def by_tick(self, row: Column) -> Floats:
        """A row of one of the load's tables, as each scrape finds it."""
        return np.asarray(row.astype(np.float64).take(self._step_of, mode="clip"))

    def of_pod(self, name: str, index: int) -> Floats:
        """One of the load's results or parameters."""
        pod, load = self.fleet.pods[index], self.load
        table = load.tables[name] if name in load.tables else load.given[name]
        return self.by_tick(table[load.network.slots_of[pod.role][pod.slot]])

    def level(self, index: int, gauge: str, usual: Floats, jitter: float = 0.0) -> Floats:
        """A pod's gauge, moved by the `Level` effects on it."""
        pod = self.fleet.pods[index]
        for level in self._levels:
            if level.effect.gauge == gauge and level.where.target == pod.role and level.pods(pod):
                goal = level.effect.value * (1 + jitter * self.wobble(pod.name, gauge))
                strength = level.strength(self.times)
                usual = usual * (1 - strength) + goal * strength
        return usual

    def shared_target(self, job: str, **labels: str) -> Target:
        return Target({"job": job, **labels}, self._every_tick, _offset_ms(job), 80)

    def gauge(self, target: Target, name: str, values: Column | float, **labels: str) -> None:
        self._add(target, [(name, labels)], np.asarray(values).reshape(1, -1), None)

    def counter(self, target: Target, name: str, steps: Column, unit: float = 1, **labels: str) -> None:
        self.counters(target, [(name, labels)], steps.reshape(1, -1), unit)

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
        steps = steps[:, : self.ticks]
        if lazy:
            first = int(np.argmax(steps[0] > 0))
            if not steps[0, first]:
                return
            if first >= self._first_hour or not target.age:
                target = replace(target, scraped=target.scraped[np.searchsorted(target.scraped, first - 1) :])
        self._add(target, series, steps, units)

    def finish(self) -> Metrics:
        sizes = [(len(block.table), len(block.target.scraped)) for block in self._blocks]
        offsets = np.concatenate(
            [[0], np.cumsum(np.repeat([n for _, n in sizes], [rows for rows, _ in sizes]))]
        )
        targets, ends = [block.target for block in self._blocks], list(accumulate(map(math.prod, sizes)))
        values, times = np.empty(offsets[-1]), np.empty(offsets[-1], np.int64)
        self._blocks.reverse()
        for shape, start, end in zip(sizes, [0, *ends], ends, strict=False):
            self._write(self._blocks.pop(), values[start:end].reshape(shape))
        if len(values) > _MANY_SAMPLES:
            give_back_memory()
        for target, shape, start, end in zip(targets, sizes, [0, *ends], ends, strict=False):
            first = self.period.start * 1000 + target.offset_ms
            times[start:end].reshape(shape)[:] = target.scraped * (self.period.tick * 1000) + first
        names = {labels["__name__"] for labels in self._labels}
        metadata = {name: info for name, info in self.metadata.items() if names & {name, f"{name}_count"}}
        return Metrics(self._labels, offsets, times, values, metadata)

    def _add(
        self,
        target: Target,
        series: Sequence[tuple[str, Labels]],
        table: Column,
        units: Floats | float | None,
    ) -> None:
        if len(target.scraped):
            self._labels += [
                dict(sorted({"__name__": name, **target.labels, **labels}.items())) for name, labels in series
            ]
            self._blocks.append(_Block(target, table, units))

    def _write(self, block: _Block, out: Floats) -> None:
        table, scraped = block.table, block.target.scraped
        if block.units is not None:
            # Whole numbers add up several times as fast.
            table = table.astype(np.int64)
            table[:, 0] += table[:, : self._first_hour].sum(axis=1) * block.target.age
            table.cumsum(axis=1, out=table)
            for reset in block.target.resets:
                table[:, reset + 1 :] -= table[:, reset, None]
        if table.shape[1] > 1:
            unbroken = scraped[-1] - scraped[0] == len(scraped) - 1
            table = table[:, scraped[0] : scraped[-1] + 1] if unbroken else table.take(scraped, axis=1)
        if isinstance(block.units, np.ndarray) or block.units not in (None, 1):
            np.divide(table, np.reshape(block.units, (-1, 1)), out=out)
        else:
            out[:] = table

    def _life(self, index: int) -> Target:
        """A pod as its node sees it, whether or not it answers scrapes."""
        pod, tick = self.fleet.pods[index], self.period.tick
        name = self.system.names[pod.role]
        resets = (restart.time // tick + 1 for restart in self.load.restarts if restart.pod == pod.name)
        return Target(
            {"namespace": self.system.namespace, "pod": pod.name, "container": name, "node": pod.node},
            self._every_tick[steps_between(pod.born, pod.gone + 2 * tick, tick)],
            _offset_ms(pod.node),
            0 if pod.born > 0 else 17 + zlib.crc32(name.encode()) % 170,
            tuple(sorted(reset for reset in resets if reset < self.ticks)),
        )

    def _own_target(self, index: int) -> Target:
        pod, life = self.fleet.pods[index], self.lives[index]
        component = self.system.components[pod.role]
        answers = np.ones(self.ticks, np.bool_)
        answers[list(life.resets)] = False
        for gap in self._gaps:
            if gap.where.target == pod.role and gap.pods(pod):
                answers &= gap.strength(self.times) == 0
        labels = {
            "job": component.name,
            "service": component.name,
            "namespace": self.system.namespace,
            "instance": f"{pod.address}:{9090 if component.is_app else 9187}",
            "pod": pod.name,
            "zone": pod.zone,
        }
        return Target(
            labels, life.scraped[answers[life.scraped]], _offset_ms(pod.name), life.age, life.resets
        )


def micros(seconds: Column) -> Floats:
    return np.asarray(np.rint(seconds * np.float32(1e6)), np.float64)


def _offset_ms(key: str) -> int:
    return 37 + zlib.crc32(key.encode()) % 900
