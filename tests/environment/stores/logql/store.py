"""A Loki over a few lines, and short ways to ask it things."""

import numpy as np
import pyarrow as pa

from obsbench_environment.stores.logql import Loki
from obsbench_environment.telemetry.columns import Logs
from obsbench_environment.wire import Request

START = 1_700_000_000
NOW = START + 3600


def logs_of(entries):
    """Each entry is (seconds after START, stream labels, line), with optional metadata after."""
    entries = sorted(entries, key=lambda entry: entry[0])
    streams = list({tuple(entry[1].items()): entry[1] for entry in entries}.values())
    metadata = [entry[3] if len(entry) > 3 else {} for entry in entries]
    return Logs(
        streams,
        np.array([streams.index(entry[1]) for entry in entries], np.int32),
        np.array([START * 10**9 + round(entry[0] * 10**9) for entry in entries], np.int64),
        pa.array([entry[2] for entry in entries], pa.string()),
        {name: pa.array([own.get(name) for own in metadata], pa.string()) for name in set().union(*metadata)},
    )


def loki_of(entries):
    return Loki(logs_of(entries), NOW)


def loki_of_lines(lines, labels=None):
    return loki_of([(1 + place / 1000, labels or {"app": "a"}, line) for place, line in enumerate(lines)])


def get(loki, path, **params):
    return loki(Request.get(f"/loki/api/v1/{path}", params))


def result(loki, path, **params):
    response = get(loki, path, **params)
    assert response.status == 200, response.text
    return response.json()["data"]["result"]


def entries(loki, query, **params):
    """(line, labels) for each line, oldest first."""
    streams = result(loki, "query_range", query=query, **{"limit": 5000} | params)
    rows = [(int(time), line, stream["stream"]) for stream in streams for time, line in stream["values"]]
    return [row[1:] for row in sorted(rows, key=lambda row: row[0])]


def instant(loki, query, **params):
    """Each series' value, by its labels written as `a=1,b=2`."""
    return {
        ",".join(f"{name}={value}" for name, value in sorted(series["metric"].items())): float(
            series["value"][1]
        )
        for series in result(loki, "query", query=query, **params)
    }
