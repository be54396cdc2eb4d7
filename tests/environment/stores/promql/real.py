"""The Prometheus on PATH, loaded and started as a real stack does it."""

from contextlib import contextmanager
from types import SimpleNamespace

from obsbench_environment.stack.real import prometheus
from tests.support import program


@contextmanager
def real_prometheus(metrics, folder):
    program("prometheus")
    start, now = int(metrics.times_ms.min()) // 1000, int(metrics.times_ms.max()) // 1000 + 1
    notes = prometheus.load(SimpleNamespace(metrics=metrics, start=start, now=now), folder)
    with prometheus.start(folder, notes) as server:
        yield server.url
