"""Our agent loop as a Harbor agent. It runs on the host, so the model's key never enters an environment."""

from collections.abc import Mapping
from contextvars import ContextVar
from importlib.metadata import version
from typing import Any, override

from harbor.agents.base import BaseAgent
from harbor.agents.capabilities import AgentCapabilities
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from obsbench.access import EpisodeAccess
from obsbench.adapters.container_access import ContainerAccess
from obsbench.adapters.environment import LocalEnvironment
from obsbench.adapters.errors import never_the_agents_fault
from obsbench.adapters.trajectory import save_trajectory
from obsbench.jobs.settings import LOOP_AGENT
from obsbench_harnesses.harnesses import HARNESSES
from obsbench_harnesses.loop import Limits, converse
from obsbench_harnesses.mcp_client import PostingMcpClient
from obsbench_harnesses.transcript import Transcript

# Not in the job's config: a port may differ on resume, and a URL may hold credentials.
API_BASE: ContextVar[str | None] = ContextVar("api_base", default=None)
VERSION = version("obsbench")


class LoopAgent(BaseAgent):
    capabilities = AgentCapabilities(mcp_servers=True, atif=True, reasoning_effort=True)

    def __init__(
        self,
        *args: Any,
        harness: str = "mcp",
        limits: Mapping[str, Any] | None = None,
        reasoning_effort: str | None = None,
        temperature: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._harness = HARNESSES[harness]
        self._limits = Limits(**(limits or {}))
        self._sampling = (reasoning_effort, temperature)
        self._transcript: Transcript | None = None

    @staticmethod
    @override
    def name() -> str:
        return LOOP_AGENT

    @override
    def version(self) -> str:
        return VERSION

    @override
    async def setup(self, environment: BaseEnvironment) -> None:
        pass

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        self._transcript = Transcript(instruction)
        with never_the_agents_fault():
            from obsbench_harnesses.model import LiteLlmModel

            local = isinstance(environment, LocalEnvironment) and environment
            access = EpisodeAccess(local.episode) if local else ContainerAccess(environment)
            toolbox = await self._harness.equip(access, PostingMcpClient(access.post_mcp))
            model = LiteLlmModel(self.model_name or "", API_BASE.get(), *self._sampling)
            await converse(model, toolbox, self._transcript, self._limits)

    @override
    def populate_context_post_run(self, context: AgentContext) -> None:
        """Harbor calls this after it has copied the shell's files over ours, and after a crash too."""
        if (transcript := self._transcript) is None:
            return
        with never_the_agents_fault():
            save_trajectory(transcript, self)
        context.n_input_tokens = sum(turn.input_tokens for turn in transcript.turns)
        context.n_cache_tokens = sum(turn.cached_tokens for turn in transcript.turns)
        context.n_output_tokens = sum(turn.output_tokens for turn in transcript.turns)
        context.cost_usd = transcript.cost_usd
        results = [call.result for turn in transcript.turns for call in turn.calls if call.result]
        context.metadata = {
            "ending": transcript.ending,
            "steps": len(transcript.turns),
            "tool_calls": len(results),
            "tool_errors": sum(result.is_error for result in results),
        }
