"""Finds the places in a system where something can go wrong, and be seen to."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ..system import Component, Dependency, Failure, Operation, System, role_of
from ..system.conventions import LEGACY

# With fewer requests a second, a 5-minute rate is mostly noise.
_BUSY = 0.12


class NoCandidate(ValueError):
    """The system has no place for this fault."""


@dataclass(frozen=True, slots=True)
class Link:
    """One operation's call to another. `rate` counts the calls on which users' requests depend."""

    op: Operation
    call: Dependency
    target: Operation
    rate: float

    @property
    def caller(self) -> str:
        return self.op.role

    @property
    def called(self) -> str:
        return self.target.role


class Candidates:
    """`failing` asks for places whose failures reach users with no retry on the way.

    `fixed` asks for services whose pods get equal shares and do not change in number.
    """

    def __init__(self, system: System) -> None:
        self._system, self._graph = system, system.graph

    def operations(self, *, failing: bool = False, fixed: bool = False) -> list[Operation]:
        """Those of services behind the entry that all three signals cover."""
        ops = [op for op in self._system.operations.values() if self._is_observed(op.role, fixed)]
        return self._busy(ops, lambda op: self._needed(op.key, failing), "a busy operation")

    def services(self, *, failing: bool = False, fixed: bool = False) -> list[str]:
        return list(dict.fromkeys(op.role for op in self.operations(failing=failing, fixed=fixed)))

    def links(self, wanted: Callable[[Link], bool], what: str, *, failing: bool = False) -> list[Link]:
        """The busy calls that observed services make and need. `what` names them for an error."""
        operations = self._system.operations
        links = [
            Link(op, call, operations[call.op], self._needed(op.key, failing))
            for op in operations.values()
            if self._is_observed(op.role, False)
            for call in op.calls
            if not call.optional and not call.on_miss
        ]
        return self._busy([link for link in links if wanted(link)], lambda link: link.rate, what)

    def queries(self, *, failing: bool = False) -> list[Link]:
        return self.links(lambda link: self._of(link.called).is_pooled, "a busy query", failing=failing)

    def outside_calls(self) -> list[Link]:
        def is_outside(link: Link) -> bool:
            return self._of(link.called).kind == "third-party"

        return self.links(is_outside, "a busy call to a third party", failing=True)

    def cached_reads(self) -> list[tuple[Operation, Operation, Operation]]:
        """Each reader, with its cache's read and the query that a miss costs."""
        operations = self._system.operations
        reads = [
            (op, operations[before.op], operations[call.op])
            for op in operations.values()
            for before, call in zip(op.calls, op.calls[1:], strict=False)
            if call.on_miss and self._is_observed(op.role, False)
        ]
        return self._busy(
            reads, lambda read: self._needed(read[0].key, False), "a cache in front of a database"
        )

    def rejecting(self) -> list[tuple[Operation, Failure]]:
        """The busy operations that the entry calls, with a 400 or 404 that they give on any day."""
        system = self._system
        found = [
            (op, everyday.failure)
            for op in self.operations()
            for everyday in system.everyday_failures
            if everyday.target in (op.key, op.role) and everyday.failure.status in (400, 404)
            if self.routes_served_by(op.key) and not self._of(op.role).is_grpc
        ]
        return self._some(found, "an operation that turns down some requests")

    def routes_served_by(self, op: str) -> list[Operation]:
        """The entry operations that call it themselves."""
        return [path.ops[0] for path in self._graph.paths_to[op] if path.caller == self._system.entry]

    def listings(self) -> list[tuple[Operation, Operation]]:
        """Entry operations, each with the one that serves it alone and that only queries a database."""
        found = [
            (routes[0], op)
            for op in self.operations(fixed=True)
            if len(routes := self.routes_served_by(op.key)) == len(self._graph.paths_to[op.key]) == 1
            and op.calls
            and all(self._of(role_of(call.op)).is_pooled and not call.on_miss for call in op.calls)
            and not any(self._system.operations[call.op].writes for call in op.calls)
        ]
        return self._some(found, "a listing that one service serves from a database")

    def key_operation(self) -> Operation:
        """The one that coordinates the key route."""
        return self._system.operations[self._system.operations[self._system.key_operation].calls[-1].op]

    def payment(self) -> Operation:
        """The operation that takes the key route's payment, and logs each one."""
        found = [op for op in self._system.operations.values() if self._of(op.role).payment_log]
        return self._some(found, "a service that takes payments")[0]

    def in_milliseconds(self) -> list[str]:
        """Services, however quiet, that follow the legacy convention."""
        legacy = (role for role, one in self._system.components.items() if one.convention is LEGACY)
        return self._some([role for role in legacy if self._is_observed(role, True)], "a legacy service")

    def publication(self) -> Link:
        links = self.links(lambda link: self._of(link.called).kind == "queue", "a busy call to a queue")
        return links[0]

    def _of(self, role: str) -> Component:
        return self._system.components[role]

    def _is_observed(self, role: str, fixed: bool) -> bool:
        component = self._of(role)
        varies = component.capacity.autoscaler or component.capacity.balancer != "round-robin"
        behind = component.kind == "service" and role != self._system.entry
        return behind and not component.lacks and not (fixed and varies)

    def _needed(self, op: str, failing: bool) -> float:
        paths = (path for path in self._graph.paths_to[op] if path.ops[0].rate and path.is_required)
        return sum(path.rate for path in paths if not (failing and path.is_retried))

    def _busy[T](self, items: Iterable[T], rate: Callable[[T], float], what: str) -> list[T]:
        least = _BUSY * self._system.scale / self._system.weight
        return self._some([item for item in items if rate(item) >= least], what)

    def _some[T](self, items: list[T], what: str) -> list[T]:
        if not items:
            raise NoCandidate(f"the system lacks {what}")
        return items
