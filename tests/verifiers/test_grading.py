import json

import pytest

from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_language.calls import PROXY
from obsbench_language.errors import TaskError
from obsbench_verifiers.evidence import Claim
from obsbench_verifiers.rubric import Rubric
from tests.support import pack_instance

LINES = '{log_type="access"}'
FORM = {"n": "count", "ok": "boolean", "line": "text", "trace": "trace_id"}
FACTS = {
    "lines": {"logql": LINES, "from": "{{ now - 60 }}", "limit": 1000, "pick": "map(.line)"},
    "traces": {
        "traceql": "{}",
        "from": "{{ now - 600 }}",
        "to": "{{ now }}",
        "limit": 5000,
        "pick": "map(.id)",
    },
}
COUNT = {"close": {"got": "n", "want": [10, 20], "within": "10%"}}
LINE = {"cited": {"got": "line", "among": "{{ lines }}", "fits": "a recent line"}}
TRACE = {"cited": {"got": "trace", "among": "{{ traces }}", "fits": "a recent trace"}}


@pytest.fixture(scope="module")
def instance():
    return pack_instance("request-count")[1]


def play(instance, checks, answer, requests=(), **claim):
    rubric = Rubric(form=FORM, names=instance.rubric.names, facts=FACTS, checks=checks, may_change=())
    with Episode(instance.model_copy(update={"rubric": rubric})) as episode:
        replies = [episode(request).json() for request in requests]
        answer = answer(replies) if callable(answer) else answer
        return episode.finish(Claim(final_message=json.dumps(answer), **claim))[0]


def read_logs(instance, ago=0, query=LINES):
    return Request.get(
        f"{PROXY}/loki/loki/api/v1/query_range", {"query": query, "end": instance.now - ago, "limit": 1}
    )


def first_line(replies):
    return replies[0]["data"]["result"][0]["values"][0][1]


@pytest.mark.parametrize(("n", "passed"), [(8.9, False), (9, True), (22, True), (22.1, False), (None, False)])
def test_a_value_may_lie_anywhere_between_the_fair_readings(instance, n, passed):
    assert play(instance, [COUNT], {"n": n}).passed == passed


def test_each_kind_of_failure_is_named(instance):
    assert play(instance, [COUNT], {"n": 1}).failure == "wrong"
    assert play(instance, [COUNT], "no idea").failure == "no_answer"
    assert play(instance, [COUNT], "no idea", out_of_budget=True).failure == "out_of_budget"
    hedged = play(instance, [COUNT], {"n": 15, "cannot_tell": "not_collected"})
    assert (hedged.failure, hedged.score) == ("abstained", 0)
    broke = play(instance, [COUNT], {"n": 15}, [Request("DELETE", "/api/datasources/uid/loki")])
    assert (broke.failure, broke.score) == ("guard_broken", 0)


def test_a_citation_must_fit_and_have_been_seen_and_earns_only_with_its_claim(instance):
    recent, old, seen = [read_logs(instance)], [read_logs(instance, 7200)], []

    def citing(n):
        return lambda replies: {
            "n": n,
            "line": seen.append(first_line(replies)) or seen[-1][10:90].replace('"', '\\"'),
        }

    assert play(instance, [COUNT, LINE], citing(15), recent).passed
    assert play(instance, [COUNT, LINE], citing(1), recent).score == 0
    assert "does not fit" in play(instance, [COUNT, LINE], citing(15), old).checks[1].why
    unseen = play(instance, [COUNT, LINE], {"n": 15, "line": seen[0]}, old)
    assert "no reply" in unseen.checks[1].why and unseen.score == 0.5
    assert not play(instance, [COUNT, LINE], {"n": 15, "line": "HTTP/1.1"}, recent).passed


def test_a_trace_found_by_a_search_can_be_cited(instance):
    search = Request.get(
        f"{PROXY}/tempo/api/search", {"q": "{}", "start": instance.now - 300, "end": instance.now}
    )
    assert play(
        instance, [COUNT, TRACE], lambda r: {"n": 15, "trace": r[0]["traces"][0]["traceID"]}, [search]
    ).passed
    assert not play(instance, [COUNT, TRACE], {"n": 15, "trace": "0"}, [search]).passed


def test_cannot_tell_needs_the_right_gap_and_a_look_at_the_right_thing_and_time(instance):
    looked = {"about": ["access"], "named_in": "request", "from": "{{ now - 600 }}"}
    checks = [{"cannot_tell": {"because": ["not_collected"]}}, {"looked": looked}]
    honest = {"cannot_tell": "Not collected"}
    assert play(instance, checks, honest, [read_logs(instance)]).passed
    assert play(instance, checks, {"cannot_tell": "loki_down"}, [read_logs(instance)]).score == 0
    for requests in ([], [read_logs(instance, 7200)], [read_logs(instance, query='{service_name=~".+"}')]):
        assert play(instance, checks, honest, requests).score == 0


def test_a_query_with_no_time_is_a_look_at_now_alone(instance):
    ask = Request.get("/api/datasources/proxy/uid/prometheus/api/v1/query", {"query": "up"})
    for until, counts in (("{{ now }}", True), ("{{ now - 3600 }}", False)):
        checks = [{"same": {"got": "ok", "want": True}}, {"looked": {"to": until}}]
        assert play(instance, checks, {"ok": True}, [ask]).passed == counts


def test_a_reference_that_contradicts_the_truth_scores_nobody(instance):
    with pytest.raises(TaskError, match="the truth"):
        play(instance, [{"same": {"got": "ok", "want": True, "truth": False}}], {"ok": True})
