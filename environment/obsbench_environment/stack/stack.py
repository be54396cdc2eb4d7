"""A running stack: agent → gateway → Grafana → gateway → stores."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any, Self

from obsbench_environment.gateway.audit import AuditLog
from obsbench_environment.gateway.clock import FrozenClock
from obsbench_environment.gateway.datasources import Outage, StoreDoor
from obsbench_environment.gateway.front import Gateway
from obsbench_environment.grafana import Grafana
from obsbench_environment.stack.embedded import STORE_NAMES, EmbeddedStores
from obsbench_environment.stack.process import StackError
from obsbench_environment.wire import Handler, Request, Response
from obsbench_environment.world.blank import Blank


class Stack:
    """Call it as an agent would. `admin` is Grafana itself, for setting up and collecting evidence."""

    def __init__(
        self,
        stores: EmbeddedStores[Any],
        setup: Iterable[Request] = (),
        audit_log: AuditLog | None = None,
        clock: FrozenClock | None = None,
    ) -> None:
        self._start, self._now = stores.telemetry.start, stores.telemetry.now
        self._resources = ExitStack()
        self._mcp: Handler | None = None
        self._doors = {
            name: StoreDoor(name, stores.store(name), self._start, self._now) for name in STORE_NAMES
        }
        self.admin: Handler = Grafana(self._doors, self._now)
        for request in setup:
            if not (reply := self.admin(request)).ok:
                raise StackError(f"set-up failed at {request.method} {request.path}: {reply.text}")
        self.gateway = Gateway(self.admin, clock or FrozenClock(self._now), audit_log)

    def __call__(self, request: Request) -> Response:
        return self._mcp_endpoint()(request) if request.path == "/mcp" else self.gateway(request)

    def break_down(self, outage: Outage) -> None:
        empty = EmbeddedStores(Blank(self._start, self._now))
        self._doors[outage.datasource].break_down(outage, empty.store(outage.datasource))

    def shut_out_agent(self) -> None:
        """Ends outages too, so that reference queries see the data."""
        self.gateway.close()
        for door in self._doors.values():
            door.repair()

    def close(self) -> None:
        self.gateway.close()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _mcp_endpoint(self) -> Handler:
        if self._mcp is None:
            from obsbench_environment.stack.mcp import HUB

            self._mcp = self._resources.enter_context(HUB.endpoint(self.gateway))
        return self._mcp
