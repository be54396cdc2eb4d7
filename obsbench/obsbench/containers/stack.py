"""The stack's container: `serve` plays one episode, and `load` fills the cache for its world."""

import os
import signal
import sys
import threading
import traceback
from pathlib import Path

from obsbench.containers.definition import COLLECTED_FILE, EVIDENCE_FOLDER, READY_FILE, VARIABLE, Definition
from obsbench.episode import Episode
from obsbench_environment.sandbox.layout import PORT
from obsbench_environment.server import listen
from obsbench_environment.stack.parts import real_parts


def shares_loopback_with_agent(hosts: str) -> bool:
    """A provider that puts all services in one network namespace points their names at loopback."""
    rows = (line.partition("#")[0].split() for line in hosts.splitlines())
    return any(row[0].startswith(("127.", "::1")) and "main" in row[1:] for row in rows if row)


def serve(definition: Definition) -> None:
    if shares_loopback_with_agent(Path("/etc/hosts").read_text()):
        sys.exit("This provider puts the agent on the stack's own loopback, past the gateway. Use another.")
    # A signal, not a request: nothing that the agent can send may end the episode or fetch its evidence.
    agent_stopped = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: agent_stopped.set())
    folder = Path(EVIDENCE_FOLDER)
    with Episode(
        definition.instance, stack=definition.stack, world_digest=definition.world_digest
    ) as episode:
        episode.serve(listen(PORT, "0.0.0.0"))
        Path(READY_FILE).write_text(str(os.getpid()))
        agent_stopped.wait()
        try:
            (folder / "definition.json").write_text(definition.model_dump_json(), "utf-8")
            episode.collect().save(folder / "evidence.json.gz")
        except Exception:
            (folder / "error.txt").write_text(traceback.format_exc(), "utf-8")
        Path(COLLECTED_FILE).touch()
        threading.Event().wait()  # Harbor copies the evidence out of the running container


def load(definition: Definition) -> None:
    from obsbench_environment.stack.real.servers import RealServers

    RealServers(
        real_parts(definition.stack), definition.instance.stores().telemetry, definition.world_digest
    ).load()


if __name__ == "__main__":
    {"serve": serve, "load": load}[sys.argv[1]](Definition.decoded(os.environ[VARIABLE]))
