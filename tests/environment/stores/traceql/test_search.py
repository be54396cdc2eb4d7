import random

import pytest

from obsbench_environment.wire import Request
from tests.environment.stores.traceql.sample import SHOP, START, Client, span, traces_of

MATCHES = {
    "{ span.code = 500 }": [1],
    '{ span.code = "500" }': [3],
    "{ span.code > 1 }": [1],
    "{ span.code > 1.0 }": [4],
    "{ span.code + 0 > 1 }": [1, 4],
    "{ span.code = nil }": [2, 5],
    "{ nil != span.code }": [1, 3, 4],
    "{ span.rows / 2 = 3 }": [2],
    "{ -span.rows % 4 = -3 }": [2],
    "{ span.rows ^ 2.0 = 49 }": [2],
    "{ span.rows > span.cost }": [2],
    "{ duration > 2 * 100ms && duration < 1m30s }": [1, 3],
    "{ duration = .1s } // a comment": [2],
    '{ name = "retry" || name = "query" && span.rows = 2 }': [3],
    "{ !span.hit }": [3],
    '{ !(name = "query") }': [],
    '{ .zone = "b" }': [2],
    '{ .zone = "a" }': [1, 3, 4, 5],
    '{ name =~ "quer" }': [],
    '{ name !~ "quer.|o.*" }': [1, 4],
    '{ name > "query" }': [4],
    '{ span."odd key" =~ "x.y" }': [5],
    '{ span.tags = "a" }': [1, 3],
    '{ span.tags != "a" }': [1],
    "{ span.ports > 100 }": [5],
    "{ event.n = 2 }": [4],
    "{ event.n = 2 && event.ok = true }": [],
    "{ event.n = 1 && event.ok = true }": [],
    '{ event:name = "try" && event:timeSinceStart = 1s }': [4],
    '{ link:traceID = "ab" && link.why != nil }': [5],
    '{ link:traceID = "000000ab" }': [],
    '{ trace:id = "00ab" }': [5],
    '{ trace:id = "AB" }': [],
    '{ span:id = "0000000000000002" }': [],
    '{ span:parentID = "0000000000000000" }': [1],
    '{ instrumentation.lang = "go" && instrumentation:version = "1" && kind = server }': [1],
    "{ span:childCount = 2 }": [],
    "{ span.http.route = nil }": [1, 2, 3, 4, 5],
    "{ span.rows > 1ns }": [],
    "{ nestedSetLeft = 4 && nestedSetRight = 7 && nestedSetParent = 1 }": [3],
    "{ nestedSetParent = 0 }": [5],
    '{ trace:rootService = "api" && trace:duration = 3s && kind = server }': [1],
    "{} | by(name) | count() > 1": [2, 3],
    "{} | avg(span.rows) = 4.5": [1, 2, 3, 4],
    "{} | min(duration) > -1 | max(duration) < 1s": [5],
    '({ name = "query" } | count() > 1) >> ({} | sum(span.rows) = 9)': [4],
    "{} | by(resource.service.name) | {} > {}": [],
    "{ status = error } with (most_recent=true)": [1],
}


@pytest.mark.parametrize("query", MATCHES)
def test_matches(shop, query):
    assert shop.spans(query) == MATCHES[query]


REFUSALS = {
    "{ kind = error }": "same type",
    "{ status > ok }": "illegal operation",
    "{ name }": "must resolve to a boolean",
    "{ name = nil }": "intrinsics cannot be nil",
    "{ http.route = 1 }": "col 3: unknown identifier: http",
    "{ 1 / 0 = 1 }": "divide by zero",
    "{} | avg(name) > 1": "number type",
    "({} | by(name)) > {}": "syntax error",
    "{}" + " " * 200_000: "maximum size",
}


@pytest.mark.parametrize("query", REFUSALS, ids=lambda query: query[:40])
def test_refusals_name_the_cause(shop, query):
    response = shop.get("/api/search", q=query)
    assert response.status == 400
    assert REFUSALS[query] in response.text


FAILURES = {
    "({} | by(name)) > ({} | count() > 0)": "consider using coalesce()",
    '{ span:id =~ "a" }': "not supported for IDs",
    "{ !span.rows }": "expected a boolean",
    # This one crashes real Tempo, which is started again.
    "{ span.rows / 0 = 1 }": "divide by zero",
}


@pytest.mark.parametrize("query", FAILURES)
def test_a_query_that_fails_as_it_runs_costs_no_more_than_itself(shop, query):
    response = shop.get("/api/search", q=query)
    assert (response.status, FAILURES[query] in response.text) == (500, True)
    assert shop.spans("{ status = error }") == [1]


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"q": "{ name = 'x' }"}, "double quotes"),
        ({"q": "{" + "!" * 300 + ".a}"}, "more than 200 deep"),
        ({"start": "soon"}, "epoch seconds"),
    ],
)
def test_refusals_in_words_of_our_own(tmp_path, params, reason):
    response = Client(traces_of(SHOP, tmp_path)).get("/api/search", **params)
    assert (response.status, reason in response.text) == (400, True)


