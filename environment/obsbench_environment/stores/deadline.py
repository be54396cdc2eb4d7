"""A time limit for one query, which evaluation checks between its steps."""

import time

from obsbench_environment.wire import HttpError

QUERY_SECONDS = 10.0


class Deadline:
    """Counts this thread's CPU time, so a busy machine never turns a fair query into an error."""

    def __init__(self, status: int, message: str, seconds: float = QUERY_SECONDS) -> None:
        self._ends = time.thread_time() + seconds
        self._status = status
        self._message = message

    def check(self) -> None:
        if time.thread_time() > self._ends:
            raise HttpError(self._status, self._message)
