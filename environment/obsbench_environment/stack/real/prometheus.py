"""Real Prometheus. A load sends the samples by remote write, and trials start on a snapshot of the result."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pyarrow as pa

from obsbench_environment.arrays import strings
from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import free_port
from obsbench_environment.stack.real import protobuf as pb
from obsbench_environment.stack.real.cache import Notes, scratch_folder
from obsbench_environment.stack.real.remote import RARE_GC, RealServer, started
from obsbench_environment.telemetry.columns import Metrics, Telemetry
from obsbench_environment.wire import Request

FLAGS = (
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=blocks",
    "--storage.tsdb.retention.time=100y",
    "--query.timeout=60s",
    "--query.max-concurrency=4",
    "--log.level=warn",
)
# This takes far less CPU than promtool's backfill, which parses each sample's labels from text.
LOAD_FLAGS = (
    "--web.enable-remote-write-receiver",
    "--web.enable-admin-api",
    # Prometheus refuses a sample that is more than half a block older than its newest.
    "--storage.tsdb.min-block-duration=10y",
    "--storage.tsdb.max-block-duration=10y",
)
SAMPLES_A_WRITE = 100_000


def load(telemetry: Telemetry, folder: Path) -> Notes:
    metrics = telemetry.metrics
    headers = {"content-type": pb.CONTENT_TYPE, "content-encoding": "snappy"}
    with scratch_folder() as scratch, _run(scratch, *LOAD_FLAGS) as server:
        for body in _write_requests(metrics):
            server.ask(Request("POST", "/api/v1/write", headers=headers, body=body))
        if len(metrics.values):
            name = server.ask(Request("POST", "/api/v1/admin/tsdb/snapshot"))["data"]["name"]
            shutil.copytree(scratch / "blocks" / "snapshots" / name, folder / "blocks")
    seconds = metrics.times_ms // 1000
    return {
        "samples": len(metrics.values),
        "window": [int(seconds.min(initial=telemetry.start)), int(seconds.max(initial=telemetry.now)) + 1],
        "metadata": {name: asdict(info) for name, info in metrics.metadata.items()},
    }


@contextmanager
def start(folder: Path, notes: Notes) -> Iterator[RealServer]:
    with _run(folder) as server:
        server.check_count("samples", _count_samples(server, notes), notes["samples"])
        yield server


def _run(folder: Path, *flags: str) -> AbstractContextManager[RealServer]:
    port = free_port()
    (folder / "prometheus.yml").write_text("")
    command = [find_program("prometheus"), *FLAGS, *flags, f"--web.listen-address=127.0.0.1:{port}"]
    return started(command, RARE_GC, folder, port, "/-/ready")


def _write_requests(metrics: Metrics) -> Iterator[bytes]:
    """Remote write 1.0's WriteRequest, each with whole series."""
    request = metrics.offsets[:-1] // SAMPLES_A_WRITE
    for number in np.unique(request):
        first, last = np.searchsorted(request, [number, number + 1]).tolist()
        pairs = [pair for labels in metrics.labels[first:last] for pair in sorted(labels.items())]
        names, values = (strings(texts) for texts in zip(*pairs, strict=True))
        labels = pb.sized(1, pb.sized(1, names), pb.sized(2, values))
        offsets = metrics.offsets[first : last + 1]
        rows = slice(offsets[0], offsets[-1])
        samples = pb.sized(2, pb.fixed64(1, metrics.values[rows]), pb.varints(2, metrics.times_ms[rows]))
        series = pb.sized(
            1,
            pb.repeated(labels, np.cumsum([0, *map(len, metrics.labels[first:last])])),
            pb.repeated(samples, offsets - offsets[0]),
        )
        yield pa.compress(pb.whole(series), "snappy", asbytes=True)


def _count_samples(server: RealServer, notes: Notes) -> int:
    """A metric at a time: counting drops the name, and series that then look alike are an error."""
    first, last = notes["window"]
    total = 0.0
    for name in server.ask(Request.get("/api/v1/label/__name__/values"))["data"]:
        query = f'sum(count_over_time({{__name__="{name}"}}[{last - first + 60}s]))'
        result = server.ask(Request.get("/api/v1/query", {"query": query, "time": last}))["data"]["result"]
        total += sum(float(series["value"][1]) for series in result)
    return int(total)
