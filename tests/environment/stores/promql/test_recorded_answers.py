"""The answers were recorded from Prometheus 2.42, and the store follows version 3."""

import pytest

from obsbench_environment.stores.promql import Prometheus
from obsbench_environment.telemetry.snapshot.folder import read_snapshot
from tests.conformance.cases import SNAPSHOT, mismatches
from tests.environment.stores.promql.fixtures import extrapolate_as_version_2


@pytest.fixture(scope="module")
def prometheus():
    snapshot = read_snapshot(SNAPSHOT)
    return Prometheus(snapshot.metrics, snapshot.now)


def test_all_match_but_three_rates_of_a_counter_that_starts_inside_the_range(prometheus):
    different = mismatches("prometheus", prometheus)
    assert len(different) == 3, different
    assert all("rate(http_requests_total" in case for case in different)


def test_version_2_extrapolation_is_the_only_difference(prometheus, monkeypatch):
    extrapolate_as_version_2(monkeypatch)
    assert mismatches("prometheus", prometheus) == []
