"""The oracle for the local environment. It runs a task's first solution without a shell."""

import asyncio
from typing import override

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from obsbench.adapters.environment import LocalEnvironment
from obsbench.adapters.errors import never_the_agents_fault
from obsbench.adapters.trajectory import save_trajectory
from obsbench.jobs.task_folders import PROGRAM, PROGRAM_FILE
from obsbench_environment.wire import Request, Response
from obsbench_harnesses.tools import ToolResult, shorten
from obsbench_harnesses.transcript import ToolCall, Transcript, Turn

SHOWN_CHARACTERS = 2_000


class LocalOracle(BaseAgent):
    @staticmethod
    @override
    def name() -> str:
        return "oracle"

    @override
    def version(self) -> str:
        return "1"

    @override
    async def setup(self, environment: BaseEnvironment) -> None:
        pass

    @override
    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        assert isinstance(environment, LocalEnvironment)
        transcript = Transcript(instruction)

        def send(request: Request) -> Response:
            reply = environment.episode(request)
            arguments = {"method": request.method, "path": request.path, "params": dict(request.params)}
            result = ToolResult(shorten(reply.text, SHOWN_CHARACTERS), not reply.ok)
            transcript.turns.append(
                Turn({}, "", [ToolCall(str(len(transcript.turns)), "http", arguments, result)])
            )
            return reply

        with never_the_agents_fault():
            program = PROGRAM.validate_json((environment.environment_dir.parent / PROGRAM_FILE).read_bytes())
            try:
                transcript.turns.append(Turn({}, await asyncio.to_thread(program.run, send), []))
                transcript.ending = "finished"
            finally:
                save_trajectory(transcript, self)
