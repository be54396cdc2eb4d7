import math
import random
import statistics

import numpy as np
import pytest

from obsbench_environment.stores.logql import samples
from tests.environment.stores.logql.store import START, get, instant, loki_of, loki_of_lines, result

RANGE_FUNCTIONS = {
    "sum_over_time(": sum,
    "avg_over_time(": statistics.fmean,
    "min_over_time(": min,
    "max_over_time(": max,
    "first_over_time(": lambda values: values[0],
    "last_over_time(": lambda values: values[-1],
    "stddev_over_time(": statistics.pstdev,
    "stdvar_over_time(": statistics.pvariance,
    "quantile_over_time(0.9,": lambda values: np.quantile(values, 0.9),
}
VECTOR_FUNCTIONS = {
    "sum": sum,
    "max": max,
    "count": len,
    "avg": statistics.fmean,
    "stddev": statistics.pstdev,
}


@pytest.mark.parametrize("seed", range(36))
def test_aggregations_agree_with_a_plain_loop(seed, monkeypatch):
    monkeypatch.setattr(samples, "BATCH_ROWS", 70)
    rng = random.Random(seed)
    # Whole seconds, so that many lines fall exactly on the edge of a window.
    rows = [
        (t, rng.choice("ab"), rng.randrange(9), rng.uniform(-5, 50))
        for t in sorted(rng.sample(range(600), 200))
    ]
    loki = loki_of([(t, {"app": app}, f"v={value}", {"user": f"u{user}"}) for t, app, user, value in rows])
    inner, outer = list(RANGE_FUNCTIONS)[seed % 9], rng.choice(list(VECTOR_FUNCTIONS))
    window, step, offset = rng.choice([7, 60, 900]), rng.choice([13, 60]), rng.choice([0, 45, -30])

    want = {}
    for time in range(100, 701, step):
        series = {}
        for t, app, user, value in rows:
            if time - offset - window < t <= time - offset:
                series.setdefault(app, {}).setdefault(user, []).append(value)
        for app, users in series.items():
            want[app, START + time] = VECTOR_FUNCTIONS[outer](
                list(map(RANGE_FUNCTIONS[inner], users.values()))
            )

    query = f'{outer} by (app) ({inner}{{app=~".+"}} | logfmt | unwrap v [{window}s] offset {offset}s))'
    matrix = result(loki, "query_range", query=query, start=START + 100, end=START + 700, step=step)
    got = {
        (series["metric"]["app"], time): float(value) for series in matrix for time, value in series["values"]
    }
    assert got == pytest.approx(want, abs=1e-9)
    assert got


@pytest.mark.parametrize(("window", "step"), [(7, 1), (7, 60), (60, 60), (900, 13)])
def test_counts_and_bytes_agree_with_a_plain_loop(window, step):
    rng = random.Random(window + step)
    rows = [(rng.randrange(600), "x" * rng.randrange(3)) for _ in range(100)]
    loki = loki_of([(t, {"app": "a"}, line) for t, line in rows])
    inside = {
        START + end: [line for t, line in rows if end - window < t <= end] for end in range(0, 701, step)
    }
    for function, measure in [
        ("count_over_time", len),
        ("bytes_rate", lambda lines: len("".join(lines)) / window),
    ]:
        query = f'{function}({{app="a"}}[{window}s])'
        [series] = result(loki, "query_range", query=query, start=START, end=START + 700, step=step)
        want = {time: measure(lines) for time, lines in inside.items() if lines}
        assert {time: float(value) for time, value in series["values"]} == want


LOKI = loki_of_lines(
    ['{"code": "200", "n": 10}', '{"code": "204", "n": 30}', '{"code": "500", "n": 5}', '{"n": 8}']
)
COUNTS = 'sum by (code) (count_over_time({app="a"} | json | code != "" [1h]))'


