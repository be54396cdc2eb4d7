"""What a harness is: a prompt and some tools, over a shell or an MCP client."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import orjson

MAX_NESTING = 100


@dataclass(frozen=True)
class ToolResult:
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]

    def as_openai(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class ShellResult:
    output: str
    exit_code: int
    timed_out: bool = False


class Shell(Protocol):
    async def run(self, command: str, seconds: float) -> ShellResult: ...


class McpClient(Protocol):
    async def list_tools(self) -> Sequence[ToolSpec]: ...
    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult: ...


@dataclass(frozen=True)
class Toolbox:
    """`run` reports the model's mistakes as results. Whatever it raises is not the model's fault."""

    prompt: str
    specs: Sequence[ToolSpec]
    run: Callable[[str, Mapping[str, Any]], Awaitable[ToolResult]]

    async def call(self, name: str, arguments: object, max_characters: int) -> ToolResult:
        names = [spec.name for spec in self.specs]
        if name not in names:
            result = ToolResult(f"There is no tool named {name!r}. The tools are: {', '.join(names)}.", True)
        elif not isinstance(arguments, dict) or _is_too_deep(arguments):
            limit = f"nested at most {MAX_NESTING} deep"
            result = ToolResult(f"The arguments must be one valid JSON object, {limit}.", True)
        else:
            result = await self.run(name, arguments)
        return ToolResult(well_formed(shorten(result.text, max_characters)), result.is_error)


def read_arguments(text: str | None) -> dict[str, Any] | str:
    """The model's own text comes back where it is not a JSON object."""
    try:
        parsed = orjson.loads((text or "").strip() or "{}")
    except orjson.JSONDecodeError:
        return text or ""
    return parsed if isinstance(parsed, dict) and not _is_too_deep(parsed) else text or ""


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        holders = (
            one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list)
        )
        if not (level := [item for holder in holders for item in holder]):
            return False
    return True


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def shorten(text: str, limit: int) -> str:
    """Keeps both ends: errors and totals often come last."""
    if len(text) <= limit:
        return text
    tail = limit // 4
    notice = f"\n[{len(text) - limit} characters left out. Ask for less, or filter the output.]\n"
    return text[: limit - tail] + notice + text[len(text) - tail :]
