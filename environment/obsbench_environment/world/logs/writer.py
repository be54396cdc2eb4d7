"""Collects lines in any order, and gives them out as Loki's streams."""

import numpy as np
import pyarrow as pa

from obsbench_environment.arrays import array_of

from ..chance import Floats, Ints, scramble
from ..fields import Clock, Fields
from ..simulation import Column, Simulation
from ..site import CLUSTER, HISTORY, NAMESPACE
from ..telemetry import Labels, Logs
from ..text import Text, coded
from ..topology import ROLES
from .formats import FORMATS, LEVELS, Entry


class Writer:
    """A pod's stream has the pod's number; `stream` adds others."""

    def __init__(self, simulation: Simulation) -> None:
        self.simulation = simulation
        self.stage = simulation.stage
        self._clock = Clock(self.stage.site.start)
        self._streams = [self.pod_labels(index) for index in range(len(self.stage.pods))]
        self._parts: list[tuple[Column, Ints, int, pa.Array]] = []

    def pod_labels(self, index: int) -> Labels:
        pod = self.stage.pods[index]
        name = self.stage.names[pod.role]
        labels = {"service_name": name, "namespace": NAMESPACE, "pod": pod.name, "zone": pod.zone}
        return {"cluster": CLUSTER, **labels} | ({"log_type": "error"} if pod.role == "gateway" else {})

    def stream(self, labels: Labels) -> int:
        self._streams.append({"cluster": CLUSTER, "namespace": NAMESPACE, **labels})
        return len(self._streams) - 1

    def log(self, role: str, entry: Entry, pods: Column, times: Floats, rows: Ints | None = None) -> None:
        """Writes in the role's own format, if its logs are collected."""
        if len(times) and "logs" not in ROLES[role].lacks:
            self.write(FORMATS[ROLES[role].log_format](entry), entry.level, pods, times, rows)

    def write(
        self,
        template: str,
        level: str,
        streams: Column,
        times: Floats,
        rows: Ints | None = None,
        **given: Text,
    ) -> None:
        past = times < HISTORY - 0.001
        if not past.all():
            streams, times, rows = streams[past], times[past], None if rows is None else rows[past]
        if len(times):
            micros = (times * 1e6).astype(np.int64)
            fields = Fields(self.simulation, self._clock, micros // 1000, rows, {"unit_ms": "ms", **given})
            self._parts.append((streams, micros, LEVELS.index(level), fields.fill(template)))

    def finish(self) -> Logs:
        streams, micros, levels, lines = zip(*self._parts, strict=True)
        self._parts.clear()
        nanos = np.concatenate(micros) * 1000
        nanos += (scramble(nanos, 1) % np.uint64(900)).astype(np.int64)
        order = np.argsort(nanos, kind="stable")
        # Each line is at least a nanosecond after the last.
        count = np.arange(len(order))
        times = np.maximum.accumulate(nanos[order] - count) + count + self.stage.site.start * 10**9
        stream = np.concatenate(streams)[order]
        used = np.bincount(stream, minlength=len(self._streams)) > 0
        level = np.repeat(np.array(levels, np.int8), [len(part) for part in micros])[order]
        return Logs(
            streams=[dict(sorted(self._streams[index].items())) for index in np.flatnonzero(used)],
            stream=(np.cumsum(used, dtype=np.int32) - 1).take(stream),
            times_ns=times,
            lines=pa.concat_arrays(lines).take(array_of(order)),
            metadata={"detected_level": coded(LEVELS, level)},
        )
