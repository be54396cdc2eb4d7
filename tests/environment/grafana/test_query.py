"""`/api/ds/query`: frames, steps, macros and server-side expressions."""

from zoneinfo import ZoneInfo

import pytest

from obsbench_environment.grafana.times import resolve_ms
from obsbench_environment.wire import Response
from tests.environment.grafana import recorded_tempo
from tests.environment.grafana.shop import EXPRESSION, LOKI, NOW, PROMETHEUS, TEMPO, Client


def ask(client, *queries, since="now-1h", until="now", status=200):
    body = {"from": since, "to": until, "queries": list(queries)}
    return client.post("/api/ds/query", body, status).get("results")


def frames(client, source, since="now-1h", **query):
    return ask(client, {"datasource": source, **query}, since=since)["A"]["frames"]


def columns(frame):
    return dict(
        zip((field["name"] for field in frame["schema"]["fields"]), frame["data"]["values"], strict=True)
    )


@pytest.mark.parametrize(
    ("text", "round_up", "expected"),
    [
        ("now-1h", False, "2023-11-14T23:00:00Z"),
        ("now-1d/d", False, "2023-11-14T00:00:00Z"),
        ("now-1d/d", True, "2023-11-14T23:59:59.999Z"),
        ("now-9M", False, "2023-02-15T00:00:00Z"),
        ("now/w", False, "2023-11-12T00:00:00Z"),
        ("now/y", False, "2023-01-01T00:00:00Z"),
        ("1700006400000", False, "2023-11-15 01:00:00+01:00"),
    ],
)
def test_relative_times(text, round_up, expected):
    assert resolve_ms(text, NOW * 1000, round_up) == resolve_ms(expected, 0)


def test_days_start_in_the_given_zone():
    assert resolve_ms("now/d", NOW * 1000, zone=ZoneInfo("Asia/Tokyo")) == (NOW - 9 * 3600) * 1000


def test_prometheus_range_is_floored_to_the_step(client):
    query = {"datasource": PROMETHEUS, "expr": 'load{service="api"}', "intervalMs": 60000}
    (frame,) = ask(client, query, since="now-150s", until="now-10s")["A"]["frames"]
    assert columns(frame) == {"Time": [(NOW - ago) * 1000 for ago in (180, 120, 60)], "load": [1, 1, 1]}
    assert frame["schema"]["fields"][1]["labels"] == {"__name__": "load", "service": "api", "tier": "front"}
    assert frame["schema"]["meta"]["type"] == "timeseries-multi"


@pytest.mark.parametrize(
    ("source", "since", "query", "executed"),
    [
        (PROMETHEUS, "now-24h", {"expr": "vector(1)", "intervalMs": 60000}, "vector(1)\nStep: 15m0s"),
        (
            PROMETHEUS,
            "now-1h",
            {"expr": "rate(x[$__interval])", "interval": "90s"},
            "rate(x[1m])\nStep: 1m30s",
        ),
        (PROMETHEUS, "now-1h", {"expr": "rate(x[$__rate_interval])"}, "rate(x[2m0s])\nStep: 30s"),
        (
            PROMETHEUS,
            "now-1h",
            {"expr": "rate(x[${__rate_interval}])", "interval": "1m"},
            "rate(x[4m0s])\nStep: 1m0s",
        ),
        (
            PROMETHEUS,
            "now-1h",
            {"expr": "rate(x[$__range]) * $__range_s"},
            "rate(x[3600s]) * 3600\nStep: 30s",
        ),
        (LOKI, "now-1h", {"expr": 'rate({a="b"}[$__auto])', "step": "5m"}, 'rate({a="b"}[5m])\nStep: 5m0s'),
        (LOKI, "now-1h", {"expr": 'rate({a="b"}[$__auto])', "queryType": "instant"}, 'rate({a="b"}[3600s])'),
        (
            LOKI,
            "now-1m",
            {"expr": 'rate({a="b"}[$__interval])', "instant": True},
            'rate({a="b"}[1s])\nStep: 1s',
        ),
    ],
)
def test_steps_and_macros(client, source, since, query, executed):
    assert (
        frames(client, source, since, **query)[0]["schema"]["meta"]["executedQueryString"]
        == f"Expr: {executed}"
    )


