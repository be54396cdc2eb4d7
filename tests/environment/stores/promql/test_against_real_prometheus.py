"""Generated queries and real clients, on the last hours of a world."""

import os
import subprocess

import numpy as np
import pytest
import requests

from obsbench_environment.server import serving
from obsbench_environment.stores.promql import Prometheus
from obsbench_environment.telemetry.columns import Metrics
from obsbench_environment.world import build_world
from tests.environment.stores.promql.fixtures import ask, extrapolate_as_version_2, points
from tests.environment.stores.promql.generated import Queries
from tests.environment.stores.promql.real import real_prometheus
from tests.support import program

QUERIES = int(os.environ.get("PROMQL_QUERIES", "250"))
SEED = int(os.environ.get("PROMQL_SEED", "2"))


@pytest.fixture(scope="module")
def world():
    return build_world("healthy", seed=1, scale=1)


@pytest.fixture(scope="module")
def metrics(world):
    """Two hours. Some series start late, end early, or have a gap, so that presence matters."""
    whole, random = world.metrics, np.random.RandomState(1)
    series = np.repeat(np.arange(len(whole.labels)), np.diff(whole.offsets))
    age = world.now - whole.times_ms // 1000
    gap_end = random.randint(-3000, 20_000, len(whole.labels))
    gap_start = gap_end + random.choice([100, 700, 4000], len(whole.labels))
    kept = (age < 7200) & ~((age > gap_end[series]) & (age < gap_start[series]))
    offsets = np.searchsorted(series[kept], np.arange(len(whole.labels) + 1))
    return Metrics(whole.labels, offsets, whole.times_ms[kept], whole.values[kept], whole.metadata)


@pytest.fixture(scope="module")
def real(metrics, tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    with real_prometheus(metrics, folder) as url:
        yield url


@pytest.fixture(scope="module")
def embedded(world, metrics):
    return Prometheus(metrics, world.now)


def same(ours, theirs):
    if ours.keys() != theirs.keys() or any(ours[labels].keys() != theirs[labels].keys() for labels in ours):
        return False
    got, wanted = ([value for labels in ours for value in each[labels].values()] for each in (ours, theirs))
    return np.allclose(got, wanted, rtol=1e-7, atol=1e-6, equal_nan=True)


def test_generated_queries_get_the_same_answers(world, metrics, embedded, real, monkeypatch):
    if requests.get(f"{real}/api/v1/status/buildinfo", timeout=30).json()["data"]["version"].startswith("2."):
        extrapolate_as_version_2(monkeypatch)
    queries, different, with_data = Queries(metrics.labels, world.now, SEED), [], 0
    for _ in range(QUERIES):
        params, end = {"query": queries.any()}, world.now - queries.pick(0, 0, 600, 1234, 3000, 6500)
        if queries.pick(True, False):
            path, params = "query", params | {"time": end}
        else:
            path, params = (
                "query_range",
                params | {"start": end - 1800, "end": end, "step": queries.pick(97, 300)},
            )
        ours, theirs = (
            ask(embedded, path, **params),
            requests.post(f"{real}/api/v1/{path}", params, timeout=30),
        )
        if ours.ok and theirs.ok:
            with_data += bool(theirs.json()["data"]["result"])
            if not same(points(ours.json()["data"]), points(theirs.json()["data"])):
                different.append(f"{params}")
        elif ours.status != theirs.status_code:
            different.append(f"{params}: {ours.text[:150]}, not {theirs.text[:150]}")
    assert not different, "\n".join(sorted(different, key=len))
    assert with_data > QUERIES / 2


def test_formatting_is_the_same(world, metrics, embedded, real):
    queries = Queries(metrics.labels, world.now, SEED)
    for query in (queries.any() for _ in range(60)):
        theirs = requests.post(f"{real}/api/v1/format_query", {"query": query}, timeout=30)
        assert ask(embedded, "format_query", query=query).json() == theirs.json()


@pytest.mark.parametrize(
    "arguments",
    [
        "instant --time={now} {url} sort_desc(count(up))",
        "instant --time={now} {url} up[2m]",
        "range --start={start} --end={now} --step=5m {url} max_over_time(up[10m])",
        "series --start={start} --end={now} --match=up {url}",
        "labels --start={start} --end={now} {url} job",
    ],
)
def test_promtool_prints_the_same(world, embedded, real, arguments):
    def promtool(url):
        words = arguments.format(url=url, start=world.now - 7200, now=world.now).split()
        return subprocess.run([program("promtool"), "query", *words], check=True, capture_output=True).stdout

    with serving(embedded) as url:
        assert promtool(url) == promtool(real) != b"\n"
