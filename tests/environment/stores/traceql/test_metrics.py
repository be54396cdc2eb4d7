import math
import random
from collections import Counter

import pytest

from tests.environment.stores.traceql.sample import START, Client, span, traces_of

ANSWERS = {
    "{} | count_over_time() by (span.code)": {"500": 1, "2.5": 1, "nil": 2},
    "{} | sum_over_time(span.rows) by (name, span.hit)": {"query True": 7, "query False": 2},
    '{ name = "query" } | avg_over_time(duration)': {"avg_over_time": 0.2},
    "{} | min_over_time(span.nothing)": {},
    "{} | histogram_over_time(span.rows)": {"2": 1, "8": 1},
    "{} | quantile_over_time(span.cost, .5)": {},
    "{} | max_over_time(duration) by (name) | topk(2)": {"GET /cart": 3, "query": 0.3},
    "{} | count_over_time() by (resource.service.name) | bottomk(1)": {"db": 2},
    "{} | count_over_time() by (event:name)": {"try": 1, "": 4},
    "{} | count_over_time() by (.zone)": {"a": 4, "b": 1},
    "{} | count_over_time() by (name, span.http.route) | topk(1)": {"query nil": 2},
    "{ span.rows = 7 || span.hit = false } | count_over_time() by (span.rows)": {"7": 1, "nil": 1},
    '{ !(name = "query") } | count_over_time()': {"count_over_time": 2},
    "{ span.rows != nil } | sum_over_time(span.rows)": {"sum_over_time": 9},
    "{} | sum_over_time(span.rows)": {},
    "{ false } | count_over_time()": {},
}


@pytest.mark.parametrize("query", ANSWERS)
def test_instant(shop, query):
    assert shop.instant(query) == pytest.approx(ANSWERS[query])


def test_compare_counts_both_sides(shop):
    found = shop.instant('{} | compare({ resource.service.name = "db" }, 9)')
    assert (found["selection query"], found["baseline retry"]) == (2, 1)
    assert "baseline query" not in found


def test_steps_are_aligned_and_closed_on_the_right(tmp_path):
    client = Client(traces_of([span(n, at=at) for n, at in enumerate((-30, 60, 60.5, 119), 1)], tmp_path))
    window = {"start": START + 10, "end": START + 70, "step": "1m"}
    [series] = client.json("/api/metrics/query_range", q="{} | count_over_time()", **window)["series"]
    samples = {int(own["timestampMs"]) // 1000 - START: own["value"] for own in series["samples"]}
    assert samples == {0: 1, 60: 1, 120: 2}


@pytest.mark.parametrize("seed", range(5))
def test_quantiles_agree_with_a_loop_over_the_buckets(seed, tmp_path):
    chance = random.Random(seed)
    sizes = [2 + int(chance.lognormvariate(5, 4)) for _ in range(chance.randint(1, 60))]
    client = Client(
        traces_of([span(n, attributes={"size": size}) for n, size in enumerate(sizes, 1)], tmp_path)
    )
    buckets = sorted(Counter((size - 1).bit_length() for size in sizes).items())
    for quantile in (0.0, 0.3, 0.5, 0.99, 1.0):
        left, lower = max(math.ceil(quantile * len(sizes)), 1), buckets[0][0] - 1
        for upper, count in buckets:
            if left <= count:
                break
            left, lower = left - count, upper
        wanted = {f"{quantile:g}": 2 ** (lower + (upper - lower) * left / count)}
        assert client.instant(f"{{}} | quantile_over_time(span.size, {quantile})") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        ({"q": "{}"}, "not a metrics query"),
        ({"step": "1ms"}, "too small"),
        ({"start": START - 10**6}, "exceeds the maximum"),
        ({"step": "1d"}, "valid duration"),
    ],
)
def test_refusals(shop, params, reason):
    response = shop.get("/api/metrics/query_range", **{"q": "{} | rate()"} | params)
    assert (response.status, reason in response.text) == (400, True)
