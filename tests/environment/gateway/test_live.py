"""A real incident's confinement, with our own stack on a socket as the live Grafana."""

import asyncio
import json
import random
import re
import subprocess
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

from obsbench_environment.gateway.live import remote as connection
from obsbench_environment.gateway.live.remote import Remote, RemoteError
from obsbench_environment.grafana.times import rfc3339
from obsbench_environment.server import serving
from obsbench_environment.stack.embedded import world_stores
from obsbench_environment.stack.live import LiveStack
from obsbench_environment.stack.process import StackError
from obsbench_environment.stack.stack import Stack
from obsbench_environment.wire import Request, Response
from obsbench_harnesses.mcp_client import PostingMcpClient
from tests.support import program

TOKEN = "glsa_a-private-token"
PROMETHEUS, LOKI, TEMPO = (f"/api/datasources/proxy/uid/{uid}" for uid in ("prometheus", "loki", "tempo"))


@pytest.fixture(scope="module")
def site():
    """The incident ends just before a deploy, whose new pods stand for the fix."""
    stores = world_stores("healthy", 1, 0)
    truth = stores.telemetry.truth
    observed = {one.name for one in truth.topology.values() if not one.not_collected}
    fix = [change for change in truth.changes if change.kind == "deploy" and change.component in observed][-1]
    service = next(one for one in truth.topology.values() if one.name == fix.component)
    with Stack(stores, stores.telemetry.grafana_setup) as stack:
        yield SimpleNamespace(
            stack=stack, end=fix.time - 1, now=truth.now, service=service.name, new_pod=service.pods[0]
        )


@contextmanager
def confined(site, tamper=lambda request, answer: answer(request), end=None, **options):
    def front(request):
        assert request.method == "GET" and request.headers["authorization"] == f"Bearer {TOKEN}"
        return tamper(request, site.stack)

    end = end or site.end
    with serving(front) as url, LiveStack(Remote(url, TOKEN, end - 1200, end, **options)) as stack:
        yield stack


@pytest.fixture(scope="module")
def live(site):
    with confined(site) as stack:
        yield stack
        stack.check_alive()


def query(site, uid, **model):
    body = {"from": str(site.end * 1000 - 60_000), "to": str(site.now * 1000)}
    return Request.with_json(
        "POST", "/api/ds/query", body | {"queries": [{"datasource": {"uid": uid}, **model}]}
    )


def ways_to_the_fix(site):
    up, logs = f'up{{pod=~"{site.service}.*"}}', f'{{service_name="{site.service}"}}'
    spans, per_pod = f'{{resource.service.name="{site.service}"}}', "sum by (pod) (count_over_time({}[5m]{}))"
    late, window, ahead = site.now - 60, {"start": site.end - 60, "end": site.now}, site.now - 60 - site.end
    later_spans = f'{{resource.k8s.pod.name="{site.new_pod}"}} | select(resource.k8s.pod.name)'
    gets = [
        (f"{PROMETHEUS}/api/v1/query", {"query": up}),
        (f"{PROMETHEUS}/api/v1/query", {"query": up, "time": [late, site.end]}),
        (f"{PROMETHEUS}/api/v1/query", {"query": up, "time": int(time.time())}),
        (f"{PROMETHEUS}/api/v1/query", {"query": f"{up} @ {late}", "time": site.end}),
        (f"{PROMETHEUS}/api/v1/query", {"query": f"{up} # note\n OFFSET -{ahead}", "time": site.end}),
        (
            f"{PROMETHEUS}/api/v1/query",
            {"query": f"1 * -(max_over_time(({up})[5m:] @ {late}))", "time": site.end},
        ),
        (
            f"{PROMETHEUS}/api/v1/query",
            {"query": f"topk(9, abs({up} @ end() offset -{ahead}s))", "time": site.end},
        ),
        (f"{PROMETHEUS}/api/v1/query_range", {"query": up, "step": 60, **window}),
        (f"{PROMETHEUS}/api/v1/query_range", {"query": up, "step": 60, "start": late, "end": site.now}),
        ("/api/datasources/1/resources/api/v1/query", {"query": up, "time": rfc3339(late)}),
        (f"{PROMETHEUS}/api/v1/label/pod/values", {}),
        (f"{PROMETHEUS}/api/v1/series", {"match[]": up, **window}),
        (f"{LOKI}/loki/api/v1/query_range", {"query": logs, **window}),
        (f"{LOKI}/loki/api/v1/query_range", {"query": per_pod.format(logs, ""), "step": 60, **window}),
        (
            f"{LOKI}/loki/api/v1/query",
            {"query": per_pod.format(logs, f" offset -{ahead}s"), "time": site.end},
        ),
        (f"{LOKI}/loki/api/v1/query", {"query": per_pod.format(logs, ""), "time": late * 10**9}),
        (f"{LOKI}/loki/api/v1/label/pod/values", window),
        (f"{LOKI}/loki/api/v1/series", {"match[]": logs, **window}),
        (f"{LOKI}/loki/api/v1/index/volume", {"query": logs, "targetLabels": "pod", **window}),
        (f"{TEMPO}/api/search", {"q": later_spans, **window}),
        (f"{TEMPO}/api/metrics/query_range", {"q": f"{spans} | rate() by (resource.k8s.pod.name)", **window}),
        (f"{TEMPO}/api/metrics/query", {"q": f"{spans} | rate() by (resource.k8s.pod.name)", **window}),
        (f"{TEMPO}/api/v2/search/tag/resource.k8s.pod.name/values", {}),
    ]
    return [
        *(Request.get(path, params) for path, params in gets),
        query(site, "prometheus", expr=up, instant=True),
        query(site, "prometheus", expr=f"{up} offset -$__range", instant=True, timeRange={"from": str((site.end - ahead) * 1000), "to": str(site.end * 1000)}),
        query(site, "loki", expr=logs),
    ]  # fmt: skip


