import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from obsbench_environment.stores.promql import Prometheus, api, metadata_response
from obsbench_environment.stores.promql.parse import MAX_DEPTH
from obsbench_environment.stores.promql.signatures import FUNCTIONS
from obsbench_environment.telemetry.columns import MetricInfo
from obsbench_environment.wire import Request
from tests.environment.stores.promql.fixtures import ask, metrics_of, points
from tests.environment.stores.promql.generated import Queries

NOW = 3600
RISING = {time * 1000: time / 30 for time in range(30, NOW + 1, 30)}
METADATA = {"up": MetricInfo("gauge", "Is it up?"), "hits_total": MetricInfo("counter")}
METRICS = metrics_of(
    [
        ({"__name__": "up", "job": "web", "pod": "web-1"}, dict.fromkeys(RISING, 1.0)),
        ({"__name__": "up", "job": "api", "pod": "api-1", "empty": ""}, dict.fromkeys(RISING, 0.0)),
        ({"__name__": "hits_total", "job": "api", "http.route": "/a\nb"}, RISING),
        ({"__name__": "gone", "job": "old"}, {1000: 5.0}),
        ({"__name__": "never", "job": "unborn"}, {}),
        *(({"__name__": "wait_bucket", "le": le}, RISING) for le in ("0.5", "1", "1.0", "+Inf")),
    ],
    METADATA,
)


@pytest.fixture(scope="module")
def prometheus():
    return Prometheus(METRICS, NOW)


def values(prometheus, query, **params):
    reply = ask(prometheus, "query", query=query, **params)
    assert reply.ok, reply.text
    return [value for series in points(reply.json()["data"]).values() for value in series.values()]


def test_a_missing_time_is_now(prometheus):
    assert ask(prometheus, "query", query="time()").json()["data"] == {
        "resultType": "scalar",
        "result": [NOW, "3600"],
    }


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        (r"up{pod=~`web-\d`}", [1]),
        (r'up{pod=~"\\Qweb-\\E1"}', [1]),
        ('{"hits_total", "http.route"=~"/a.b"}', [120]),
        ('sum by ("http.route") (hits_total)', [120]),
        ("hits_total offset 0s", [120]),
        ("hits_total offset 60 + 1", [119]),
        ("count_over_time(hits_total[30.5])", [2]),
        ("count_over_time(hits_total[1m])", [2]),
        ("count_over_time(hits_total[5m:])", [5]),
        ("hits_total @ 90 offset -30s", [4]),
        ("SUM(up) BY (job,) > BOOL 0 # a comment", [0, 1]),
        ("1_000 + 0x10 + 010 + 1m30s", [1114]),
        ("-2 ^ 2 ^ -1 * 3", [pytest.approx(-3 * 2**0.5)]),
        ("sum + offset or vector(7)", [7]),
        ("histogram_count(up)", []),
        ("(" * (MAX_DEPTH - 1) + "1" + ")" * (MAX_DEPTH - 1), [1]),
        ("abs(" * (MAX_DEPTH - 1) + "hits_total" + ")" * (MAX_DEPTH - 1), [120]),
        ("max_over_time(" * 60 + "hits_total" + "[1m:1m])" * 60, [120]),
    ],
)
def test_valid_syntax(prometheus, query, wanted):
    assert values(prometheus, query) == wanted


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("", "no expression found in input"),
        ("up up", '1:4: parse error: unexpected identifier "up"'),
        ("sum(\n  rate(up))", '2:8: parse error: expected type range vector in call to function "rate"'),
        ("up{job=api}", 'unexpected identifier "api" in label matching, expected string'),
        ('up{a.b="c"}', "unexpected character inside braces: '.'"),
        ('up{a="b" or c="d"}', 'unexpected identifier "or" in label matching'),
        (r'up{a=~"\d"}', "unknown escape sequence"),
        ('up{a=~"(?=b)"}', "error parsing regexp"),
        ("rate(up[$__rate_interval])", "unexpected character in duration expression: '$'"),
        ("up[5min]", 'bad number or duration syntax: "5min"'),
        ("up[0s]", "duration must be greater than 0"),
        ("up[1000y]", "duration out of range"),
        ("up @ 1e30", "timestamp out of bounds"),
        ("sum(up) offset 5m", "offset modifier must be preceded by"),
        ("1 > 2", "must use BOOL modifier"),
        ("up or 0", 'set operator "or" not allowed in binary scalar expression'),
        ("up * on (job) group_left (job) up", "must not occur in ON and GROUP clause at once"),
        ("topk(up)", "expected 2, got 1"),
        ("round(up, 1, 2)", "expected at most 2 argument(s)"),
        ("holt_winters(up[5m], 0.5, 0.5)", "unknown function"),
        ("first_over_time(up[5m])", 'function "first_over_time" is not enabled'),
        ("limitk(1, up)", "--enable-feature=promql-experimental-functions"),
        ("up[5m * 2]", "experimental duration expression is not enabled"),
        ("rate(up[5m] anchored)", "experimental"),
        ("up + fill(0) up", "experimental"),
        ("(" * 5000 + "1" + ")" * 5000, "levels deep"),
        ("-" * 5000 + "up", "levels deep"),
        ("up" + " + up" * 5000, "levels deep"),
        (f"sum by ({','.join(f'a{n}' for n in range(300))}) (up)", "more than 256 labels"),
        ("up" + " " * 70_000, "longer than"),
    ],
    ids=lambda text: text[:40],
)
def test_a_wrong_query_is_explained(prometheus, query, message):
    reply = ask(prometheus, "query", query=query)
    assert (reply.status, reply.json()["errorType"]) == (400, "bad_data")
    assert message in reply.json()["error"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("up + on () up", "found duplicate series for the match group {} on the right hand-side"),
        ("up + on () hits_total", "many-to-one matching must be explicit"),
        ('label_replace(up, "a", "", "b", "(")', "invalid regular expression in label_replace()"),
        ("max_over_time(vector(1)[100y:1ms])", "too many samples"),
        ('max_over_time(count_values("v", vector(time()))[1d:1s])', "too many samples"),
        (
            'histogram_quantile(1, last_over_time(count_values("le", vector(time()))[1h:2s]))',
            "1000 buckets",
        ),
        (
            f'label_replace(label_join(up, "a", "{"x" * 9000}"{', "job"' * 99}), '
            '"b", "", "a", "(.?){999}")',
            "too large for these label values",
        ),
        (
            "label_join(" * 12 + "up" + (', "job", ""' + ', "job"' * 20 + ")") * 12,
            "label values would exceed",
        ),
        (
            "label_replace(" * 12 + "up" + f', "job", "{"$0" * 20}", "job", ".*")' * 12,
            "label values would exceed",
        ),
    ],
    ids=lambda text: text[:40],
)
def test_a_query_with_no_answer_is_explained(prometheus, query, message):
    reply = ask(prometheus, "query", query=query)
    assert (reply.status, reply.json()["errorType"]) == (422, "execution")
    assert message in reply.json()["error"]


