from obsbench_environment.stores.logql import Loki
from obsbench_environment.world.snapshot.logs import read_logs
from tests.environment.stores.conformance import mismatches, snapshot_path, snapshot_time


def test_answers_as_the_recorded_loki_did():
    loki = Loki(read_logs(snapshot_path("logs.jsonl.gz")), snapshot_time())
    assert mismatches("loki", loki) == []
