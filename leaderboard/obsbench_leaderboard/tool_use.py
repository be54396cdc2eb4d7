"""How trials used each tool, and which tools look broken."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from obsbench_leaderboard.statistics import rate_interval
from obsbench_leaderboard.transcripts import RecordedCall, Step, arguments_text

# Tokenizers differ, and a trajectory does not say how many tokens one result took.
CHARACTERS_A_TOKEN = 4
QUOTED_CHARACTERS = 240
# Replies to this many different calls that are all alike do not depend on what was asked.
ALIKE_FROM = 3
# A longer reply is not parsed to see whether it is empty.
LONGEST_EMPTY_REPLY = 8_000
SHELL_PROGRAM = re.compile(r"(?<![\w./-])(gcx|logcli|promtool|curl)\s")
EMPTY_TEXT = re.compile(r"|\[no output\]|no (data|results?)( found)?\.?", re.IGNORECASE)
# Where Prometheus, Loki, Tempo and mcp-grafana put what a query found.
PAYLOAD_KEYS = ("data", "result", "results", "traces", "dashboards", "items")

type Trouble = Literal["error", "empty"]


class Use(NamedTuple):
    """One call that was run. `step` counts the agent's replies from 1."""

    step: int
    tool: str
    arguments: str
    reply: str
    trouble: Trouble | None
    repeated: bool


def uses(steps: Sequence[Step]) -> Iterator[Use]:
    seen = set()
    for number, step in enumerate((step for step in steps if step.source == "agent"), 1):
        for call in step.calls:
            if call.result:
                asked = (call.tool, json.dumps(call.arguments, sort_keys=True))
                text, is_error = call.result
                trouble: Trouble | None = "error" if is_error else "empty" if is_empty(text) else None
                yield Use(number, _tool(call), arguments_text(call.arguments), text, trouble, asked in seen)
                seen.add(asked)


def _tool(call: RecordedCall) -> str:
    """A shell is one tool to the model, but the programs that it runs work or break apart."""
    program = SHELL_PROGRAM.search(str(call.arguments.get("command", "")))
    return f"{call.tool[:100]}: {program[1]}" if program else call.tool[:100]


def is_empty(reply: str) -> bool:
    if len(reply) > LONGEST_EMPTY_REPLY:
        return False
    try:
        return _holds_nothing(json.loads(reply))
    except (ValueError, RecursionError):
        return bool(EMPTY_TEXT.fullmatch(reply.strip()))


def _holds_nothing(value: Any) -> bool:
    if isinstance(value, dict) and (payloads := [value[key] for key in PAYLOAD_KEYS if key in value]):
        return all(map(_holds_nothing, payloads))
    return value in (None, "", [], {})


def quoted(text: str, limit: int = QUOTED_CHARACTERS) -> str:
    """On one line, and short."""
    words = " ".join(text[: limit * 8].split())
    return words if len(words) <= limit else f"{words[:limit]}…"


@dataclass
class _Tally:
    calls: int = 0
    repeated: int = 0
    characters: int = 0
    troubles: Counter[Trouble] = field(default_factory=Counter)
    # Whether each trial failed: those that called the tool, and those in which it gave each trouble.
    failed: list[bool] = field(default_factory=list)
    failed_after: dict[Trouble, list[bool]] = field(default_factory=lambda: defaultdict(list))
    # Errors that differ only in their numbers are one error, quoted by its first instance.
    errors: Counter[str] = field(default_factory=Counter)
    error_texts: dict[str, str] = field(default_factory=dict)
    # Both stop growing once they show that replies differ, or that calls do.
    replies: set[str] = field(default_factory=set)
    questions: set[str] = field(default_factory=set)

    def add(self, calls: Sequence[Use], failed: bool) -> None:
        self.failed.append(failed)
        for trouble in {use.trouble for use in calls if use.trouble}:
            self.failed_after[trouble].append(failed)
        for use in calls:
            self.calls += 1
            self.repeated += use.repeated
            self.characters += len(use.reply)
            if use.trouble:
                self.troubles[use.trouble] += 1
            if use.trouble == "error":
                shape = re.sub(r"\d+", "0", text := quoted(use.reply))
                self.errors[shape] += 1
                self.error_texts.setdefault(shape, text)
            if len(self.replies) < 2:
                self.replies.add(use.reply)
            if len(self.questions) < ALIKE_FROM:
                self.questions.add(use.arguments)

    @property
    def commonest_error(self) -> str | None:
        return self.error_texts[self.errors.most_common(1)[0][0]] if self.errors else None


class ToolUse:
    """Takes trials one at a time, so that no transcript is kept."""

    def __init__(self) -> None:
        self._tools: dict[str, _Tally] = defaultdict(_Tally)
        self._trials = self._failed = 0

    def add(self, calls: Sequence[Use], failed: bool) -> None:
        self._trials += 1
        self._failed += failed
        by_tool = defaultdict(list)
        for use in calls:
            by_tool[use.tool].append(use)
        for tool, own in by_tool.items():
            self._tools[tool].add(own, failed)

    def figures(self) -> dict[str, dict[str, Any]]:
        """The most called first."""
        return {
            tool: {
                "calls": tally.calls,
                "errors": tally.troubles["error"],
                "empty": tally.troubles["empty"],
                "repeated": tally.repeated,
                "tokens": tally.characters // CHARACTERS_A_TOKEN,
                "trials": len(tally.failed),
                "failed_trials": sum(tally.failed),
                "commonest_error": tally.commonest_error,
            }
            for tool, tally in sorted(self._tools.items(), key=lambda one: (-one[1].calls, one[0]))
        }

    def suspects(self) -> dict[str, str]:
        """Why each may be broken, the one in most failed trials first."""
        tools = sorted(self._tools.items(), key=lambda one: (-sum(one[1].failed), one[0]))
        # Other tools are called beside a broken one, so mere company counts only when none shows symptoms.
        return {tool: why for tool, tally in tools if (why := self._symptom(tally))} or {
            tool: f"{sum(tally.failed)} of the {len(tally.failed)} trials that called it failed, far more "
            "than of the others. Its replies look normal: check their values, or whether its tasks are harder"
            for tool, tally in tools
            if self._fail_more(tally.failed)
        }

    def _symptom(self, tally: _Tally) -> str | None:
        for trouble, count in tally.troubles.most_common():
            failed = tally.failed_after[trouble]
            if (count * 2 >= tally.calls and sum(failed) * 2 >= len(failed)) or self._fail_more(failed):
                what = "gave an error" if trouble == "error" else "came back empty"
                mostly = f". Most often: {tally.commonest_error}" if trouble == "error" else ""
                return (
                    f"{count} of its {tally.calls} calls {what}, and {sum(failed)} of the {len(failed)} "
                    f"trials that met this failed{mostly}"
                )
        alike = len(tally.replies) == 1 and len(tally.questions) >= ALIKE_FROM
        if alike and sum(tally.failed) * 2 >= len(tally.failed):
            return f"all {tally.calls} calls got one reply, whatever they asked: {quoted(min(tally.replies))}"
        return None

    def _fail_more(self, failed: Sequence[bool]) -> bool:
        """Whether these trials fail more often than all others, beyond noise."""
        others, others_failed = self._trials - len(failed), self._failed - sum(failed)
        rest = [True] * others_failed + [False] * (others - others_failed)
        return bool(rest) and rate_interval(failed)[0] > rate_interval(rest)[1]
