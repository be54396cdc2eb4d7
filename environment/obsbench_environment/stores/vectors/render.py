"""Results in the JSON of Prometheus's query API, which Loki shares. Times are epoch milliseconds.

Prometheus spells samples below 1e-6 and from 1e21 with an exponent. Loki never does: `exponents=False`.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import orjson
from numpy.typing import NDArray

from obsbench_environment.stores.vectors.grid import Floats, Grid
from obsbench_environment.world.telemetry import Labels


def format_float(value: float, exponents: bool = False) -> str:
    """Go's `strconv.FormatFloat(value, 'f', -1, 64)`."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
    if exponents and value and not 1e-6 <= abs(value) < 1e21:
        return repr(float(value))
    return np.format_float_positional(value, trim="-")


def success_json(
    result_type: str,
    result: bytes,
    data: Mapping[str, object] | None = None,
    outer: Mapping[str, object] | None = None,
) -> bytes:
    """The whole body. `data` adds fields beside the result (stats), and `outer` beside `data` (warnings)."""
    fields = {"resultType": result_type, "result": orjson.Fragment(result), **(data or {})}
    return orjson.dumps({"status": "success", "data": fields, **(outer or {})})


def scalar_json(value: float, time_ms: int) -> bytes:
    return f'[{_format_time(time_ms)},"{format_float(value)}"]'.encode()


def vector_json(grid: Grid, time_ms: int, exponents: bool = True) -> bytes:
    """The first step, in the grid's order."""
    rows = np.flatnonzero(grid.present[:, 0])
    time = orjson.Fragment(_format_time(time_ms))
    samples = [
        {"metric": grid.labels[row], "value": (time, value)}
        for row, value in zip(rows.tolist(), _format_floats(grid.values[rows, 0], exponents), strict=True)
    ]
    return orjson.dumps(samples, default=dict, option=orjson.OPT_SORT_KEYS)


def matrix_json(grid: Grid, times_ms: NDArray[np.int64], exponents: bool = True) -> bytes:
    """Every step, with the series sorted by their labels."""
    steps = np.broadcast_to(np.arange(grid.steps), grid.present.shape)[grid.present]
    counts = grid.present.sum(axis=1)
    return series_json(grid.labels, counts, times_ms, steps, grid.values[grid.present], exponents)


def series_json(
    labels: Sequence[Labels],
    counts: NDArray[np.int64],
    times_ms: NDArray[np.int64],
    time_index: NDArray[np.intp],
    values: Floats,
    exponents: bool = True,
) -> bytes:
    """A matrix whose series i has the next `counts[i]` of `values`, at `times_ms[time_index]`."""
    openings = np.array([f'"],[{_format_time(time)},"' for time in times_ms.tolist()], object)
    pieces = [""] * (2 * len(values))
    pieces[0::2] = openings[time_index].tolist()
    pieces[1::2] = _format_floats(values, exponents)
    bounds = [0, *(2 * np.cumsum(counts)).tolist()]
    series = [
        {
            "metric": labels[row],
            "values": orjson.Fragment(f'[{"".join(pieces[bounds[row] : bounds[row + 1]])[3:]}"]]'),
        }
        for row in sorted(np.flatnonzero(counts).tolist(), key=lambda row: sorted(labels[row].items()))
    ]
    return orjson.dumps(series, default=dict, option=orjson.OPT_SORT_KEYS)


def _format_time(time_ms: int) -> str:
    seconds, fraction = divmod(abs(time_ms), 1000)
    sign = "-" if time_ms < 0 else ""
    return f"{sign}{seconds}.{fraction:03d}" if fraction else f"{sign}{seconds}"


def _format_floats(values: Floats, exponents: bool) -> list[str]:
    """orjson finds the same shortest digits as Go, far faster than `repr`. Only the extremes differ."""
    if not len(values):
        return []
    text = orjson.dumps(np.ascontiguousarray(values, float), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    spelled = f"{text[1:-1]},".replace(".0,", ",").replace("null", "NaN").split(",")[:-1]
    sizes = np.abs(values)
    extreme = np.flatnonzero((sizes >= 1e15) | ((sizes < 1e-5) & (sizes > 0)))
    if len(extreme):
        distinct, which = np.unique(values[extreme], return_inverse=True)
        respelled = [format_float(value, exponents) for value in distinct.tolist()]
        for position, index in zip(extreme.tolist(), which.tolist(), strict=True):
            spelled[position] = respelled[index]
    return spelled
