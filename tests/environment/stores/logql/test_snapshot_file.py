import gzip

import pytest

from obsbench_environment.telemetry.snapshot.logs import push_streams, read_logs, write_logs
from tests.environment.stores.logql.store import logs_of

GOOD = '{"stream": {"app": "a"}, "values": [["2", "second", {"id": "x"}], ["1", "first"]]}'


def saved(tmp_path, text):
    path = tmp_path / "logs.jsonl.gz"
    path.write_bytes(gzip.compress(text.encode()))
    return path


def test_logs_survive_a_round_trip_with_the_same_bytes(tmp_path):
    logs = logs_of([(2, {"app": "a"}, "李\n雷", {"id": "1"}), (1, {"app": "b"}, ""), (3, {"app": "a"}, "x")])
    write_logs(logs, tmp_path / "first")
    write_logs(read_logs(tmp_path / "first"), tmp_path / "second")
    assert list(push_streams(read_logs(tmp_path / "first"))) == list(push_streams(logs))
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_a_file_as_people_save_it(tmp_path):
    logs = read_logs(
        saved(tmp_path, f'\ufeff{GOOD}\r\n\r\n{{"stream": {{"app": "a"}}, "values": [["3", "third"]]}}')
    )
    values = [["1", "first"], ["2", "second", {"id": "x"}], ["3", "third"]]
    assert list(push_streams(logs)) == [{"stream": {"app": "a"}, "values": values}]


def test_an_empty_file_has_no_streams(tmp_path):
    assert list(push_streams(read_logs(saved(tmp_path, "")))) == []


@pytest.mark.parametrize(
    "bad",
    [
        "{",
        "[]",
        GOOD.replace('"1"', "1"),
        GOOD.replace('"1"', '"noon"'),
        GOOD.replace('"x"', "5"),
        GOOD.replace("app", "a-p"),
        GOOD.replace('"app": "a"', ""),
    ],
)
def test_a_bad_line_is_named(tmp_path, bad):
    with pytest.raises(ValueError, match="line 3: "):
        read_logs(saved(tmp_path, f"{GOOD}\n\n{bad}\n"))


def test_a_cut_off_file_is_refused(tmp_path):
    path = saved(tmp_path, GOOD)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="not a whole gzip file"):
        read_logs(path)
