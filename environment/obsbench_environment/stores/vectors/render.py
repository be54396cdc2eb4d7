"""Results in the JSON of Prometheus's query API, which Loki shares. Times are epoch milliseconds.

Prometheus spells samples below 1e-6 and from 1e21 with an exponent. Loki never does: `exponents=False`.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import orjson
from numpy.typing import NDArray

from obsbench_environment.stores.vectors.grid import Floats, Grid
from obsbench_environment.telemetry.columns import Labels

# Each sample is briefly a Python string, so a large result is rendered in parts.
SAMPLES_AT_ONCE = 2**14


def format_float(value: float, exponents: bool = False) -> str:
    """Go's `strconv.FormatFloat(value, 'f', -1, 64)`."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
    if exponents and value and not 1e-6 <= abs(value) < 1e21:
        return repr(float(value))
    return np.format_float_positional(value, trim="-")


def success_json(result_type: str, result: bytes, notes: Mapping[str, object] | None = None) -> bytes:
    """The whole body. `notes` are its warnings and hints."""
    data = {"resultType": result_type, "result": orjson.Fragment(result)}
    return orjson.dumps({"status": "success", "data": data, **(notes or {})})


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
    times = map(_format_time, times_ms.tolist()) if (times_ms % 1000).any() else (times_ms // 1000).tolist()
    openings = np.array([f'"],[{time},"' for time in times], object)
    bounds = [0, *np.cumsum(counts).tolist()]
    rendered: dict[int, orjson.Fragment] = {}
    pieces: list[str] = []
    first = last = 0
    for row in np.flatnonzero(counts).tolist():
        start, stop = bounds[row], bounds[row + 1]
        if stop > last:
            first, last = start, min(max(stop, start + SAMPLES_AT_ONCE), len(values))
            pieces = [""] * (2 * (last - first))
            pieces[0::2] = openings[time_index[first:last]].tolist()
            pieces[1::2] = _format_floats(values[first:last], exponents)
        pairs = "".join(pieces[2 * (start - first) : 2 * (stop - first)])
        rendered[row] = orjson.Fragment(f'[{pairs[3:]}"]]')
    order = sorted(rendered, key=lambda row: sorted(labels[row].items()))
    series = [{"metric": labels[row], "values": rendered[row]} for row in order]
    return orjson.dumps(series, default=dict, option=orjson.OPT_SORT_KEYS)


def _format_time(time_ms: int) -> str:
    seconds, fraction = divmod(abs(time_ms), 1000)
    sign = "-" if time_ms < 0 else ""
    return f"{sign}{seconds}.{fraction:03d}" if fraction else f"{sign}{seconds}"


def _format_floats(values: Floats, exponents: bool) -> list[str]:
    """orjson finds the same shortest digits as Go, far faster than `repr`. Only the extremes differ."""
    if not len(values):
        return []
    sizes = np.abs(values)
    if sizes.max() < 1e15 and (whole := values.astype(np.int64)).astype(float).tobytes() == values.tobytes():
        return orjson.dumps(whole, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode().split(",")
    text = orjson.dumps(np.ascontiguousarray(values, float), option=orjson.OPT_SERIALIZE_NUMPY)
    if b"n" in text:
        text = text.replace(b"null", b"NaN")
    spelled = text[1:-1].replace(b".0,", b",").removesuffix(b".0").decode().split(",")
    extreme = np.flatnonzero((sizes >= 1e15) | ((sizes < 1e-5) & (sizes > 0)))
    if len(extreme):
        distinct, which = np.unique(values[extreme], return_inverse=True)
        respelled = [format_float(value, exponents) for value in distinct.tolist()]
        for position, index in zip(extreme.tolist(), which.tolist(), strict=True):
            spelled[position] = respelled[index]
    return spelled