def test_a_slow_query_times_out(prometheus):
    query = "quantile_over_time(0.5, vector(time())[1d:1s])"
    reply = ask(prometheus, "query_range", query=query, start=0, end=10_000, step=1, timeout="50ms")
    assert (reply.status, reply.json()["errorType"]) == (503, "timeout")


def test_result_size_and_resolution_are_limited(prometheus, monkeypatch):
    assert ask(prometheus, "query_range", query="1", start=0, end=11_000, step=1).ok
    assert "11,000 points" in ask(prometheus, "query_range", query="1", start=0, end=11_001, step=1).text
    monkeypatch.setattr(api, "MAX_RESULT_SAMPLES", 100)
    assert ask(prometheus, "query", query="up[1h]").status == 422
    assert ask(prometheus, "query_range", query="up", start=0, end=NOW, step=30).status == 422


def test_annotations(prometheus):
    assert ask(prometheus, "query", query="rate(up[5m])").json()["infos"] == [
        "PromQL info: metric might not be a counter, name does not end in "
        '_total/_sum/_count/_bucket: "up" (1:6)'
    ]
    warnings = ask(prometheus, "query", query="histogram_quantile(95, sum(up))").json()["warnings"]
    assert "between 0 and 1, got 95" in warnings[0]
    assert 'bucket label "le" is missing' in warnings[1]
    assert ask(prometheus, "query", query="rate(hits_total[5m])").json().keys() == {"status", "data"}


def test_at_end_is_the_end_that_was_asked_for(prometheus):
    reply = ask(prometheus, "query_range", query="sum(hits_total @ end())", start=0, end=150, step=100)
    assert points(reply.json()["data"]) == {frozenset(): {0: 5, 100_000: 5}}


def test_lookback(prometheus):
    assert values(prometheus, "gone", time=300.999) == [5]
    assert values(prometheus, "gone", time=301) == []
    assert values(prometheus, "gone", lookback_delta="2h") == [5]


def test_labels_and_series(prometheus):
    assert ask(prometheus, "labels").json()["data"] == ["__name__", "http.route", "job", "le", "pod"]
    assert ask(prometheus, "label/job/values").json()["data"] == ["api", "old", "web"]
    assert ask(prometheus, "label/job/values", start=60).json()["data"] == ["api", "old", "web"]
    assert ask(prometheus, "label/job/values", start=10**9).json()["data"] == []
    assert ask(prometheus, "label/U__http_2e_route/values").json()["data"] == ["/a\nb"]
    assert ask(prometheus, "series", **{"match[]": ["gone", '{job="old"}']}).json()["data"] == [
        {"__name__": "gone", "job": "old"}
    ]
    for wrong in ([], "up[5m]", "sum(up)", "{}"):
        assert ask(prometheus, "series", **{"match[]": wrong}).status == 400