def test_a_search_sees_all_of_a_trace_that_meets_the_window(shop):
    assert shop.spans("{}", start=START + 3, end=START + 99) == [1, 2, 3, 4]
    assert shop.spans("{}", start=START + 5, end=START + 100) == [5]


def test_select_and_spss(shop):
    [found] = shop.sets('{ span.tags = "b" || span.rows > 0 } | select(span.cost)', spss=2)
    assert found["matched"] == 3
    assert [{pair["key"]: pair["value"] for pair in own["attributes"]} for own in found["spans"]] == [
        {"tags": {"stringValue": "b"}},
        {"rows": {"intValue": "7"}, "cost": {"doubleValue": 1.5}},
    ]


def test_a_limit_keeps_the_lowest_ids_or_the_newest(tmp_path):
    client = Client(
        traces_of([span(n, at=n, trace=n, attributes={"n": n}) for n in range(1, 1500)], tmp_path)
    )
    assert client.spans("{ span.n % 400 = 0 }", limit=2) == [400, 800]
    assert client.spans("{ span.n % 400 = 0 } with (most_recent=true)", limit=2) == [800, 1200]
    assert len(client.spans("{}")) == 1499


def test_search_by_tags(shop):
    def found(**params):
        return [trace["traceID"] for trace in shop.json("/api/search", **params)["traces"]]

    assert found() == ["ab", "1"]
    assert found(tags='service.name=d name="GET /c" status.code=error') == ["1"]
    assert found(tags="service.name=db name=orphan") == []
    assert found(maxDuration="1s") == ["ab"]


def test_tag_filters_may_be_half_typed(shop):
    reply = shop.json("/api/v2/search/tag/span.rows/values", q='{ name = "query" && span.hit = true && .x = ')
    assert reply["tagValues"] == [{"type": "int", "value": "7"}]
    reply = shop.json("/api/v2/search/tags", q='{ name = "retry" }', scope="event")
    assert reply["scopes"] == [{"name": "event", "tags": ["n", "ok"]}]


def test_trace_by_id_as_protobuf_and_when_unknown(shop):
    from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

    reply = shop.tempo(Request("GET", "/api/traces/ab", headers={"accept": "application/protobuf"}))
    assert TracesData.FromString(reply.body).resource_spans[0].scope_spans[0].spans[0].name == "orphan"
    assert shop.get("/api/traces/ff").status == 404
    assert shop.json("/api/v2/traces/ff")["trace"] == {}


@pytest.mark.parametrize("seed", range(5))
def test_structural_operators_agree_with_walking_the_tree(seed, tmp_path):
    chance, parents = random.Random(seed), {}
    for number in range(100, 1000, 100):
        for own in range(number, number + chance.randint(1, 25)):
            parents[own] = chance.randrange(number, own) if own > number else 0
    left, right = ({own for own in parents if chance.random() < 0.4} for _ in range(2))
    spans = [
        span(own, parent, trace=own // 100, attributes={"l": own in left, "r": own in right})
        for own, parent in parents.items()
    ]
    chance.shuffle(spans)
    client = Client(traces_of(spans, tmp_path))

    def above(own):
        return {parents[own], *above(parents[own])} if parents[own] else set()

    relations = {
        ">": lambda a, b: parents[b] == a,
        "<": lambda a, b: parents[a] == b,
        ">>": lambda a, b: a in above(b),
        "<<": lambda a, b: b in above(a),
        "~": lambda a, b: a != b and parents[a] == parents[b] != 0,
    }
    for op, holds in relations.items():
        found = [(a, b) for a in left for b in right if holds(a, b)]
        rights = {b for _, b in found}
        for form, wanted in {"": rights, "!": right - rights, "&": rights | {a for a, _ in found}}.items():
            assert client.spans(f"{{ span.l }} {form}{op} {{ span.r }}") == sorted(wanted), form + op


def test_a_cycle_of_parents_relates_to_nothing(tmp_path):
    client = Client(traces_of([span(1), span(2, 3), span(3, 2), span(4, 4), span(5, 1)], tmp_path))
    assert client.spans("{} >> {}") == [5]


def test_a_query_that_is_slow_to_compile_is_cut_short(tmp_path, monkeypatch):
    shop = Client(traces_of(SHOP, tmp_path))
    monkeypatch.setattr("obsbench_environment.stores.traceql.limits.PARSE_SECONDS", -1)
    assert "too long to compile" in shop.get("/api/search", q='{ name =~ "a" }').text
