"""The series of a metrics query, in Tempo's JSON."""

from typing import Any

import numpy as np

from obsbench_environment.stores.parsing import MILLISECOND
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.series import Labels, Series, Steps
from obsbench_environment.stores.traceql.values import as_json
from obsbench_environment.telemetry.snapshot.traces import json_float

type Json = dict[str, Any]


def _label_pairs(labels: Labels) -> list[Json]:
    return [{"key": name, "value": as_json(value)} for name, value in labels]


def render_instant(series: list[Series]) -> list[Json]:
    """As in all of Tempo's JSON, a zero is left out."""
    return [
        {"labels": _label_pairs(own.labels)} | ({"value": json_float(value)} if value else {})
        for own in series
        for value in own.values.tolist()
    ]


def render_range(index: Index, series: list[Series], steps: Steps) -> list[Json]:
    times = [
        str(time // MILLISECOND) for time in range(steps.shown_start + steps.step, steps.end + 1, steps.step)
    ]
    zeros = [{"timestampMs": time} for time in times]
    rendered = []
    for own in series:
        values = own.values.tolist()
        if np.isinf(own.values).any():
            values = [value if value != value else json_float(value) for value in values]
        samples = [
            {"timestampMs": time, "value": value} if value else zero
            for time, zero, value in zip(times, zeros, values, strict=True)
            if value == value
        ]
        rendered.append({"labels": _label_pairs(own.labels), "samples": samples})
        if exemplars := [
            _exemplar(index, row, value) for row, step, value in own.exemplars if values[step] == values[step]
        ]:
            rendered[-1]["exemplars"] = exemplars
    return rendered


def _exemplar(index: Index, row: int, value: float) -> Json:
    high, low = index.traces.trace_ids[index.trace[row]].tolist()
    return {
        "labels": [{"key": "trace:id", "value": {"stringValue": f"{high << 64 | low:x}"}}],
        "value": json_float(value),
        "timestampMs": str(int(index.traces.start_ns[row]) // MILLISECOND),
    }