def test_nothing_later_can_be_had_by_any_way_that_shows_it_on_the_live_grafana(site, live):
    for request in ways_to_the_fix(site):
        assert site.new_pod in site.stack(request).text, request
        reply = live(request)
        assert site.new_pod not in reply.text and reply.status < 500, request


def test_up_to_the_end_answers_are_the_live_grafanas_own(site, live):
    window = {"start": site.end - 600, "end": site.end - 120}
    logs = f'{{service_name="{site.service}"}}'
    for path, params, part in (
        (f"{PROMETHEUS}/api/v1/query_range", {"query": f"sum(rate(http_requests_total[5m] offset 1m)) / sum(up @ {site.end})", "step": 60}, "data"),
        (f"{LOKI}/loki/api/v1/query_range", {"query": f'{logs} |~ `\\d` | line_format "{{{{.pod}}}}"', "limit": 5}, "result"),
        (f"{LOKI}/loki/api/v1/label/service_name/values", {"query": logs}, "data"),
        (f"{TEMPO}/api/search", {"q": "{ duration > 100ms }"}, "traces"),
        (f"{TEMPO}/api/metrics/query_range", {"q": "{} | rate()", "step": "60s"}, "series"),
    ):  # fmt: skip
        ours, theirs = (grafana(Request.get(path, params | window)).json() for grafana in (live, site.stack))
        ours, theirs = (ours["data"], theirs["data"]) if part == "result" else (ours, theirs)
        assert ours[part] and ours[part] == theirs[part], path
    # The server's own listings of labels go by block, so its series say what there was in the window.
    params = {"match[]": "up", **window}
    series = site.stack(Request.get(f"{PROMETHEUS}/api/v1/series", params)).json()["data"]
    for path, wanted in (
        ("label/pod/values", {one["pod"] for one in series}),
        ("labels", set().union(*series)),
    ):
        assert live(Request.get(f"{PROMETHEUS}/api/v1/{path}", params)).json()["data"] == sorted(wanted)


def test_a_time_is_clamped_and_never_shifted(site, live):
    def moment(given):
        reply = live(Request.get(f"{PROMETHEUS}/api/v1/query", {"query": "time()", "time": given}))
        return float(reply.json()["data"]["result"][1])

    assert [moment(given) for given in (None, time.time() - 3600, site.end - 7)] == [
        site.end,
        site.end,
        site.end - 7,
    ]
    later = Request.get(f"{LOKI}/loki/api/v1/query_range", {"query": '{pod=~".+"}', "start": site.end + 1})
    assert f"the current time, which is {rfc3339(site.end)}" in live(later).text


