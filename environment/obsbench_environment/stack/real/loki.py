"""Real Loki. It keeps everything in its ingester, so each start pushes the logs again."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import orjson

from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import free_port
from obsbench_environment.stack.real.cache import Notes
from obsbench_environment.stack.real.remote import START_SECONDS, RealServer, started
from obsbench_environment.wire import JSON, Request
from obsbench_environment.world.snapshot.logs import push_streams
from obsbench_environment.world.telemetry import Telemetry

LINES_A_PUSH = 10_000


def load(telemetry: Telemetry, folder: Path) -> Notes:
    with (folder / "pushes.jsonl").open("wb") as pushes:
        for stream in push_streams(telemetry.logs):
            for first in range(0, len(stream["values"]), LINES_A_PUSH):
                part = {**stream, "values": stream["values"][first : first + LINES_A_PUSH]}
                pushes.write(orjson.dumps({"streams": [part]}) + b"\n")
    logs = telemetry.logs
    return {
        "lines": len(logs.stream),
        "window": [telemetry.start, telemetry.now],
        "label": min(
            set.intersection(*map(set, logs.streams)) if logs.streams else (), default="service_name"
        ),
    }


@contextmanager
def start(folder: Path, notes: Notes) -> Iterator[RealServer]:
    port = free_port()
    (folder / "loki.yaml").write_bytes(files(__package__).joinpath("loki.yaml").read_bytes())
    command = [find_program("loki"), "-config.expand-env=true", "-config.file=loki.yaml"]
    env = {"HTTP_PORT": str(port), "GRPC_PORT": str(free_port()), "DATA_DIR": str(folder / "data")}
    with started(command, env, folder, port, "/ready") as server:
        with (folder / "pushes.jsonl").open("rb") as pushes:
            for body in pushes:
                server.ask(Request("POST", "/loki/api/v1/push", headers={"content-type": JSON}, body=body))
        server.process.wait_until(lambda: _count_lines(server, notes) == notes["lines"], START_SECONDS)
        yield server


def _count_lines(server: RealServer, notes: Notes) -> int:
    first, last = notes["window"]
    query = f'sum(count_over_time({{{notes["label"]}=~".+"}}[{last - first + 60}s]))'
    reply = server(Request.get("/loki/api/v1/query", {"query": query, "time": last}))
    return (
        int(sum(float(series["value"][1]) for series in reply.json()["data"]["result"])) if reply.ok else -1
    )
