"""A server process that cannot outlive this one."""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

# The watcher blocks on a pipe that only we hold open, so even `kill -9` on us ends the server. Linux's
# own parent-death signal would fire when the starting *thread* ends, and macOS has none.
TETHER = 'exec 3<&0; "$@" </dev/null 3<&- & server=$!; (read _ <&3; kill -9 0) & wait $server'
LOG_TAIL_BYTES = 2_000

_recent_ports: deque[int] = deque(maxlen=1_000)


class StackError(Exception):
    """A part of the stack did not start, or died. Never the agent's fault."""


def free_port() -> int:
    """A server binds its port a little later, so one that was just handed out is not offered again."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port: int = probe.getsockname()[1]
            if port not in _recent_ports:
                _recent_ports.append(port)
                return port


class ServerProcess:
    def __init__(self, command: Sequence[str], env: Mapping[str, str], cwd: Path | None = None) -> None:
        """`env` is the whole environment: the caller's keys and proxies stay out."""
        self._name = Path(command[0]).name
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed by stop)
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", TETHER, "sh", *command],
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            env=env,
            cwd=cwd,
            start_new_session=True,
        )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def exit_code(self, seconds: float) -> int | None:
        """None if it still runs after that long."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(seconds)
        return self._process.returncode

    def failure(self, what: str) -> StackError:
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), LOG_TAIL_BYTES, max(0, size - LOG_TAIL_BYTES))
        return StackError(f"{self._name} {what}. Its last log lines:\n{tail.decode(errors='replace')}")

    def wait_until(self, ready: Callable[[], bool], seconds: float, pause: float = 0.01) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running:
                raise self.failure("stopped before it was ready")
            if time.monotonic() > deadline:
                raise self.failure(f"was not ready after {seconds:g} s")
            time.sleep(pause)

    def stop(self) -> None:
        # macOS reports a group that holds only exited processes as not permitted.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._log.close()
