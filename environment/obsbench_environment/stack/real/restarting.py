"""A server that some queries crash: Tempo, on an integer division by zero and on a few tag filters.

That must cost the agent its query and no more. A dead stack would leave the trial unscored, and retried.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack

from obsbench_environment.stack.process import StackError
from obsbench_environment.stack.real.remote import RealServer
from obsbench_environment.wire import Request, Response

GO_PANIC = 2
# A panic closes the connection a moment before the process is seen to end.
EXIT_SECONDS = 2


class Restarting(RealServer):
    def __init__(
        self, run: Callable[[], AbstractContextManager[RealServer]], port: int, running: ExitStack
    ) -> None:
        """`run` starts the server on `port`, and `running` stops it."""
        super().__init__(running.enter_context(run()).process, port)
        self._run = run
        self._running = running
        self._lock = threading.Lock()

    def __call__(self, request: Request) -> Response:
        self.check_alive()
        asked = self.process
        try:
            reply = super().__call__(request)
        except (StackError, ValueError):  # the second if another thread has closed the old server's log
            if asked.exit_code(0) != GO_PANIC:
                raise
        else:
            if reply.status != 502 or asked.exit_code(EXIT_SECONDS) != GO_PANIC:
                return reply
        self.check_alive()
        return Response.of_text("the server failed on a query, as on an integer divide by zero\n", 500)

    def check_alive(self) -> None:
        with self._lock:
            if self.process.exit_code(0) == GO_PANIC:
                self._running.close()
                self.process = self._running.enter_context(self._run()).process
            super().check_alive()
