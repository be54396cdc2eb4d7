import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from obsbench_environment.world import build_world

# It uses only what every release has, so that it runs in another checkout too.
_SHOP = """
import statistics, time
from obsbench_environment.world import build_world
taken = []
for seed, scenario in enumerate(["slow-query", "healthy", "bad-deploy", "retry-storm", "healthy-untidy"] * 3):
    began = time.perf_counter()
    world = build_world(scenario, 500 + seed)
    world.truth
    if TOGETHER and hasattr(world, "build_signals"):
        world.build_signals()
    world.metrics, world.logs, world.traces
    taken.append(time.perf_counter() - began)
    del world
print(statistics.mean(taken[1:]))
"""
_SIZES = ((150, 24, True), (15, 24, True), (300, 24, True), (30, 24, True), (50, 504, False), (50, 50, False))


def worlds(
    against: Annotated[
        Path | None, typer.Option(help="The Python of another checkout, for the shop.")
    ] = None,
) -> None:
    """Time the shop, large and long generated worlds, and running again without one cause."""
    runs = {"together": (sys.executable, True), "one by one": (sys.executable, False)}
    if against:
        runs["the other checkout"] = (str(against), False)
    taken: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(3):
        for name, (python, together) in runs.items():
            taken[name].append(float(_output(python, "-P", "-c", f"TOGETHER = {together}\n{_SHOP}")))
    for name, seconds in taken.items():
        ratio = f", {min(seconds) / min(taken['the other checkout']):.2f} of the other's" if against else ""
        print(f"shop, truth and three signals, {name}: {min(seconds):.3f} s{ratio}")
    for services, hours, everything in _SIZES:
        code = (
            f"from scripts.benchmarks.worlds import one_world; one_world({services}, {hours}, {everything})"
        )
        tries = [json.loads(_output(sys.executable, "-c", code, str(seed))) for seed in (11, 12, 13)]
        seconds, mebibytes, again = (statistics.median(column) for column in zip(*tries, strict=True))
        print(
            f"{services} services, {hours} hours, {'all signals' if everything else 'metrics'}: "
            f"{seconds:.2f} s, "
            f"{mebibytes:.0f} MiB at the peak; the load again without its fault: {again:.3f} s"
        )


def one_world(services: int, hours: int, everything: bool) -> None:
    """In a process of its own, for its peak memory."""
    began = time.perf_counter()
    world = build_world("cpu-throttling", int(sys.argv[1]), services=services, hours=hours)
    (cause,) = world.truth.faults[0].causes
    for signal in ("metrics", "logs", "traces") if everything else ("metrics",):
        getattr(world, signal)
    built, peak = time.perf_counter(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    assert world.without(cause).load is not world.load
    print(json.dumps([built - began, peak, time.perf_counter() - built]))


def _output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout
