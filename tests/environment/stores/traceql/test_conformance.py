from obsbench_environment.stores.traceql import Tempo
from obsbench_environment.world.snapshot.traces import read_traces
from tests.environment.stores.conformance import mismatches, snapshot_path, snapshot_time


def test_gives_the_answers_recorded_from_tempo():
    tempo = Tempo(read_traces(snapshot_path("traces.jsonl.gz")), snapshot_time())
    assert mismatches("tempo", tempo) == []
