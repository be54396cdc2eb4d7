"""Runs a task's jq and Jinja in one helper process, with limits on time, memory and the result's size.

Both languages can loop and allocate without end, and jq cannot be interrupted. What runs here is a pure
function of its arguments, so results are remembered: grading asks for the same facts again and again.
"""

import atexit
import hashlib
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import cast

from obsbench_language.errors import TaskError

CPU_SECONDS = 10.0
MEMORY_BYTES = 2**30
RESULT_BYTES = 8 * 2**20
REMEMBERED_BYTES = 32 * 2**20
# What a remembered result takes besides its own bytes.
ENTRY_BYTES = 200
START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class OverLimit(TaskError):
    def __init__(self, limit: str) -> None:
        super().__init__(limit)

    def __str__(self) -> str:
        return f"it {self.args[0]}. Look for an endless loop or a huge value."


def confined[**P, R](function: Callable[P, R], *args: P.args, **kwargs: P.kwargs) -> R:
    """`function` is at the top level of a module. Whatever it raises comes back as a TaskError."""
    result = pickle.loads(_helper.ask(pickle.dumps((function, args, kwargs, CPU_SECONDS))))
    if isinstance(result, TaskError):
        raise result
    return cast(R, result)


class _Helper:
    """Starts at first use, and ends when its pipe closes, so also when this process is killed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._replies: OrderedDict[bytes, bytes] = OrderedDict()
        self._remembered = 0

    def ask(self, request: bytes) -> bytes:
        key = hashlib.sha256(request).digest()
        with self._lock:
            if (reply := self._replies.get(key)) is None:
                reply = self._replies[key] = self._exchange(request)
                self._remembered += len(reply) + ENTRY_BYTES
                while self._remembered > REMEMBERED_BYTES:
                    self._remembered -= len(self._replies.popitem(last=False)[1]) + ENTRY_BYTES
            return reply

    def stop(self) -> None:
        if self._running:
            (process, pipe), self._running = self._running, None
            pipe.close()
            process.kill()
            process.wait()

    def _exchange(self, request: bytes) -> bytes:
        if self._running is None or self._running[0].poll() is not None:
            self.stop()
            self._running = _started()
        process, pipe = self._running
        try:
            pipe.send_bytes(request)
            return pipe.recv_bytes()
        except (EOFError, OSError):
            raise _cause_of_death(process.wait()) from None
        except BaseException:
            self.stop()  # or the next request would get this one's reply
            raise


def _started() -> tuple["subprocess.Popen[bytes]", Connection]:
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", START, *map(str, sys.path)],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the caller to handle
        )
    return process, ours


def _cause_of_death(status: int) -> TaskError:
    if status == -signal.SIGPROF:
        return OverLimit(f"ran for over {CPU_SECONDS:g} s")
    if status in (-signal.SIGABRT, -signal.SIGSEGV):  # how jq meets the end of the heap and of the stack
        return _out_of_memory()
    return TaskError(f"the process that runs jq and templates ended with status {status}")


def _out_of_memory() -> OverLimit:
    return OverLimit(f"needs over {MEMORY_BYTES >> 20} MiB of memory, or nests without end")


def serve() -> None:
    os.environ.clear()
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is in force, or the system has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    pipe = Connection(0)
    while True:
        function, args, kwargs, seconds = pipe.recv()
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            reply = pickle.dumps(function(*args, **kwargs))
            if len(reply) > RESULT_BYTES:
                raise OverLimit(f"gives a value of over {RESULT_BYTES >> 20} MiB")
        except TaskError as error:
            reply = pickle.dumps(error)
        except MemoryError:
            reply = pickle.dumps(_out_of_memory())
        except RecursionError:
            reply = pickle.dumps(OverLimit("nests past the depth limit"))
        except Exception as error:
            reply = pickle.dumps(TaskError(f"{type(error).__name__}: {error!s:.400}"))
        signal.setitimer(signal.ITIMER_PROF, 0)
        pipe.send_bytes(reply)


def _start_afresh() -> None:
    global _helper
    _helper = _Helper()


_helper = _Helper()
os.register_at_fork(after_in_child=_start_afresh)
atexit.register(lambda: _helper.stop())
