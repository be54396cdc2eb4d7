"""The steps and series of a metric."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.traceql.limits import MAX_SAMPLES, BadQuery
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import (
    Rows,
)

type Labels = list[tuple[str, n.Static]]
type Numbers = NDArray[np.float64]

# Any other type is text by then, which comes between floats and booleans.
_TIE_ORDER = {"nil": 0, "int": 1, "float": 2, "bool": 4}


@dataclass(frozen=True, slots=True)
class Steps:
    """Step i holds the spans that start after `start + i * step`, up to and including its own end."""

    start: int
    step: int
    count: int
    # Steps at the front that are measured and left out. A series with spans only there is all zeros.
    unshown: int = 0

    @classmethod
    def aligned(cls, start: int, end: int, step: int) -> "Steps":
        """Out to multiples of the step, and with a step that ends at the start. Tempo does so twice."""
        first, last = start // step - 2, -(-end // step)
        return cls(first * step, step, last - first, 1)

    @property
    def shown_start(self) -> int:
        return self.start + self.unshown * self.step

    @property
    def end(self) -> int:
        return self.start + self.count * self.step


@dataclass(slots=True)
class Series:
    """NaN is a step without a sample. An exemplar is a span's row, its step and its value."""

    labels: Labels
    values: Numbers
    exemplars: list[tuple[int, int, float]] = field(default_factory=list)


def check_size(series: int, steps: Steps) -> None:
    if series * steps.count > MAX_SAMPLES or series * 10 > MAX_SAMPLES:
        raise BadQuery(
            f"the result is too large, with {series} series of {steps.count} steps: "
            "group by fewer values, or use a longer step"
        )


def count_spans(groups: Rows, count: int, at: Rows, steps: Steps, weights: Numbers | None = None) -> Numbers:
    check_size(count, steps)
    totals = np.bincount(groups * steps.count + at, weights, count * steps.count)
    return totals.reshape(count, steps.count).astype(np.float64)


def ranked(series: list[Series], function: str, count: int) -> list[Series]:
    """Each step keeps its own `count` series."""
    series = sorted(series, key=_tie_key, reverse=function == "bottomk")
    table = np.array([own.values for own in series])
    order = np.argsort(-table if function == "topk" else table, axis=0, kind="stable")
    np.put_along_axis(table, order[count:], np.nan, axis=0)
    ranked = (Series(own.labels, values, own.exemplars) for own, values in zip(series, table, strict=True))
    return [own for own in ranked if not np.isnan(own.values).all()]


def _tie_key(series: Series) -> list[tuple[str, str, int, float]]:
    """Of equal values, `topk` prefers the earlier text and the greater number, taken as unsigned."""
    return [
        ("", name, -_TIE_ORDER[value.type], -(value.value % 2**64 if value.type == "int" else value.value))
        if value.type in _TIE_ORDER
        else (value.text, name, -_TIE_ORDER["float"] - 1, 0)
        for name, value in series.labels
    ]
