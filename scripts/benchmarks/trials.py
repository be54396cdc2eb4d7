import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from obsbench_environment.stack.embedded import world_stores
from obsbench_environment.stack.stack import Stack

STARTS = 7


def trials() -> None:
    """Time `run --agent oracle` on the whole suite, from the command's start to its end."""
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-P", "-m", "obsbench", "run", "--agent", "oracle", "--job-dir", folder],
            check=True,
        )
        taken = time.perf_counter() - began
        count = json.loads(Path(folder, "result.json").read_bytes())["n_total_trials"]
        disk = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
    memory = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10
    print(f"{count} trials: {taken / count:.3f} s and {disk / count / 1000:.0f} kB each; {memory:.0f} MiB")


def starts(stack: str = "prometheus") -> None:
    """Time a stack's start on a cached world, until exact counts show that its data is there."""
    stores, times = world_stores("healthy", 1, 0), []
    for _ in range(1 + STARTS):
        began = time.perf_counter()
        with Stack(stores, stores.telemetry.grafana_setup, stack=stack):
            times.append(time.perf_counter() - began)
    print(f"{stack}: first {times[0]:.2f} s, then a median of {statistics.median(times[1:]):.3f} s")
