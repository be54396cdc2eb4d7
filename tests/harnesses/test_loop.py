import asyncio

import pytest

from obsbench_harnesses.blame import ProviderError
from obsbench_harnesses.loop import Limits, converse
from obsbench_harnesses.model import LiteLlmModel
from obsbench_harnesses.tools import Toolbox, ToolResult, ToolSpec
from obsbench_harnesses.transcript import Transcript
from tests.scripted_model import Refusal, call, say, scripted_model


async def echo(name, arguments):
    await asyncio.sleep(arguments.get("sleep", 0))
    return ToolResult(arguments.get("text", "nothing"))


def play(script, **limits):
    toolbox = Toolbox("prompt", [ToolSpec("echo", "", {"type": "object"})], echo)
    transcript = Transcript("instruction")
    with scripted_model(script) as url:
        asyncio.run(converse(LiteLlmModel("openai/scripted", url), toolbox, transcript, Limits(**limits)))
    return transcript


def in_turn(*replies):
    remaining = iter(replies)
    return lambda request: next(remaining)


def test_a_model_that_never_stops_runs_out_of_steps_or_time():
    looping = play(lambda request: call("echo", {}), steps=3)
    assert (looping.ending, len(looping.turns)) == ("out_of_steps", 3)
    slow = play(lambda request: call("echo", {"sleep": 0.2}), seconds=0.1)
    assert (slow.ending, len(slow.turns)) == ("out_of_time", 1)


def test_long_output_keeps_both_ends_and_says_what_is_missing():
    transcript = play(
        in_turn(call("echo", {"text": "a" + "x" * 5000 + "z"}), say("ok")), tool_output_characters=200
    )
    text = transcript.turns[0].calls[0].result.text
    assert (text[0], text[-1]) == ("a", "z") and "4802 characters left out" in text and len(text) < 300


def test_broken_tool_calls_are_explained_to_the_model():
    transcript = play(in_turn(call("echo", '{"text": '), call("echo", "[1]"), call("ehco", {}), say("ok")))
    results = [turn.calls[0].result for turn in transcript.turns[:3]]
    assert transcript.ending == "finished" and all(result.is_error for result in results)
    assert "JSON object" in results[0].text and "no tool named 'ehco'" in results[2].text


def test_waiting_out_a_rate_limit_is_not_the_models_time():
    script = in_turn(Refusal(429, "slow down", {"retry-after": 2}), call("echo", {}), say("ok"))
    transcript = play(script, seconds=1.9)
    assert transcript.turns[0].seconds_lost >= 2
    assert transcript.turns[0].calls[0].result is not None


def test_the_check_names_a_model_that_the_server_lacks():
    with (
        scripted_model(lambda request: Refusal(404, "no model x")) as url,
        pytest.raises(ProviderError, match="no model x"),
    ):
        asyncio.run(LiteLlmModel("openai/x", url).check())
