"""A trial's conversation, from its ATIF trajectory. Any agent may have written that file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from obsbench_leaderboard.jobs import UNREADABLE

TRAJECTORY = "agent/trajectory.json"
MAX_BYTES = 256 * 2**20


class Entry(NamedTuple):
    """`kind` is system, user, agent, reasoning, call, result or error."""

    kind: str
    title: str
    text: str


def read_transcript(trial: Path) -> list[Entry]:
    """Empty when there is none that can be read. A link is not followed: pages get shared."""
    path = trial / TRAJECTORY
    try:
        if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
            return []
        if path.stat().st_size > MAX_BYTES:
            return []
        # Not orjson, which refuses the half characters that models sometimes write.
        return [entry for step in json.loads(path.read_bytes())["steps"] for entry in _entries(step)]
    except (*UNREADABLE, RecursionError):
        return []


def _entries(step: Mapping[str, Any]) -> Iterator[Entry]:
    if reasoning := _text(step.get("reasoning_content")):
        yield Entry("reasoning", "", reasoning)
    if message := _text(step.get("message")):
        yield Entry(step["source"] if step["source"] in ("system", "user") else "agent", "", message)
    results: dict[str, list[Entry]] = {}
    for result in (step.get("observation") or {}).get("results") or ():
        kind = "error" if (result.get("extra") or {}).get("is_error") else "result"
        entry = Entry(kind, "", _text(result.get("content")))
        results.setdefault(str(result.get("source_call_id")), []).append(entry)
    for call in step.get("tool_calls") or ():
        yield Entry("call", str(call.get("function_name")), _arguments(call.get("arguments") or {}))
        yield from results.pop(str(call.get("tool_call_id")), ())
    for unmatched in results.values():
        yield from unmatched


def _arguments(arguments: Mapping[str, Any]) -> str:
    """Queries and commands read best without JSON's escapes."""
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in arguments.items()
    )


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(str(part.get("text") or f"[{part.get('type')}]") for part in content)
    return "" if content is None else str(content)
