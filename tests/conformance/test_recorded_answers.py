"""Prometheus's cases, whose answers depend on its version, are run in tests/environment/stores/promql."""

import pytest

from obsbench_environment.stack.embedded import EmbeddedStores
from obsbench_environment.stack.real.servers import RealServers
from obsbench_environment.telemetry.snapshot.folder import read_snapshot
from tests.conformance.cases import SNAPSHOT, mismatches
from tests.support import program


@pytest.fixture(scope="module")
def snapshot():
    return read_snapshot(SNAPSHOT)


@pytest.mark.parametrize("store", ["loki", "tempo"])
def test_the_embedded_store_gives_the_recorded_answers(store, snapshot):
    assert mismatches(store, EmbeddedStores(snapshot).store(store)) == []


@pytest.mark.parametrize("store", ["loki", "tempo"])
def test_the_real_store_gives_them_as_we_load_and_configure_it(store, snapshot, tmp_path, monkeypatch):
    program(store)
    monkeypatch.setattr("obsbench_environment.stack.real.cache.cache_folder", lambda: tmp_path)
    servers = RealServers([store], snapshot)
    with servers.running({}):
        assert mismatches(store, servers.handler(store)) == []