@pytest.mark.parametrize(
    ("source", "expr"),
    [
        (PROMETHEUS, "rate(x[$__auto])"),
        (LOKI, 'rate({a="b"}[$__rate_interval])'),
        (LOKI, 'rate({a="b"}[${__auto}])'),
    ],
)
def test_another_plugins_macro_is_a_parse_error(client, source, expr):
    result = ask(client, {"datasource": source, "expr": expr}, status=400)["A"]
    assert (result["status"], "parse error" in result["error"]) == (400, True)


def test_values_that_json_lacks_are_listed(client):
    (frame,) = frames(client, PROMETHEUS, expr="vector(-1) / 0", instant=True)
    assert frame["data"] == {"values": [[NOW * 1000], [None]], "entities": [None, {"NegInf": [0]}]}


def test_failures(client):
    ask(client, {"datasource": {"uid": "nope"}}, status=404)
    ask(client, {"expr": "load"}, status=400)
    ask(client, status=400)
    lacking = Client(loki=lambda _: Response.of_text("not supported", 501))
    assert ask(lacking, {"datasource": LOKI, "expr": "x"}, status=501)["A"]["error"] == "not supported"


def test_log_lines(client):
    (frame,) = frames(client, LOKI, expr='{service="cart"} | logfmt', maxLines=3)
    found = columns(frame)
    assert found["Line"] == ["level=info msg=handled"] * 2 + ["level=error msg=handled"]
    assert found["tsNs"][0] == f"{NOW - 10}500000124"
    assert (found["Time"][0], frame["data"]["nanos"][1][0]) == ((NOW - 10) * 1000 + 500, 124)
    assert found["labelTypes"][0] == {"service": "I", "detected_level": "S", "level": "P", "msg": "P"}


def test_tempo_frames():
    client = Client(tempo=recorded_tempo.tempo)
    spans = columns(frames(client, TEMPO, queryType="traceId", query=recorded_tempo.TRACE_ID)[0])
    assert set(spans["traceID"]) == {recorded_tempo.TRACE_ID}
    assert (spans["serviceName"][0], spans["kind"][0], spans["duration"][0]) == ("edge", "server", 31.919134)
    assert spans["parentSpanID"][:2] == ["", spans["spanID"][0]]
    traces = columns(frames(client, TEMPO, queryType="traceql", query="{}")[0])
    assert (traces["traceID"][0], traces["traceDuration"][0]) == ("1d0c23b12890f6fa4281f90d40ec508c", 14)
    rates = columns(frames(client, TEMPO, queryType="traceql", query="{} | rate()")[0])
    assert rates["rate"][:2] == [0, pytest.approx(0.29555555)]


def by_service(client, *models):
    """The last expression's numbers. `R` is an hour of `load`, `I` its value now, and `N` is empty."""
    queries = [
        {"refId": "R", "datasource": PROMETHEUS, "expr": "sum by (service) (load)", "intervalMs": 60000},
        {"refId": "I", "datasource": PROMETHEUS, "expr": "sum by (service, tier) (load)", "instant": True},
        {"refId": "T", "datasource": PROMETHEUS, "expr": "sum by (tier) (load)", "instant": True},
        {"refId": "N", "datasource": PROMETHEUS, "expr": "nothing", "hide": True},
        *({"refId": f"E{n}", "datasource": EXPRESSION, **model} for n, model in enumerate(models)),
    ]
    results = ask(client, *queries)
    assert "N" not in results
    found = [frame for frame in results[f"E{len(models) - 1}"]["frames"] if frame["schema"]["fields"]]
    found.sort(key=lambda frame: frame["schema"]["fields"][0]["labels"].get("service", ""))
    return [frame["data"]["values"][0][0] for frame in found]


def math(expression):
    return {"type": "math", "expression": expression}


def reduce(reducer, source="R", **settings):
    return {"type": "reduce", "expression": source, "reducer": reducer, "settings": settings}


