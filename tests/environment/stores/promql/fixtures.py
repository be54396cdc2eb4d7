"""Small data sets, and ways to ask about them."""

import numpy as np

from obsbench_environment.stores.promql import range_functions
from obsbench_environment.telemetry.columns import Metrics
from obsbench_environment.wire import Request


def metrics_of(series, metadata=None):
    """`series` is a list of (labels, {time in ms: value})."""
    samples = [sorted(points.items()) for _, points in series]
    return Metrics(
        [labels for labels, _ in series],
        np.cumsum([0, *map(len, samples)]),
        np.array([time for points in samples for time, _ in points], np.int64),
        np.array([value for points in samples for _, value in points], float),
        metadata or {},
    )


def ask(prometheus, path, **params):
    return prometheus(Request.get(f"/api/v1/{path}", params))


def points(data):
    """A result as {labels: {time in ms: value}}, in the order of the reply."""
    result = [{"metric": {}, "value": data["result"]}] if data["resultType"] == "scalar" else data["result"]
    found = {
        frozenset(series["metric"].items()): {
            round(time * 1000): float(value) for time, value in series.get("values") or [series["value"]]
        }
        for series in result
    }
    assert len(found) == len(result), "two series have the same labels"
    return found


def extrapolate_as_version_2(monkeypatch):
    """Where a counter starts near zero inside a range, 2.42 extrapolates further back than 3 does."""
    monkeypatch.setattr(
        range_functions,
        "_reach_back",
        lambda gap, interval, clock, to_zero: range_functions._reach(
            np.fmin(gap[clock], to_zero), interval[clock]
        ),
    )
