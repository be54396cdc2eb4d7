"""What is sent to a model's server."""

import asyncio
from contextlib import suppress

import pytest

from obsbench_harnesses.blame import Refusal as Refused
from obsbench_harnesses.endpoint import Endpoint
from obsbench_harnesses.secrets import without_certain_keys, without_possible_keys
from obsbench_harnesses.tools import ToolSpec
from tests.scripted_model import Refusal, scripted_model

MESSAGES = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello."}]
TOOL = ToolSpec("look", "Looks.", {"type": "object", "properties": {}})
KEYS = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GROQ_API_KEY", "OPENROUTER_API_KEY", "TOGETHERAI_API_KEY")


def sent(name, **options):
    requests = []
    with (
        scripted_model(lambda request: requests.append(request) or Refusal(400, "no")) as url,
        suppress(Refused),
    ):
        asyncio.run(Endpoint(name, url, **options).send(MESSAGES, [TOOL]))
    return requests[0]


@pytest.mark.parametrize(
    "name",
    [
        *("openai/qwen3", "openai/gpt-4o", "anthropic/claude-sonnet-4-5", "groq/m", "openrouter/a/b"),
        *("together_ai/m", "hosted_vllm/m", "litellm_proxy/m", "lm_studio/m", "ollama_chat/m"),
    ],
)
def test_a_server_gets_its_own_key_and_no_providers(name, monkeypatch):
    for variable in (*KEYS, "OBSBENCH_API_KEY_ELSEWHERE"):
        monkeypatch.setenv(variable, "not-for-this-server")
    assert "not-for" not in str(sent(name))
    monkeypatch.setenv("OBSBENCH_API_KEY_127_0_0_1", "its-own")
    assert "its-own" in sent(name)["authorization"]


@pytest.mark.parametrize(
    ("name", "api_base", "is_own_server"),
    [
        ("openai/gpt-4o", None, False),
        ("openai/gpt-4o", "https://eu.api.openai.com/v1", False),
        ("openai/gpt-4o", "https://api.openai.com.example/v1", True),
        ("groq/m", "https://api.groq.com/openai/v1", False),
        ("azure/m", "https://team.openai.azure.com", False),
        ("ollama_chat/m", None, True),
    ],
)
def test_a_provider_is_known_by_its_address(name, api_base, is_own_server):
    assert Endpoint(name, api_base).is_own_server == is_own_server


def test_tools_are_not_strict_in_the_responses_api():
    assert [tool["strict"] for tool in sent("openai/responses/gpt-5")["tools"]] == [False]
    assert "strict" not in sent("openai/qwen3")["tools"][0]["function"]


def test_anthropic_caches_the_system_prompt_and_effort_keeps_the_output_limit():
    plain = sent("anthropic/claude-sonnet-4-5")
    assert "cache_control" in plain["system"][-1] and "cache_control" in plain["messages"][-1]["content"][-1]
    for effort in ("low", "high"):
        assert (
            sent("anthropic/claude-sonnet-4-5", reasoning_effort=effort)["max_tokens"] == plain["max_tokens"]
        )


@pytest.mark.parametrize(
    "text",
    [
        "key provided: hunter2hunter",
        "Bearer hunter2hunter",
        "/v1?key=hunter2hunter",
        "bad ab-hunter2hunter9x1",
    ],
)
def test_a_key_that_is_in_no_variable_is_hidden_in_an_error(text):
    assert "hunter" not in without_possible_keys(text)


def test_an_answer_loses_only_what_is_certainly_a_key(monkeypatch):
    monkeypatch.setenv("SORT_KEY", "checkout")
    monkeypatch.setenv("ACME_AUTH", "hunter2hunter")
    answer = (
        '{"service": "checkout", "trace": "1f2e3d4c5b6a79880f1e2d3c4b5a6978", "pod": "disk-7d9f8b6c5-x2x4z1"}'
    )
    assert without_certain_keys(f"{answer} hunter2hunter") == f"{answer} [ACME_AUTH]"
