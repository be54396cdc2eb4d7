"""A job's passing trials as chat-format fine-tuning data."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from obsbench_harnesses.transcript import Message
from obsbench_leaderboard.jobs import UNREADABLE, read_job
from obsbench_leaderboard.transcripts import RecordedCall, Step, read_steps, read_tools
from obsbench_tasks.catalog import HELD_OUT, RESERVED_SEEDS

ROLES = {"system": "system", "user": "user", "agent": "assistant"}


def examples(folder: Path, held_out: bool, left_out: Counter[str]) -> Iterator[dict[str, Any]]:
    """Counts in `left_out` the passing trials that give no example, by reason."""
    trials = read_job(folder).trials
    for name in trials["trial"][trials["status"] == "passed"]:
        trial = folder / name
        if reason := _unfit(trial, held_out):
            left_out[reason] += 1
        elif not (steps := read_steps(trial)):
            left_out["without a readable trajectory"] += 1
        elif not (tools := read_tools(trial)) and _is_oracles(steps):
            left_out["of an earlier release's oracle, which kept no request bodies"] += 1
        else:
            yield {"messages": [message for step in steps for message in _messages(step)], "tools": tools}


def _is_oracles(steps: Sequence[Step]) -> bool:
    return {call.tool for step in steps for call in step.calls} == {"http"}


def _unfit(trial: Path, held_out: bool) -> str | None:
    try:
        verdict = json.loads((trial / "verifier/verdict.json").read_bytes())
        if int(verdict["seed"]) in RESERVED_SEEDS:
            return "on the official seed (give `run` another --seed)"
        return "of held-out tasks" if HELD_OUT in verdict["tags"] and not held_out else None
    except UNREADABLE:
        return "without a readable verdict"


def _messages(step: Step) -> Iterator[Message]:
    message: Message = {"role": ROLES[step.source], "content": step.message}
    if step.reasoning:
        message["reasoning_content"] = step.reasoning
    # Trainers refuse a call that has no reply. The trial ended before it was run.
    if answered := [(call, call.result) for call in step.calls if call.result]:
        message["tool_calls"] = [_as_openai(call) for call, _ in answered]
    yield message
    for call, result in answered:
        yield {"role": "tool", "tool_call_id": call.id, "content": result.text}
    for result in step.results:
        yield {"role": "user", "content": result.text}


def _as_openai(call: RecordedCall) -> dict[str, Any]:
    unparsed = list(call.arguments) == ["unparsed"]
    text = str(call.arguments["unparsed"]) if unparsed else json.dumps(call.arguments, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": text}}
