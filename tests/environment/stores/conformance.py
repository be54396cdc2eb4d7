"""Replays the answers recorded from the real servers against one embedded store."""

import gzip
import importlib.util
import json
from datetime import datetime
from functools import cache

from obsbench_environment.server import serving
from tests.support import shared


def snapshot_path(name=""):
    return shared("conformance/snapshot") / name


def snapshot_time(field="now"):
    """The snapshot's `start` or `now`, in epoch seconds."""
    return int(
        datetime.fromisoformat(json.loads(snapshot_path("snapshot.json").read_text())[field]).timestamp()
    )


@cache
def replay_script():
    spec = importlib.util.spec_from_file_location("replay", shared("conformance/replay.py"))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def cases(datasource):
    with gzip.open(shared("conformance/cases.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [case for case in map(json.loads, lines) if case["datasource"] == datasource]


def mismatches(datasource, handler):
    """One line for each case of `prometheus`, `loki` or `tempo` that the handler answers differently."""
    replay, recorded = replay_script(), cases(datasource)
    assert recorded, f"no recorded cases for {datasource}"
    with serving(handler) as url:
        problems = [
            (case, replay.mismatch(case, *replay.fetch(url, case["path"], case["params"], case["headers"])))
            for case in recorded
        ]
    return [f"{case['path']} {case['params']}: {problem}" for case, problem in problems if problem]
