"""An episode's shell and MCP endpoint, in the form that a harness takes them."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass

from obsbench.episode import Episode
from obsbench_environment.sandbox.bubblewrap import Completed
from obsbench_environment.sandbox.layout import HOME
from obsbench_environment.wire import Request
from obsbench_harnesses.tools import ShellResult


@dataclass(frozen=True)
class EpisodeAccess:
    episode: Episode

    async def execute(
        self,
        command: str,
        seconds: float,
        stdin: bytes = b"",
        cwd: str = HOME,
        variables: Mapping[str, str] | None = None,
    ) -> Completed:
        sandbox = await asyncio.to_thread(self.episode.sandbox)
        try:
            return await asyncio.to_thread(sandbox.run, command, seconds, stdin, cwd, variables)
        except asyncio.CancelledError:
            sandbox.interrupt()
            raise

    async def run(self, command: str, seconds: float) -> ShellResult:
        done = await self.execute(command, seconds)
        return ShellResult(done.output.decode(errors="replace"), done.exit_code, done.timed_out)

    async def post_mcp(self, message: bytes) -> bytes:
        return (await asyncio.to_thread(self.episode, Request("POST", "/mcp", body=message))).body