def threshold(kind, *params):
    return {
        "type": "threshold",
        "expression": "I",
        "conditions": [{"evaluator": {"type": kind, "params": params}}],
    }


def classic(*lines):
    conditions = [
        {
            "query": {"params": [source]},
            "reducer": {"type": reducer},
            "evaluator": {"type": kind, "params": [limit]},
            "operator": {"type": operator},
        }
        for operator, source, reducer, kind, limit in lines
    ]
    return {"type": "classic_conditions", "conditions": conditions}


@pytest.mark.parametrize(
    ("models", "expected"),
    [
        ([reduce("last")], [1, 2, 10]),
        ([reduce("max")], [1, 10, 10]),
        ([reduce("count")], [61, 61, 61]),
        ([reduce("mean")], [1, (41 * 2 + 20 * 10) / 61, (53 * 3 + 8 * 10) / 61]),
        ([reduce("count", "I")], [1, 2, 10]),
        ([math("($R - 2) / ($R - 2)"), reduce("max", "E0")], [1, None, 1]),
        ([math("($R - 2) / ($R - 2)"), reduce("sum", "E0", mode="dropNN")], [61, 20, 61]),
        ([math("$R / 0"), reduce("min", "E0", mode="replaceNN", replaceWithValue=7)], [7, 7, 7]),
        ([threshold("gt", 2)], [0, 0, 1]),
        ([threshold("gte", 2)], [0, 1, 1]),
        ([threshold("within_range", 1, 10)], [0, 1, 0]),
        ([threshold("outside_range_included", 1, 10)], [1, 0, 1]),
        ([math("$I / ${T}")], [1, 2 / 12, 10 / 12]),
        ([math("$I > 1 && !($I == 10) || 0")], [0, 1, 0]),
        ([math("-2 ** 2 + 7 % 4 * round(1.5) - abs(-0x10)")], [-6]),
        ([math("1 || nan()")], [1]),
        ([math("is_nan(nan() > 1) + is_null(null()) + is_number(inf())")], [2]),
        ([math("$I + $N")], []),
        ([classic(("and", "R", "max", "gt", 9))], [1]),
        ([classic(("and", "R", "max", "gt", 9), ("and", "R", "avg", "gt", 9))], [0]),
        ([classic(("and", "R", "diff", "gt", 6))], [1]),
        ([classic(("and", "N", "last", "gt", 0))], [None]),
        ([classic(("and", "N", "last", "no_value", 0))], [1]),
        (
            [
                {
                    "type": "resample",
                    "expression": "R",
                    "window": "30m",
                    "downsampler": "max",
                    "upsampler": "pad",
                },
                reduce("sum", "E0"),
            ],
            [3, 22, 16],
        ),
    ],
)
def test_expressions(client, models, expected):
    assert by_service(client, *models) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (reduce("avg", "A"), "reducer 'avg' is not supported"),
        (math("A > 1"), "a query is written $A"),
        (math("$Z"), "unable to find dependent node 'Z'"),
        (math("$B"), "cannot depend on themselves"),
        (math("(" * 100 + "1" + ")" * 100), "nested"),
        ({"type": "threshold", "expression": "A"}, "exactly one condition"),
    ],
)
def test_a_wrong_expression_says_why(client, model, words):
    queries = [{"datasource": PROMETHEUS, "expr": "load"}, {"refId": "B", "datasource": EXPRESSION, **model}]
    assert words in client.post("/api/ds/query", {"queries": queries}, 400)["message"]


def test_results_are_bounded(client, monkeypatch):
    monkeypatch.setattr("obsbench_environment.grafana.query.frames.MAX_POINTS_IN_ALL", 400)
    load = {"datasource": PROMETHEUS, "expr": "load", "intervalMs": 60000}
    ask(client, load, load | {"refId": "B"})
    assert ask(client, load, load | {"refId": "B"}, load | {"refId": "C"}, status=400) is None
    copies = [{"refId": f"E{n}", "datasource": EXPRESSION, **math("$A * 2")} for n in range(3)]
    results = ask(client, load, *copies, status=400)
    assert ["400 points" in results[f"E{n}"].get("error", "") for n in range(3)] == [False, False, True]
