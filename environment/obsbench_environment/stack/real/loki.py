"""Real Loki. It keeps everything in its ingester, which trials fill from a checkpoint of its WAL."""

import re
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
from obsbench_environment.stores.logql.params import Params
from obsbench_environment.stores.parsing import MILLISECOND, SECOND
from obsbench_environment.telemetry.columns import Logs, Telemetry
from obsbench_environment.telemetry.snapshot.logs import push_streams
from obsbench_environment.wire import JSON, Request, Response

API = "/loki/api/v1"
RECOVERED = re.compile(r"^loki_ingester_wal_recovered_entries_total (\S+)", re.MULTILINE)
APPROX_TOPK = re.compile(r"\bapprox_topk\s*\(", re.IGNORECASE)
# `date` formats the present when it is given anything but a time.
CLOCK_FUNCTIONS = re.compile(r"(?<![\w.$])(now|date)\b")
BYTES_A_PUSH = 2**21
LINES_A_PART = 2_000
# Loki gives this label to a stream that lacks it.
EVERY_STREAM = '{service_name=~".+"}'


def load(telemetry: Telemetry, folder: Path) -> Notes:
    logs = telemetry.logs
    notes = {
        "lines": len(logs.stream),
        "oldest": int(logs.times_ns.min(initial=telemetry.now * SECOND)) // SECOND,
    }
    with scratch_folder() as scratch:
        wal = scratch / "wal"
        with _run(scratch, {"CHECKPOINT_EVERY": "1s"}) as server:
            for body in _pushes(logs):
                server.ask(Request("POST", f"{API}/push", headers={"content-type": JSON}, body=body))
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
    """Counting with a query would be most of a start. Loki reports what it read from the checkpoint.

    Loki can hold lines and still hide them from queries for their age, so the oldest must be found too.
    """
    second = {"start": notes["oldest"], "end": notes["oldest"] + 1}
    oldest = Request.get(f"{API}/query_range", {"query": EVERY_STREAM, "limit": 1, **second})
    recovered = RECOVERED.search(server(Request.get("/metrics")).text)
    return int(float(recovered[1])) if recovered and server.ask(oldest)["data"]["result"] else 0


def is_unsafe(request: Request) -> bool:
    """Whether a template could show the wall clock, or the query could keep Loki busy for minutes."""
    query = request.param("query") or ""
    endless = request.path == f"{API}/query_range" and APPROX_TOPK.search(query)
    return bool(endless or (CLOCK_FUNCTIONS.search(query.partition("{{")[2])))


def stats_response(server: RealServer, request: Request, now: int) -> Response:
    """A Loki of one process counts only flushed chunks, so it would say that there are no logs."""
    if not (reply := server(request)).ok:
        return reply
    selector = request.param("query")
    start, end = Params(request, now * SECOND).bounds()
    window = max((end - start) // MILLISECOND, 1)
    replies = [server(Request.get(f"{API}/series", {"match[]": selector, "start": start, "end": end}))]
    for function in ("bytes_over_time", "count_over_time"):
        query = f"sum({function}({selector}\n[{window}ms]))"
        replies.append(server(Request.get(f"{API}/query", {"query": query, "time": end - 1})))
    if failures := [reply for reply in replies if not reply.ok]:
        return failures[0]
    listing, *sums = (reply.json().get("data") for reply in replies)
    streams = len(listing or ())
    size, entries = (sum(int(float(one["value"][1])) for one in data["result"]) for data in sums)
    return Response.of_json({"streams": streams, "chunks": streams, "bytes": size, "entries": entries})