@pytest.mark.parametrize(
    ("query", "want"),
    [
        ('sum(rate({app="a"} | json | unwrap n [1h]))', {"": 53 / 3600}),
        ('bytes_rate({app="a"} | line_format "é" [1h])', {"app=a": 8 / 3600}),
        ('max_over_time({app="a"} | json | unwrap n | code =~ "2.." [1h]) by ()', {"": 30}),
        ('quantile_over_time(2, {app="a"} | json | unwrap n [1h]) by ()', {"": math.inf}),
        ('sum by (c) (count_over_time({app="a"} | json c="code" | c !~ "2.." [1h]))', {"c=500": 1, "c=": 1}),
        (
            f'sum by (code) (label_replace({COUNTS}, "code", "${{1}}xx", "code", "(.).."))',
            {"code=2xx": 2, "code=5xx": 1},
        ),
        (f'{COUNTS} and on (code) label_replace(vector(1), "code", "500", "", "")', {"code=500": 1}),
        (f"vector(6) / on () group_right sum by (app) ({COUNTS})", {"": 2}),
        ('absent_over_time({app="a", x="1", y=~"2"} |= "z" [1h])', {"app=a,x=1": 1}),
        ('absent_over_time({app="a"}[1h])', {}),
        ('max by (app) (max_over_time({app="a"} | json | unwrap n [1h]))', {"app=a": 30}),
        ('min by (n) (min_over_time({app="a"} | json | unwrap n [1h]))', {"": 5}),
        ("2 < vector(3)", {"": 3}),
        ("vector(1) / 0", {"": math.nan}),
    ],
)
def test_instant_queries(query, want):
    assert instant(LOKI, query) == pytest.approx(want, nan_ok=True)


def test_only_sort_orders_by_value():
    sums = 'sum by (code) (sum_over_time({app="a"} | json | unwrap n [1h]))'
    assert list(instant(LOKI, f"sort_desc({sums})").values()) == [30, 10, 8, 5]
    assert list(instant(LOKI, f"topk(2, {sums})").values()) == [10, 30]


def test_a_number_is_a_scalar_at_an_instant_and_a_series_over_a_range():
    assert result(LOKI, "query", query="1 + 1", time=START) == [START, "2"]
    [series] = result(LOKI, "query_range", query="1 + 1", start=START, end=START + 1)
    assert series == {"metric": {}, "values": [[START, "2"], [START + 1, "2"]]}


def test_rate_counter_allows_for_resets():
    loki = loki_of([(600 * place, {"app": "a"}, f"n={n}") for place, n in enumerate([10, 40, 5, 25], 1)])
    assert instant(loki, 'rate_counter({app="a"} | logfmt | unwrap n [1h])') == {
        "app=a": pytest.approx(55 / 3600, 1e-5)
    }


@pytest.mark.parametrize(
    ("query", "want"),
    [
        ('sum(count_over_time({app="a"} | json [1h]))', {"": 2}),
        ('sum by (level) (count_over_time({app="a"} | json [1h]))', {"level=warn": 2}),
        ('sum by (msg) (count_over_time({app="a"} | json [1h]))', None),
        ('sum by (app) (count_over_time({app="a"} | json [1h]))', None),
        ('count(count_over_time({app="a"} | json [1h]))', None),
        (
            'sum by (__error__) (count_over_time({app="a"} | json [1h]))',
            {"": 1, "__error__=JSONParserErr": 1},
        ),
        ('sum(count_over_time({app="a"} | json | __error__="" | msg > 1 [1h]))', {}),
        ('sum(count_over_time({app="a"} | json [1s]))', {}),
    ],
)
def test_a_broken_line_fails_a_query_only_if_the_query_reads_past_the_break(query, want):
    loki = loki_of_lines(['{"level": "warn", "msg": "whole"}', '{"level": "warn", "msg": "cut'])
    if want is None:
        response = get(loki, "query", query=query)
        assert (response.status, response.text[:14]) == (400, "pipeline error")
    else:
        assert instant(loki, query) == want
