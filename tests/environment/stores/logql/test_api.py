from functools import partial

import pytest

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits
from obsbench_environment.wire import Request
from tests.environment.stores.logql.store import (
    NOW,
    START,
    entries,
    get,
    instant,
    loki_of,
    loki_of_lines,
    result,
)

SHOP, OPS = {"app": "shop", "zone": "a"}, {"app": "ops"}
LOKI = loki_of(
    [
        (0, SHOP, '{"user": {"id": 7}, "zone": "z", "trace_id": "parsed"}', {"trace_id": "t1"}),
        (10, SHOP, "took=5ms id=1 id=2", {"zone": "meta"}),
        (20, SHOP, "took=70ms id=3 id=4"),
        (30, OPS, "ok=true"),
    ]
)


def lines(query='{app=~".+"}', **params):
    return [line[:6] for line, _ in entries(LOKI, query, **params)]


def test_a_log_query_includes_its_start_but_not_its_end():
    assert lines(start=START + 10, end=START + 30) == ["took=5", "took=7"]


def test_limit_direction_interval_and_since():
    assert lines(limit=1) == ["ok=tru"]
    assert lines(limit=1, direction="FORWARD") == ['{"user']
    assert lines(interval="15s") == ["took=5", "ok=tru"]
    assert lines(since="59m35s") == ["ok=tru"]


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_no_line_is_lost_between_batches(direction):
    # One stream has nearly all of its lines in the middle, so guesses about its density are wrong.
    numbers = [n for n in range(12000) if 3000 < n < 9000 or n % 500 == 0]
    chosen = set(numbers)
    loki = loki_of([(n / 10, {"app": "a" if n in chosen else "b"}, f"n={n}") for n in range(12000)])
    for stages, passing in [("", numbers), ('|= "00"', [n for n in numbers if "00" in str(n)])]:
        for limit in (3, 100, 5000):
            want = passing[:limit] if direction == "forward" else passing[-limit:]
            found = entries(loki, '{app="a"}' + stages, limit=limit, direction=direction)
            assert [line for line, _ in found] == [f"n={n}" for n in want]


def test_which_label_wins_a_name():
    first, second = (
        labels for _, labels in entries(LOKI, '{app="shop"} | json | logfmt | drop __error__')[:2]
    )
    assert (first["zone"], first["zone_extracted"], first["trace_id"]) == ("a", "z", "parsed")
    assert (second["zone_extracted"], second["id"]) == ("meta", "1")
    assert entries(LOKI, '{app="ops"} | logfmt | regexp "(?P<ok>.)"')[0][1]["ok"] == "true"


def test_categorized_labels_move_to_the_kind_that_set_them():
    query = {"query": '{app="shop"} |= "user" | json | label_format app="x"'}
    headers = {"x-loki-response-encoding-flags": "categorize-labels"}
    data = LOKI(Request("GET", "/loki/api/v1/query_range", tuple(query.items()), headers)).json()["data"]
    assert list(data)[:3] == ["resultType", "encodingFlags", "result"]
    assert data["result"][0]["stream"] == {"zone": "a"}
    parsed = {"app": "x", "trace_id": "parsed", "user_id": "7", "zone_extracted": "z"}
    assert data["result"][0]["values"][0][2] == {"parsed": parsed}


def test_templates_read_the_frozen_clock():
    [(line, _)] = entries(LOKI, '{app="ops"} | line_format `{{ now | unixEpoch }} {{ __timestamp__ }}`')
    assert line == f"{NOW} 2023-11-14 22:13:50 +0000 UTC"


def test_labels_and_series():
    assert get(LOKI, "labels", query='{app="ops"}').json()["data"] == ["app"]
    assert get(LOKI, "label/trace_id/values").json() == {"status": "success"}
    assert get(LOKI, "series", start=START + 25).json()["data"] == [OPS]
    assert get(LOKI, "detected_labels").json()["detectedLabels"][0] == {"label": "app", "cardinality": 2}


def test_sizes():
    assert get(LOKI, "index/stats", query='{app="ops"}').json() == {
        "streams": 1,
        "chunks": 1,
        "bytes": 7,
        "entries": 1,
    }

    def volumes(**params):
        return [
            (s["metric"], s["value"][1]) for s in result(LOKI, "index/volume", query='{app=~".+"}', **params)
        ]

    assert volumes() == [({"app": "shop"}, "91"), (OPS, "7")]
    assert volumes(targetLabels="zone") == [({"zone": "a"}, "91")]
    assert volumes(aggregateBy="labels", limit=1) == [({"app": ""}, "98")]


