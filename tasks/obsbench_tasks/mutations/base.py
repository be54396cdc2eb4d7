"""A mutation: a small change to what a solution saved, after which the work is wrong."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from obsbench_environment.wire import Request
from obsbench_verifiers.checks.base import Check
from obsbench_verifiers.state import State


@dataclass(frozen=True)
class Solved:
    """Grafana before and after a solution that passes, and the checks that applied."""

    before: State
    after: State
    checks: Sequence[Check]


@dataclass(frozen=True)
class Mutation:
    """The requests are sent after the solution's own. Grafana must accept each, and the trial must fail."""

    name: str
    requests: Sequence[Request]


type Mutator = Callable[[Solved], Iterable[Mutation]]