@pytest.mark.parametrize(
    ("path", "params"),
    [
        ("labels", {}),
        ("label/job/values", {}),
        ("series", {"match[]": "up"}),
        ("query", {"query": "up"}),
        ("query", {"query": "up[1m]"}),
        ("query_range", {"query": "up", "start": 0, "end": 60, "step": 30}),
    ],
)
def test_limit_keeps_the_first_and_warns(prometheus, path, params):
    def items(body):
        return body["data"]["result"] if "query" in path else body["data"]

    whole, cut = (ask(prometheus, path, **params, limit=limit).json() for limit in (0, 1))
    assert "warnings" not in whole
    assert (items(cut), cut["warnings"]) == (items(whole)[:1], ["results truncated due to limit"])
    assert ask(prometheus, path, **params, limit=-1).status == 400


def test_metadata(prometheus):
    def names(**params):
        return list(metadata_response(METADATA, Request.get("/", params)).json()["data"])

    assert (names(metric=""), names(limit=1), names(metric="no")) == (
        ["hits_total", "up"],
        ["hits_total"],
        [],
    )
    assert ask(prometheus, "metadata", metric="up").json()["data"] == {
        "up": [{"type": "gauge", "help": "Is it up?", "unit": ""}]
    }
    assert ask(prometheus, "metadata", limit="many").status == 400


def test_other_paths(prometheus):
    assert ask(prometheus, "status/buildinfo").json()["data"]["version"] == "3.10.0"
    assert ask(prometheus, "rules").json()["data"] == {"groups": []}
    assert ask(prometheus, "query_exemplars", query="up").json()["data"] == []
    assert prometheus(Request.get("/-/ready")).ok
    assert prometheus(Request("DELETE", "/api/v1/query")).status == 405
    assert ask(prometheus, "nothing").status == 404


def test_parse_query_gives_the_tree(prometheus):
    query = 'topk(3, rate(hits_total{a!="b"}[5m] @ end())) > on (a) group_left up offset 1m'
    tree = ask(prometheus, "parse_query", query=query).json()["data"]
    assert (tree["type"], tree["op"], tree["bool"]) == ("binaryExpr", ">", False)
    assert [tree["matching"][key] for key in ("card", "on", "labels")] == ["many-to-one", True, ["a"]]
    assert [tree["rhs"][key] for key in ("type", "name", "offset")] == ["vectorSelector", "up", 60_000]
    assert tree["lhs"]["param"] == {"type": "numberLiteral", "val": "3"}
    call = tree["lhs"]["expr"]
    assert call["func"] == {"name": "rate", "argTypes": ["matrix"], "variadic": 0, "returnType": "vector"}
    [selector] = call["args"]
    assert [selector[key] for key in ("range", "timestamp", "startOrEnd")] == [300_000, None, "end"]
    assert [matcher["name"] + matcher["type"] for matcher in selector["matchers"]] == ["a!=", "__name__="]
    assert ask(prometheus, "parse_query", query="rate(up)").status == 400


def test_threads_share_a_store_that_has_no_index_yet(prometheus):
    generator, fresh = Queries(METRICS.labels, NOW, seed=2), Prometheus(METRICS, NOW)
    queries = [generator.any() for _ in range(60)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda query: ask(fresh, "query", query=query), queries))
    assert replies == [ask(prometheus, "query", query=query) for query in queries]


@pytest.mark.filterwarnings("error")
def test_no_mangled_request_crashes(prometheus, rounds=1500, seed=3):
    chance, generator = random.Random(seed), Queries(METRICS.labels, NOW, seed)
    numbers = [
        "0",
        "-1",
        "NaN",
        "Inf",
        "1e308",
        "1e15",
        "-2e15",
        "0.001",
        "290y",
        "1ms",
        "9" * 5000,
        "time()",
    ]
    pieces = [
        *numbers,
        *FUNCTIONS,
        *"(){}[],:@\"'`\\#é\0",
        "[5m:1m]",
        "[1ms:]",
        " offset ",
        " bool ",
        "nothing",
    ]
    for _ in range(rounds):
        words = re.findall(r"[\w.]+|.", generator.any())
        for _ in range(chance.choice([0, 1, 1, 2])):
            at = chance.randrange(len(words))
            alike = (
                numbers if words[at][0].isdigit() else list(FUNCTIONS) if words[at] in FUNCTIONS else pieces
            )
            words[at] = chance.choice(alike)
        query = chance.choice(["{}", "{}", "({})[10m:3m]", "rate(({})[7m:] @ 99)", "deriv(({})[1s:1h])"])
        query = query.format("".join(words))
        params = {"query": query, "match[]": query, "time": NOW, "start": 0, "end": NOW, "step": 600}
        if chance.random() < 0.2:
            params[chance.choice(["time", "start", "end", "step", "limit", "lookback_delta"])] = (
                chance.choice(pieces[:20])
            )
        path = chance.choice(
            [*["query", "query_range"] * 4, "series", "format_query", "label/U___d800_/values"]
        )
        reply = ask(prometheus, path, **params, timeout=0.2)
        assert reply.json()["status"] == ("success" if reply.ok else "error")
        assert reply.status in (200, 400, 422, 503), params
