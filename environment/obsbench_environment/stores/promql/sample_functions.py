"""Functions that map each sample to a new value. They take the values, then any scalar arguments."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.vectors import Floats


def _round(values: Floats, nearest: Floats | float = 1.0) -> Any:
    # Through the inverse, as Prometheus does: it decides how 0.1 and the like round.
    inverse = 1 / nearest
    return np.floor(values * inverse + 0.5) / inverse


def _seconds(values: Floats) -> NDArray[np.int64]:
    return np.clip(np.nan_to_num(values), -(2**62), 2**62).astype(np.int64)


def _floor_to(unit: str, values: Floats) -> Any:
    return _seconds(values).astype("datetime64[s]").astype(f"datetime64[{unit}]")


def _day_within(unit: str, values: Floats) -> Any:
    return (_floor_to("D", values) - _floor_to(unit, values).astype("datetime64[D]")).astype(np.int64) + 1


def _days_in_month(values: Floats) -> Any:
    month = _floor_to("M", values)
    following = month + np.timedelta64(1, "M")
    return (following.astype("datetime64[D]") - month.astype("datetime64[D]")).astype(np.int64)


SAMPLE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "acos": np.arccos,
    "acosh": np.arccosh,
    "asin": np.arcsin,
    "asinh": np.arcsinh,
    "atan": np.arctan,
    "atanh": np.arctanh,
    "ceil": np.ceil,
    "clamp": lambda values, least, most: np.maximum(least, np.minimum(most, values)),
    "clamp_max": np.minimum,
    "clamp_min": np.maximum,
    "cos": np.cos,
    "cosh": np.cosh,
    "day_of_month": lambda values: _day_within("M", values),
    # 1 January 1970 was a Thursday.
    "day_of_week": lambda values: (_seconds(values) // 86400 + 4) % 7,
    "day_of_year": lambda values: _day_within("Y", values),
    "days_in_month": _days_in_month,
    "deg": lambda values: values * 180 / np.pi,
    "exp": np.exp,
    "floor": np.floor,
    "hour": lambda values: _seconds(values) // 3600 % 24,
    "ln": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "minute": lambda values: _seconds(values) // 60 % 60,
    "month": lambda values: _floor_to("M", values).astype(np.int64) % 12 + 1,
    "rad": lambda values: values * np.pi / 180,
    "round": _round,
    "sgn": np.sign,
    "sin": np.sin,
    "sinh": np.sinh,
    "sqrt": np.sqrt,
    "tan": np.tan,
    "tanh": np.tanh,
    "year": lambda values: _floor_to("Y", values).astype(np.int64) + 1970,
}
