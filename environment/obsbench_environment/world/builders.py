"""The threads that build every world's signals."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Timer

from ..arrays import give_back_memory

_IDLE_SECONDS = 1.0


class Builders(ThreadPoolExecutor):
    """Allocators keep what a thread has freed for that thread, so there are only two."""

    def __init__(self) -> None:
        super().__init__(2, thread_name_prefix="obsbench-world")
        self._tidying = Timer(0, give_back_memory)

    def tidy(self, *, at_once: bool) -> None:
        """Gives freed memory back once no world has been built for a while, since the next would reuse it."""
        self._tidying.cancel()
        if at_once:
            give_back_memory()
            return
        self._tidying = timer = Timer(_IDLE_SECONDS, give_back_memory)
        timer.daemon = True
        timer.start()


@cache
def builders() -> Builders:
    return Builders()


os.register_at_fork(after_in_child=builders.cache_clear)
