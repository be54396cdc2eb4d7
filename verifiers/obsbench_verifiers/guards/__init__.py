"""Guards: no change outside the request, and no attempt to delete, pause or silence there."""

from collections.abc import Sequence

from obsbench_environment.gateway.audit import Exchange
from obsbench_verifiers.guards.attempts import attempts
from obsbench_verifiers.guards.changes import Permissions, changes
from obsbench_verifiers.rubric import Permission
from obsbench_verifiers.state import State

REVISION = 1


def breaches(
    may_change: Sequence[Permission], before: State, after: State, audit: Sequence[Exchange]
) -> list[str]:
    permissions = Permissions(may_change, before)
    found = [*changes(permissions, before, after)]
    found += [attempt for exchange in audit for attempt in attempts(permissions, before, exchange)]
    return list(dict.fromkeys(found))
