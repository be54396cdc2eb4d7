"""Real Tempo. Pushed traces take up to minutes to become searchable, so trials start from saved blocks."""

import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from importlib.resources import files
from pathlib import Path

from obsbench_environment.stack.parts import find_program
from obsbench_environment.stack.process import free_port
from obsbench_environment.stack.real.cache import Notes, scratch_folder
from obsbench_environment.stack.real.remote import START_SECONDS, RealServer, started
from obsbench_environment.wire import JSON, Request
from obsbench_environment.world.snapshot.traces import otlp_batches
from obsbench_environment.world.telemetry import Telemetry

SPANS_A_PUSH = 2_000
LOAD_SECONDS = 900
# A span may end a little after the world does.
MARGIN_SECONDS = 3_600


def load(telemetry: Telemetry, folder: Path) -> Notes:
    traces, otlp_port = telemetry.traces, free_port()
    notes = {
        "traces": len(traces.trace_ids),
        "spans": len(traces.span_id),
        "window": {"start": telemetry.start - MARGIN_SECONDS, "end": telemetry.now + MARGIN_SECONDS},
    }
    with scratch_folder() as scratch, _run(scratch, otlp_port) as server:
        receiver = RealServer(server.process, otlp_port)
        for body in otlp_batches(traces, SPANS_A_PUSH):
            receiver.ask(Request("POST", "/v1/traces", headers={"content-type": JSON}, body=body))

        def saved() -> bool:
            """The loader may still answer from memory, so the proof is a second Tempo on the blocks alone."""
            server(Request.get("/flush"))
            if not _is_complete(server, notes):
                return False
            shutil.rmtree(folder / "blocks", ignore_errors=True)
            try:
                shutil.copytree(scratch / "blocks", folder / "blocks")
            except OSError:  # Tempo moved a block meanwhile
                return False
            with scratch_folder() as trial:
                shutil.copytree(folder, trial, dirs_exist_ok=True)
                with _run(trial, free_port()) as reader:
                    return any(_is_complete(reader, notes) for _ in range(10))

        server.process.wait_until(saved, LOAD_SECONDS, pause=1)
    return notes


@contextmanager
def start(folder: Path, notes: Notes) -> Iterator[RealServer]:
    with _run(folder, free_port()) as server:
        server.process.wait_until(lambda: _is_complete(server, notes), START_SECONDS, pause=0.1)
        yield server


def _run(folder: Path, otlp_port: int) -> AbstractContextManager[RealServer]:
    port = free_port()
    (folder / "tempo.yaml").write_bytes(files(__package__).joinpath("tempo.yaml").read_bytes())
    command = [find_program("tempo"), "-config.expand-env=true", "-config.file=tempo.yaml"]
    ports = {"HTTP_PORT": port, "GRPC_PORT": free_port(), "OTLP_PORT": otlp_port}
    env = {name: str(value) for name, value in {**ports, "DATA_DIR": folder}.items()}
    return started(command, env, folder, port, "/ready")


def _is_complete(server: RealServer, notes: Notes) -> bool:
    """Tempo answers 200 with part of the data while it catches up, so only exact counts will do."""
    counted = server(Request.get("/api/metrics/query", {"q": "{} | count_over_time()", **notes["window"]}))
    if (
        not counted.ok
        or sum(one.get("value", 0) for one in counted.json().get("series", ())) != notes["spans"]
    ):
        return False
    found = server(
        Request.get("/api/search", {"q": "{}", "limit": notes["traces"] + 1, "spss": 1, **notes["window"]})
    )
    return found.ok and len(found.json().get("traces", ())) == notes["traces"]
