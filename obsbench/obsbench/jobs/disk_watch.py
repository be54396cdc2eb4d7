"""Caps the disk of an agent whose container cannot be read-only, as it installs programs there."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from obsbench.jobs.settings import JobSettings
from obsbench_environment.docker.engine import Engine

MOST_BYTES = 4 * 2**30
EVERY_SECONDS = 5.0


@contextmanager
def watching_disks(folder: Path, settings: JobSettings) -> Iterator[None]:
    if settings.env != "docker" or settings.network == "offline":
        yield
        return
    engine, ended = Engine(), threading.Event()

    def watch() -> None:
        while not ended.wait(EVERY_SECONDS):
            with suppress(OSError):  # an engine that is down fails the trials themselves
                engine.stop_agents_over(MOST_BYTES, (trial.name for trial in folder.glob("*__*")))

    threading.Thread(target=watch, name="obsbench-disks", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
