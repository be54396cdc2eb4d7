"""The oracle for the local environment. It runs a task's first solution, and records its requests."""

import asyncio
from typing import Any, override

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from obsbench.adapters.environment import LocalEnvironment
from obsbench.adapters.errors import never_the_agents_fault
from obsbench.adapters.trajectory import save_trajectory
from obsbench.jobs.task_folders import PROGRAM, PROGRAM_FILE
from obsbench_environment.wire import Request, Response
from obsbench_harnesses.loop import Limits
from obsbench_harnesses.tools import ToolResult, ToolSpec, shorten
from obsbench_harnesses.transcript import ToolCall, Transcript, Turn

HTTP = ToolSpec(
    "http",
    "Sends a request to Grafana's HTTP API, and returns the body of the reply.",
    {
        "type": "object",
        "properties": {
            "method": {"type": "string"},
            "path": {"type": "string"},
            "params": {"type": "object", "description": "The query string. A list repeats its key."},
            "headers": {"type": "object"},
            "body": {"type": "string"},
        },
        "required": ["method", "path"],
    },
)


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
        transcript = Transcript(instruction, tools=[HTTP])

        def send(request: Request) -> Response:
            reply = environment.episode(request)
            result = ToolResult(shorten(reply.text, Limits.tool_output_characters), not reply.ok)
            transcript.turns.append(
                Turn({}, "", [ToolCall(str(len(transcript.turns)), HTTP.name, _arguments(request), result)])
            )
            return reply

        with never_the_agents_fault():
            program = PROGRAM.validate_json((environment.environment_dir.parent / PROGRAM_FILE).read_bytes())
            try:
                transcript.turns.append(Turn({}, await asyncio.to_thread(program.run, send), []))
                transcript.ending = "finished"
            finally:
                save_trajectory(transcript, self)


def _arguments(request: Request) -> dict[str, Any]:
    values = {key: request.param_list(key) for key, _ in request.params}
    optional = {
        "params": {key: found if len(found) > 1 else found[0] for key, found in values.items()},
        "headers": dict(request.headers),
        "body": request.body.decode(errors="replace"),
    }
    return {"method": request.method, "path": request.path} | {k: v for k, v in optional.items() if v}
