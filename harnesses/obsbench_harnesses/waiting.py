"""How much of a call's time was the model's own, and not a wait for a busy server."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any


class SharedClock:
    """Divides each second among our calls that are at one server, which may be taking them in turn."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._calls, self._share, self._read_at = 0, 0.0, 0.0

    @contextmanager
    def call(self) -> Iterator[Callable[[], float]]:
        """Yields a function that gives this call's share so far."""
        began = self._read(joining=1)
        try:
            yield lambda: self._read() - began
        finally:
            self._read(joining=-1)

    def _read(self, joining: int = 0) -> float:
        with self._lock:
            now = time.monotonic()
            self._share += (now - self._read_at) / self._calls if self._calls else 0
            self._calls, self._read_at = self._calls + joining, now
            return self._share


@cache
def clock_of(api_base: str) -> SharedClock:
    return SharedClock()


def working_seconds(reply: Mapping[str, Any], elapsed: float) -> float | None:
    """By the reply's own account, in the fields of llama.cpp, Groq or Cerebras. None if it gives none."""
    accounts = []
    for name, parts, unit in (
        ("timings", ("prompt_ms", "predicted_ms"), 1e-3),
        ("usage", ("prompt_time", "completion_time"), 1),
        ("time_info", ("prompt_time", "completion_time"), 1),
    ):
        given = reply.get(name)
        times = (
            {k: v for k, v in given.items() if isinstance(v, int | float)} if isinstance(given, dict) else {}
        )
        if all(part in times for part in parts):
            accounts.append(unit * sum(times[part] for part in parts))
        elif "queue_time" in times:
            accounts.append(elapsed - times["queue_time"])
    return min(max(min(accounts), 0), elapsed) if accounts else None
