"""Real Loki. It keeps everything in its ingester, which trials fill from a checkpoint of its WAL."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from pathlib import Path

import orjson

from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import free_port
from obsbench_environment.stack.real.cache import Notes, scratch_folder
from obsbench_environment.stack.real.remote import LOAD_SECONDS, RARE_GC, RealServer, started
from obsbench_environment.wire import JSON, Request
from obsbench_environment.world.snapshot.logs import push_streams
from obsbench_environment.world.telemetry import Logs, Telemetry

BYTES_A_PUSH = 2**21
LINES_A_PART = 2_000
# Loki gives this label to a stream that lacks it.
EVERY_STREAM = '{service_name=~".+"}'


def load(telemetry: Telemetry, folder: Path) -> Notes:
    logs = telemetry.logs
    seconds = logs.times_ns // 10**9
    first, last = int(seconds.min(initial=telemetry.start)), int(seconds.max(initial=telemetry.now))
    notes = {"lines": len(logs.stream), "window": [first - 1, last + 1]}
    with scratch_folder() as scratch:
        wal = scratch / "wal"
        with _run(scratch, {"CHECKPOINT_EVERY": "1s"}) as server:
            for body in _pushes(logs):
                server.ask(Request("POST", "/loki/api/v1/push", headers={"content-type": JSON}, body=body))
            # A checkpoint is named after the last segment that it covers.
            segment = max(_numbers(wal, ""))
            server.process.wait_until(
                lambda: max(_numbers(wal, "checkpoint."), default=-1) >= segment, LOAD_SECONDS, pause=0.05
            )
        name = f"checkpoint.{max(_numbers(wal, 'checkpoint.')):06d}"
        shutil.copytree(wal / name, folder / "wal" / name)
    return notes


@contextmanager
def start(folder: Path, notes: Notes) -> Iterator[RealServer]:
    with _run(folder, {"CHECKPOINT_EVERY": "876000h"}) as server:
        server.check_count("lines", _count_lines(server, notes), notes["lines"])
        yield server


def _run(folder: Path, settings: Mapping[str, str]) -> AbstractContextManager[RealServer]:
    port = free_port()
    (folder / "loki.yaml").write_bytes(files(__package__).joinpath("loki.yaml").read_bytes())
    command = [find_program("loki"), "-config.expand-env=true", "-config.file=loki.yaml"]
    env = {"HTTP_PORT": str(port), "GRPC_PORT": str(free_port()), "DATA_DIR": str(folder)}
    return started(command, {**env, **settings, **RARE_GC}, folder, port, "/ready")


def _pushes(logs: Logs) -> Iterator[bytes]:
    parts: list[bytes] = []
    for stream in push_streams(logs):
        for first in range(0, len(stream["values"]), LINES_A_PART):
            parts.append(orjson.dumps({**stream, "values": stream["values"][first : first + LINES_A_PART]}))
            if sum(map(len, parts)) > BYTES_A_PUSH:
                yield b'{"streams":[%s]}' % b",".join(parts)
                parts = []
    if parts:
        yield b'{"streams":[%s]}' % b",".join(parts)


def _numbers(wal: Path, prefix: str) -> list[int]:
    endings = (path.name.removeprefix(prefix) for path in wal.glob(f"{prefix}*"))
    return [int(ending) for ending in endings if ending.isdecimal()]


def _count_lines(server: RealServer, notes: Notes) -> int:
    first, last = notes["window"]
    query = f"sum(count_over_time({EVERY_STREAM}[{last - first}s]))"
    result = server.ask(Request.get("/loki/api/v1/query", {"query": query, "time": last}))["data"]["result"]
    return int(sum(float(series["value"][1]) for series in result))