def test_no_spelling_of_a_time_or_step_makes_us_ask_for_a_later_one(site):
    chance, asked = random.Random(1), []
    spellings = [
        lambda at: at, lambda at: f"{at}.5", lambda at: at * 1000, lambda at: at * 10**9, rfc3339, lambda at: -at,
        lambda at: f"{at:e}", lambda at: f"+{at}", lambda at: "", lambda at: "NaN", lambda at: "9" * 30, lambda at: f"{at / 1e9:.9f}",
    ]  # fmt: skip
    routes = [
        (f"{PROMETHEUS}/api/v1/query_range", "query", "vector(1)"), (f"{LOKI}/loki/api/v1/query_range", "query", "vector(1)"),
        (f"{LOKI}/loki/api/v1/query", "query", "vector(1)"), (f"{TEMPO}/api/metrics/query_range", "q", "{} | rate()"), (f"{TEMPO}/api/search", "q", "{}"),
    ]  # fmt: skip

    def tamper(request, answer):
        return (
            answer(request) if request.path == "/api/datasources" else asked.append(request) or Response(400)
        )

    with confined(site, tamper) as stack:
        for _ in range(400):
            path, key, text = chance.choice(routes)
            times = {
                name: chance.choice(spellings)(site.end + chance.randint(-4000, 2000))
                for name in ("start", "end", "time")
            }
            assert (
                stack(
                    Request.get(path, {key: text, "step": chance.choice(["", 7, "1h", "30d", 0]), **times})
                ).status
                == 400
            )
    assert len(asked) > 100
    for request in asked:
        text = request.param("end") or request.param("time")
        end = int(text) / 10**9 if request.path.startswith(LOKI) else float(text)
        step = request.param("step")
        if step and not request.path.startswith(PROMETHEUS):  # the real servers round up to a whole step
            seconds = int(step[:-2]) / 1000 if step.endswith("ms") else int(step[:-1])
            end = -(-end // seconds) * seconds
        assert end <= site.end, request


def test_no_query_looks_back_so_far_that_a_servers_arithmetic_could_wrap_around(live):
    for path, text, cause in (
        (f"{PROMETHEUS}/api/v1/query", "(max_over_time(up[1m:] offset 292y))[1m:] offset 292y", "50 years"),
        (f"{PROMETHEUS}/api/v1/query", "up @ -16000000000", "1970"),
        (f"{LOKI}/loki/api/v1/query", 'count_over_time({pod=~".+"}[290y] offset 290y)', "50 years"),
    ):
        assert cause in live(Request.get(path, {"query": text})).text


def test_no_malformed_request_leaves_a_trial_unscored(site):
    chance = random.Random(2)
    junk = [
        "",
        "-1",
        "0",
        "9" * 40,
        "1e400",
        "é\0",
        "{",
        "{}",
        '{a="b"}',
        "up",
        "..",
        "a/b",
        "1ms",
        "true",
        str(site.end),
    ]
    paths = [
        *(f"{PROMETHEUS}/api/v1/{end}" for end in ("query", "query_range", "series", "label/*/values")),
        *(f"{LOKI}/loki/api/v1/{end}" for end in ("query", "query_range", "series", "label/*/values")),
        *(f"{TEMPO}/api/{end}" for end in ("search", "traces/*", "metrics/query", "metrics/query_range", "v2/search/tag/*/values")),
        "/api/search", "/api/annotations", "/api/annotations/tags", "/api/dashboards/uid/*", "/api/dashboards/uid/*/versions/1",
    ]  # fmt: skip
    names = [
        "query",
        "q",
        "match[]",
        "start",
        "end",
        "time",
        "step",
        "since",
        "limit",
        "page",
        "from",
        "to",
        "tags",
    ]
    with confined(site) as stack:
        for _ in range(600):
            params = {name: chance.choice(junk) for name in chance.sample(names, 4)}
            request = Request.get(chance.choice(paths).replace("*", chance.choice(junk)), params)
            assert stack(request).status < 500, request
        stack.check_alive()


def test_replies_are_filtered_when_the_server_ignores_the_end(site):
    def careless(request, answer):
        later = {"end": str(site.now), "time": str(site.now - 60)}
        params = tuple((key, later.get(key, value)) for key, value in request.params)
        return answer(Request("GET", request.path, params))

    with confined(site, careless) as stack:
        for request in ways_to_the_fix(site):
            # One total for a whole range has no time to be filtered by.
            if not re.search(r"/metrics/query$|/tag/", request.path):
                assert site.new_pod not in stack(request).text, request


@pytest.mark.parametrize(
    ("path", "accept"), [("traces", ""), ("v2/traces", ""), ("v2/traces", "application/vnd.grafana.llm")]
)
def test_a_later_trace_is_like_an_unknown_one_and_an_open_one_has_only_its_ended_spans(
    site, live, path, accept
):
    def fetch(grafana, trace_id):
        return grafana(Request("GET", f"{TEMPO}/api/{path}/{trace_id}", headers={"accept": accept}))

    def ends(reply):
        return {int(end) for end in re.findall(r'"endTimeUnixNano":"(\d+)"', reply.text)}

    search = Request.get(
        f"{TEMPO}/api/search", {"q": "{}", "start": site.end + 60, "end": site.now, "limit": 500}
    )
    traces = site.stack(search).json()["traces"]
    assert fetch(live, traces[0]["traceID"]) == fetch(live, "abc") and fetch(live, "abc").status == 404
    whole, trace_id = next(
        (found, one["traceID"]) for one in traces
        if min(found := ends(fetch(site.stack, one["traceID"]))) // 10**9 < max(found) // 10**9
    )  # fmt: skip
    with confined(site, end=(end := max(whole) // 10**9)) as stack:
        assert ends(fetch(stack, trace_id)) == {one for one in whole if one <= end * 10**9}


def test_annotations_and_dashboards_are_as_they_were_and_alert_state_is_withheld(site):
    before, after = site.end - 100, site.end + 100
    notes = [
        {"id": number, "text": text, "tags": [text], **{key: at * 1000 for key, at in zip(("time", "timeEnd", "created", "updated"), times, strict=True)}}
        for number, (text, *times) in enumerate([
            ("deploy", before, after, before, before), ("FIX later", after, after, before, before),
            ("FIX backdated", before, before, after, after), ("FIX edited", before, before, before, after),
        ])
    ]  # fmt: skip
    versions = [
        {"version": 2, "created": rfc3339(after), "message": "FIX"},
        {"version": 1, "created": rfc3339(before)},
    ]
    replies = {
        "/api/annotations": notes,
        "/api/search": [{"uid": uid, "title": "FIX"} for uid in ("old", "edited", "locked", "new")],
        "/api/dashboards/uid/old": {"dashboard": {"title": "Old"}, "meta": {"updated": rfc3339(before), "folderTitle": "FIX"}},
        **{f"/api/dashboards/uid/{uid}": {"dashboard": {"title": "FIX"}, "meta": {"updated": rfc3339(after)}} for uid in ("edited", "locked", "new")},
        "/api/dashboards/uid/edited/versions": {"versions": versions},
        "/api/dashboards/uid/edited/versions/1": {"data": {"title": "Earlier"}},
        "/api/dashboards/uid/edited/versions/2": {"data": {"title": "FIX"}},
        "/api/dashboards/uid/new/versions": versions[:1],
    }  # fmt: skip

    def tamper(request, answer):
        if request.path.endswith("locked/versions"):
            return Response(403)
        return Response.of_json(replies[request.path]) if request.path in replies else answer(request)

    with confined(site, tamper) as stack:

        def get(path, **params):
            return stack(Request.get(path, params))

        assert not [
            path
            for path in (*replies, "/api/annotations/tags", "/api/annotations/1")
            if "FIX" in get(path).text
        ]
        assert [(note["text"], note["timeEnd"]) for note in get("/api/annotations").json()] == [
            ("deploy", site.end * 1000)
        ]
        assert [hit["title"] for hit in get("/api/search").json()] == ["Earlier", "Old"]
        assert get("/api/search", query="fix").json() == []
        assert get("/api/dashboards/uid/new") == get("/api/dashboards/uid/never")
        for path in (
            "/api/prometheus/grafana/api/v1/rules",
            "/api/alertmanager/grafana/api/v2/alerts",
            f"{PROMETHEUS}/api/v1/alerts",
        ):
            assert site.stack(Request.get(path)).ok and get(path).status == 403


def test_only_listed_reads_of_chosen_datasources_reach_the_live_grafana(site):
    asked = []
    with confined(
        site, lambda one, answer: asked.append(one.path) or answer(one), datasources=("Loki",)
    ) as stack:
        assert [(one["uid"], one.get("url")) for one in stack(Request.get("/api/datasources")).json()] == [
            ("loki", None)
        ]
        for method, path in (
            ("POST", "/api/annotations"), ("DELETE", "/api/dashboards/uid/x"), ("POST", f"{LOKI}/loki/api/v1/push"),
            ("GET", f"{PROMETHEUS}/api/v1/query"), ("GET", "/api/user"), ("GET", f"{LOKI}/loki/api/v1/tail"),
            ("GET", "/api/dashboards/uid/x?y"), ("GET", f"{LOKI}/loki/api/v1/label/a%2f../values"),
        ):  # fmt: skip
            assert stack(Request(method, path)).status in (400, 403, 404)
    assert asked == ["/api/datasources"]


@pytest.mark.parametrize(("status", "cause"), [(401, "token is wrong"), (429, "429"), (200, "not JSON")])
def test_trouble_at_the_live_grafana_is_never_the_agents_and_never_shows_the_token(
    site, monkeypatch, status, cause
):
    monkeypatch.setattr(connection, "WAITS_SECONDS", (0,))

    def tamper(request, answer):
        echo = Response.of_text(
            request.headers["authorization"], 500 if request.path == "/api/search" else status
        )
        return answer(request) if request.path == "/api/datasources" else echo

    with confined(site, tamper) as stack:
        assert stack(Request.get("/api/search")).text == "Bearer [token]"
        assert TOKEN not in stack(Request.get("/api/annotations")).text
        with pytest.raises(StackError, match=cause):
            stack.check_alive()
    with pytest.raises(RemoteError, match="called 'mimir'"), confined(site, datasources=("mimir",)):
        pass


def test_a_redirect_is_never_followed():
    followed = []

    class Redirecting(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307)
            self.send_header("location", elsewhere)
            self.end_headers()

    with (
        serving(lambda request: followed.append(request) or Response.of_json([])) as elsewhere,
        HTTPServer(("127.0.0.1", 0), Redirecting) as server,
    ):
        Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(RemoteError, match="redirect"):
            LiveStack(Remote(f"http://127.0.0.1:{server.server_port}", TOKEN, 1, 2))
    assert not followed


def test_the_real_clients_can_investigate(site, live):
    times, access = (
        {"startRfc3339": rfc3339(site.end - 300), "endRfc3339": rfc3339(site.end)},
        '{log_type="access"}',
    )
    calls = [
        ("check_datasources_health", {}, r'(?s)("OK".*){3}'),
        ("query_prometheus", {"datasourceUid": "prometheus", "expr": "up", "queryType": "instant", "endTime": "now"}, "pod"),
        ("list_prometheus_metric_names", {"datasourceUid": "prometheus", "regex": "redis.*hits"}, "redis_keyspace_hits_total"),
        ("list_prometheus_metric_metadata", {"datasourceUid": "prometheus", "metric": "up"}, "gauge"),
        ("list_loki_label_names", {"datasourceUid": "loki"}, "service_name"),
        ("query_loki_logs", {"datasourceUid": "loki", "logql": access, **times}, "HTTP/1.1"),
        ("list_tempo_attribute_names", {"datasourceUid": "tempo", "scope": "resource"}, "service.name"),
        ("list_tempo_attribute_values", {"datasourceUid": "tempo", "name": "resource.service.name"}, site.service),
        ("search_dashboards", {}, "dashboards"),
    ]  # fmt: skip

    async def post(message):
        return live(Request("POST", "/mcp", body=message)).body

    for name, arguments, pattern in calls:
        result = asyncio.run(PostingMcpClient(post).call_tool(name, arguments))
        assert not result.is_error and re.search(pattern, result.text), (name, result.text[:300])
    with serving(live) as url:
        command = [
            program("logcli"),
            f"--addr={url}{LOKI}",
            "query",
            "-o",
            "jsonl",
            "--limit=3",
            f"--from={times['startRfc3339']}",
            access,
        ]
        lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert len([json.loads(line) for line in lines]) == 3
