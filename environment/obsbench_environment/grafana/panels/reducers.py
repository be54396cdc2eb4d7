"""The calculations that turn a field into one value, on a stat and in transformations."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from obsbench_environment.grafana.panels.data import is_number, text_of
from obsbench_environment.grafana.query.frames import Floats
from obsbench_environment.wire import HttpError


def _present(values: Sequence[Any]) -> list[Any]:
    return [value for value in values if value is not None and value == value]


# Each has the title of the column that it makes. These see only numbers, and at least one.
_OF_NUMBERS: dict[str, tuple[str, Callable[[Floats], Any]]] = {
    "min": ("Min", np.min),
    "max": ("Max", np.max),
    "mean": ("Mean", np.mean),
    "median": ("Median", np.median),
    "sum": ("Total", np.sum),
    "range": ("Range", np.ptp),
    "diff": ("Difference", lambda values: values[-1] - values[0]),
    "diffperc": ("Difference percent", lambda values: (values[-1] - values[0]) / values[0] * 100),
    # A fall is a counter's reset.
    "delta": ("Delta", lambda values: np.where(np.diff(values) < 0, values[1:], np.diff(values)).sum()),
    "step": ("Step", lambda values: np.diff(values).min() if len(values) > 1 else np.nan),
    "changeCount": ("Change count", lambda values: np.count_nonzero(np.diff(values))),
    "variance": ("Variance", np.var),
    "stdDev": ("StdDev", np.std),
    "logmin": ("Min (above zero)", lambda values: values[values > 0].min(initial=np.inf)),
}
_OF_ANYTHING: dict[str, tuple[str, Callable[[Sequence[Any]], Any]]] = {
    "lastNotNull": ("Last *", lambda values: next(reversed(_present(values)), None)),
    "firstNotNull": ("First *", lambda values: next(iter(_present(values)), None)),
    "last": ("Last", lambda values: values[-1] if values else None),
    "first": ("First", lambda values: values[0] if values else None),
    "count": ("Count", len),
    "countAll": ("Count all", len),
    "distinctCount": ("Distinct count", lambda values: len(set(map(text_of, values)))),
    "allIsZero": ("All zeros", lambda values: all(value == 0 for value in values)),
    "allIsNull": ("All nulls", lambda values: not _present(values)),
    "allValues": ("All values", list),
    "uniqueValues": (
        "All unique values",
        lambda values: list({text_of(one): one for one in values}.values()),
    ),
}
_ALIASES = {"avg": "mean", "total": "sum", "current": "last"}
_PERCENTILE = re.compile(r"p([1-9][0-9]?)")


def title_of(calc: str) -> str:
    calc = _ALIASES.get(calc, calc)
    if rank := _PERCENTILE.fullmatch(calc):
        ending = (
            "th" if rank[1] in ("11", "12", "13") else {"1": "st", "2": "nd", "3": "rd"}.get(calc[-1], "th")
        )
        return f"{rank[1]}{ending} %"
    if not (known := _OF_NUMBERS.get(calc) or _OF_ANYTHING.get(calc)):
        raise HttpError(400, f'unknown calculation "{calc}"')
    return known[0]


def reduced(calc: str, values: Sequence[Any]) -> Any:
    """None where there is nothing to calculate from."""
    title_of(calc := _ALIASES.get(calc, calc))
    if calc in _OF_ANYTHING:
        return _OF_ANYTHING[calc][1](values)
    numbers = np.array(list(filter(is_number, values)), np.float64)
    if not len(numbers):
        return 0.0 if calc == "sum" and len(values) else None
    if calc not in _OF_NUMBERS:
        return float(np.sort(numbers)[int((len(numbers) - 1) * int(calc[1:]) / 100 + 0.5)])
    with np.errstate(all="ignore"):
        return float(_OF_NUMBERS[calc][1](numbers))
