"""How much one solution or mistake may ask of the gateway."""

from dataclasses import dataclass

from obsbench_environment.wire import Handler, Request, Response
from obsbench_language.errors import TaskError

MOST_REQUESTS = 2000
MOST_REPLY_BYTES = 128 * 2**20


@dataclass
class Budgeted:
    """The gateway, until the budget is spent. After that it refuses everything."""

    gateway: Handler
    requests: int = 0
    size: int = 0

    def __call__(self, request: Request) -> Response:
        self.requests += 1
        if self._is_overspent:
            return Response.of_text(_complaint(), 429)
        reply = self.gateway(request)
        self.size += len(reply.body)
        return reply

    def require_kept(self) -> None:
        if self._is_overspent:
            raise TaskError(_complaint())

    @property
    def _is_overspent(self) -> bool:
        return self.requests > MOST_REQUESTS or self.size > MOST_REPLY_BYTES


def _complaint() -> str:
    most = f"{MOST_REQUESTS} requests and read {MOST_REPLY_BYTES >> 20} MiB"
    return f"a script may make {most}. Ask for less, as an agent would have to."
