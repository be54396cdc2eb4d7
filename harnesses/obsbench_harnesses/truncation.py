"""Notices a server that cuts a long prompt and answers as if it had not, as Ollama does."""

import json
import re
from collections.abc import Sequence

from obsbench_harnesses import blame
from obsbench_harnesses.blame import Refusal
from obsbench_harnesses.endpoint import Endpoint
from obsbench_harnesses.tools import ToolSpec
from obsbench_harnesses.transcript import Message

GREETING: Sequence[Message] = ({"role": "user", "content": "Reply with OK."},)
# No context is smaller than this, so a lower count is made up, or leaves out what was cached.
SMALLEST_CONTEXT = 256
PADDING_WORDS = 100
# English and JSON take fewer than this for a token.
CHARACTERS_A_TOKEN = 4.2
PIECE = re.compile(r"[A-Za-z]+|\d+")


class PromptWatch:
    """Follows one conversation's token counts. It asks the server only when they look too low."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._opening = self._previous = self._messages = 0
        self._counts_mean_nothing = False

    def forget_last_count(self) -> None:
        self._previous = 0

    async def check(self, messages: Sequence[Message], tools: Sequence[ToolSpec], count: int) -> None:
        previous, added = self._previous, messages[self._messages :]
        is_opening = not self._opening
        self._opening, self._previous, self._messages = self._opening or count, count, len(messages)
        if count < SMALLEST_CONTEXT or self._counts_mean_nothing:
            return
        # After a user's message, templates drop earlier reasoning.
        stalled = messages[-1]["role"] == "tool" and previous > 0 and count < previous + _fewest_tokens(added)
        is_round = count == previous or count % 256 == 0 or count % 500 == 0
        if not (stalled or is_opening or is_round):
            return
        size = len(json.dumps([messages, [tool.as_openai() for tool in tools]], ensure_ascii=False))
        if (is_round or count < size / CHARACTERS_A_TOKEN) and await self._is_cut(
            messages, tools, count, stalled
        ):
            raise blame.of_cut_prompt(max(count, previous), self._opening)

    async def _is_cut(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec], count: int, stalled: bool
    ) -> bool:
        longer = {**messages[-1], "content": f"{messages[-1]['content']}{' and so' * (PADDING_WORDS // 2)}"}
        try:
            padded = (await self._endpoint.send([*messages[:-1], longer], tools, max_tokens=16)).input_tokens
            if not stalled and padded - count > PADDING_WORDS / 2:
                return False
            least = (await self._endpoint.send(GREETING, (), max_tokens=16)).input_tokens
        except Refusal:
            return False  # a server that refuses a longer prompt does not cut them
        # The count is the same for any prompt, or leaves out the part that the server had cached.
        self._counts_mean_nothing = least >= count or padded < 0.9 * count
        return not self._counts_mean_nothing


def _fewest_tokens(added: Sequence[Message]) -> float:
    """No tokenizer needs fewer for these tool results."""
    text = "\n".join(message["content"] for message in added if message["role"] == "tool")
    return min(0.7 * len(PIECE.findall(text)), len(text) / 6)
