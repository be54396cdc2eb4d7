"""An episode on a live Grafana, which it cannot change."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import override

from obsbench.episode import Episode
from obsbench_environment.gateway.audit import Exchange
from obsbench_environment.gateway.live.remote import Remote
from obsbench_environment.stack.live import LiveStack
from obsbench_tasks.instance import Instance
from obsbench_verifiers.evidence import Evidence
from obsbench_verifiers.guards.attempts import ADDRESSES


class IncidentEpisode(Episode):
    def __init__(
        self, instance: Instance, remote: Remote, programs: Iterable[str] = (), hidden: Iterable[Path] = ()
    ) -> None:
        self._prepare(instance, programs, hidden)
        self._stack = self._live = self._resources.enter_context(LiveStack(remote, self._audit_log))
        self._door = self._stack  # a live Grafana's times are real ones

    @override
    def digest(self) -> str:
        return self.instance.digest(world_digest=self.instance.scenario)

    @override
    def _gather(self, audit: Sequence[Exchange]) -> Evidence:
        """The state is the objects that the agent was shown, so that guards see any try at deleting one."""
        state = {kind: self._live.shown.get(kind, {}) for kind in ADDRESSES}
        return Evidence(before=state, after=state, audit=audit, replies={})