def test_fields_and_patterns():
    fields = {
        field.pop("label"): field
        for field in get(LOKI, "detected_fields", query='{app=~".+"}').json()["fields"]
    }
    assert fields["user_id"] == {
        "type": "int",
        "cardinality": 1,
        "parsers": ["json"],
        "jsonPath": ["user", "id"],
    }
    assert fields["ok"] == {"type": "boolean", "cardinality": 1, "parsers": ["logfmt"]}
    assert get(LOKI, "detected_field/took/values", query='{app="shop"}').json()["values"] == ["70ms", "5ms"]
    commonest = get(LOKI, "patterns", query='{app="shop"}', step=100).json()["data"][0]
    assert commonest == {"pattern": "took=<_> id=<_> id=<_>", "samples": [[START, 2]]}


@pytest.mark.parametrize(
    "path", ["query_range", "labels", "series", "index/stats", "index/volume", "index/volume_range"]
)
def test_a_store_with_no_logs_answers(path):
    assert get(loki_of([]), path, query='{app="a"}').status == 200
    assert instant(loki_of([]), 'sum(rate({app="a"}[1m])) or vector(0)') == {"": 0}


@pytest.mark.parametrize(
    ("params", "status", "reason"),
    [
        ({"limit": 5001}, 400, "max entries limit per query exceeded"),
        ({"limit": 0}, 400, "limit must be a positive value"),
        ({"start": NOW - 31 * 86400}, 400, "query length: 744h0m0s, limit: 30d1h"),
        ({"start": NOW + 1}, 400, "end timestamp must not be before"),
        ({"start": "now-1h"}, 400, "could not parse 'start' parameter"),
        ({"step": "0.1"}, 400, "exceeded maximum resolution"),
        ({"direction": "up"}, 400, "invalid direction"),
        ({"query": '{app="a"}' + " " * 131072}, 400, "input size too long"),
        ({"query": "sum(" * 5000 + "vector(1)" + ")" * 5000}, 400, "nested more than"),
        ({"query": '{app="a"}' + " | json" * 101}, 400, "more than 100 stages"),
        ({"query": '{app="none"} | line_format "{{ nope }}"'}, 400, 'function "nope" not defined'),
        ({"query": '{app="none"} | pattern "<a><b>"'}, 400, "consecutive capture"),
        ({"query": '{app="none"} | json a="b..c"'}, 400, "cannot parse expression"),
        ({"query": '{app="ops"} | line_format `{{ repeat 999999999 "x" }}`'}, 400, "bytes for one line"),
        (
            {"query": '{app="ops"} | line_format `{{ range 999999999 }}xxxxxxxx{{ end }}`'},
            400,
            "bytes for one line",
        ),
        ({"query": '{app="ops"} | line_format `{{ printf "%999999999d" 1 }}`'}, 400, "bytes for one line"),
        ({"query": 'rate({app=~".+"}[1h]) / on () rate({app=~".+"}[1h])'}, 500, "many-to-many"),
        ({"query": '{app="ops"} | line_format `{{ template "line" }}`'}, 400, "too deeply"),
        ({"query": 'variants(rate({app="a"}[1m])) of ({app="a"}[1m])'}, 400, "are disabled"),
    ],
)
def test_refusals_name_their_cause(params, status, reason):
    response = get(LOKI, "query_range", **{"query": '{app="shop"}'} | params)
    assert response.status == status
    assert reason in response.text


def test_a_size_is_never_rounded_when_a_query_is_written_out():
    query = '{app="a"} | a>55.4KB | b>2000B'
    assert get(LOKI, "format_query", query=query).json()["data"] == '{app="a"} | a>55400B | b>2.0kB'


def test_the_series_limit_applies_to_the_result_alone():
    loki = loki_of_lines([f"n={n}" for n in range(501)])
    each = 'count_over_time({app="a"} | logfmt [1h])'
    assert "maximum number of series (500)" in get(loki, "query", query=each).text
    assert instant(loki, f"count({each})") == {"": 501}


def test_templates_cannot_fill_memory_a_line_at_a_time():
    query = '{app="a"} | line_format `{{ repeat 200000 "x" }}`'
    assert "bytes of text" in get(loki_of_lines(["a"] * 400), "query_range", query=query, limit=400).text


def test_an_endless_template_meets_the_deadline(monkeypatch):
    monkeypatch.setattr(limits, "Deadline", partial(Deadline, seconds=0.05))
    response = get(LOKI, "query_range", query='{app="ops"} | line_format `{{ range 99999999999 }}{{ end }}`')
    assert (response.status, response.text[:17]) == (400, "request timed out")


def test_repeating_a_parser_changes_nothing_up_to_the_limit():
    assert entries(LOKI, '{app="ops"}' + " | logfmt" * 16) == entries(LOKI, '{app="ops"} | logfmt')
    assert "more than 16 parsers" in get(LOKI, "query_range", query='{app="ops"}' + " | logfmt" * 17).text
