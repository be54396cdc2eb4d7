import json

import pytest

from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_language.calls import PROXY
from obsbench_verifiers.evidence import Claim
from obsbench_verifiers.rubric import Rubric
from tests.support import pack_instance

CHECKS = [
    {"same": {"got": "ok", "want": True}},
    {"cited": {"got": "line", "among": ['HTTP/1.1" 404'], "parts": True, "fits": "a line about a 404"}},
]


@pytest.mark.parametrize(
    ("status", "cite", "why"),
    [
        (404, lambda line: line, "it fits"),
        (404, lambda line: 'HTTP/1.1" 404', "it fits"),
        (404, lambda line: line + " invented", "no reply"),
        (200, lambda line: line, "does not fit"),
        (200, lambda line: 'HTTP/1.1" 404', "no reply"),
    ],
)
def test_text_that_contains_a_telling_part_fits_if_it_was_seen(status, cite, why):
    instance = pack_instance("request-count")[1]
    form = {"ok": "boolean", "line": "text"}
    rubric = Rubric(form=form, names=instance.rubric.names, facts={}, checks=CHECKS, may_change=())
    query = {"query": f'{{log_type="access"}} |= `HTTP/1.1" {status}`', "limit": 1}
    with Episode(instance.model_copy(update={"rubric": rubric})) as episode:
        reply = episode(Request.get(f"{PROXY}/loki/loki/api/v1/query_range", query)).json()
        answer = {"ok": True, "line": cite(reply["data"]["result"][0]["values"][0][1])}
        verdict, _ = episode.finish(Claim(final_message=json.dumps(answer)))
    assert why in verdict.checks[1].why
    assert verdict.passed == (why == "it fits")


@pytest.mark.parametrize("role", ["checkout", "cart", "pricing", "search", "payments"])
@pytest.mark.parametrize(
    ("ago", "not_about", "passes"), [(0, [], True), (6, [], False), (0, ["tenant"], False)]
)
def test_a_line_must_be_from_the_time_and_place_in_every_format(role, ago, not_about, passes):
    instance = pack_instance("request-count")[1]
    now, service = instance.now, instance.rubric.names["truth"]["names"][role]
    cited = {
        "got": "line",
        "among": ["request failed"],
        "parts": True,
        "fits": "a failure",
        "not_about": not_about,
    }
    checks = [CHECKS[0], {"cited": {**cited, "from": now - 6 * 3600, "to": now}}]
    form = {"ok": "boolean", "line": "text"}
    rubric = Rubric(form=form, names=instance.rubric.names, facts={}, checks=checks, may_change=())
    end = now - ago * 3600 - 1
    query = {"query": f'{{service_name="{service}"}} |= "request failed"', "start": end - 21000, "end": end}
    with Episode(instance.model_copy(update={"rubric": rubric})) as episode:
        episode(Request.get(f"{PROXY}/loki/loki/api/v1/query_range", query))
        verdict, _ = episode.finish(Claim(final_message=json.dumps({"ok": True, "line": "request failed"})))
    assert ("it fits" if passes else "another time") in verdict.checks[1].why
