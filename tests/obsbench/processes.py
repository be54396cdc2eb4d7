"""Starts the command as a process to kill, and watches the processes that a test has started."""

import multiprocessing
import os
import signal
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from obsbench.cli import main
from tests.support import clean_env

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["tests.obsbench.warmed_up"])
# Keeps the tests that fork on one worker, so that one fork server starts.
forks = pytest.mark.xdist_group("forks")


@contextmanager
def forked(*args):
    """The command in a process group of its own, without the seconds that its imports take."""
    process = FORKS.Process(target=_run, args=([*map(str, args)], clean_env()))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def _run(args, env):
    os.setsid()
    # A test run that was started in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.clear()
    os.environ.update(env)
    sys.argv[1:] = args
    main()


def descendants(pid):
    parents = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            parents[int(stat.parent.name)] = int(stat.read_text().rpartition(")")[2].split()[1])
    found = {pid}
    while more := {child for child, parent in parents.items() if parent in found} - found:
        found |= more
    return found - {pid}


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result
