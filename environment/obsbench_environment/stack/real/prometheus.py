"""Real Prometheus, backfilled before it starts."""

import gzip
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import StackError, free_port
from obsbench_environment.stack.real.cache import Notes, scratch_folder
from obsbench_environment.stack.real.remote import RealServer, started
from obsbench_environment.wire import Request
from obsbench_environment.world.snapshot.metrics import write_metrics
from obsbench_environment.world.telemetry import Telemetry

FLAGS = (
    "--config.file=prometheus.yml",
    "--storage.tsdb.path=blocks",
    "--storage.tsdb.retention.time=100y",
    "--query.timeout=60s",
    "--query.max-concurrency=4",
    "--log.level=warn",
)


def load(telemetry: Telemetry, folder: Path) -> Notes:
    metrics = telemetry.metrics
    with scratch_folder() as scratch:
        write_metrics(metrics, scratch / "packed")
        with gzip.open(scratch / "packed") as packed, (scratch / "plain").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        # promtool reads the whole file once for each block, which by default covers two hours.
        backfill = ["tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=200h"]
        done = subprocess.run(
            [find_program("promtool"), *backfill, scratch / "plain", folder / "blocks"],
            capture_output=True,
            text=True,
            env={"TMPDIR": str(scratch)},
        )
    if done.returncode:
        raise StackError(f"promtool could not load the metrics: {done.stderr[-1000:]}")
    (folder / "prometheus.yml").write_text("")
    return {
        "samples": len(metrics.values),
        "window": [telemetry.start, telemetry.now],
        "metadata": {name: asdict(info) for name, info in metrics.metadata.items()},
    }


@contextmanager
def start(folder: Path, notes: Notes) -> Iterator[RealServer]:
    port = free_port()
    command = [find_program("prometheus"), *FLAGS, f"--web.listen-address=127.0.0.1:{port}"]
    with started(command, {}, folder, port, "/-/ready") as server:
        server.check_count("samples", _count_samples(server, notes), notes["samples"])
        yield server


def _count_samples(server: RealServer, notes: Notes) -> int:
    """A metric at a time: counting drops the name, and series that then look alike are an error."""
    first, last = notes["window"]
    total = 0.0
    for name in server.ask(Request.get("/api/v1/label/__name__/values"))["data"]:
        query = f'sum(count_over_time({{__name__="{name}"}}[{last - first + 60}s]))'
        result = server.ask(Request.get("/api/v1/query", {"query": query, "time": last}))["data"]["result"]
        total += sum(float(series["value"][1]) for series in result)
    return int(total)
