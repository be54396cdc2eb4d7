"""The condition that a request states, and the minutes in which it wants an alert or allows one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, model_validator

from obsbench_environment.wire import Handler
from obsbench_verifiers.checks.dashboards.reference import run_reference
from obsbench_verifiers.checks.dashboards.views import Seconds, Texts

MINUTE = 60
# Evaluations may fall anywhere in a minute, and a rule may count its first one towards the wait.
EARLY_MINUTES = 1
ROUNDING = 1e-6

# The values of the labels that tell one alert from another.
type Subject = tuple[str, ...]
type Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Course:
    """One subject, minute by minute. `readings` has a row for each fair reading, NaN where it has none."""

    readings: NDArray[np.float64]
    must_fire: Flags
    may_fire: Flags


def _windows(flags: Flags, minutes: int) -> Flags:
    """For each minute, itself and so many before it."""
    return sliding_window_view(np.concatenate([np.zeros(max(minutes, 0), bool), flags]), max(minutes, 0) + 1)


def is_count(readings: NDArray[np.float64]) -> bool:
    finite = readings[np.isfinite(readings)]
    return np.array_equal(finite, finite.round())


class Condition(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    datasource: Literal["prometheus", "loki"] = "prometheus"
    # Each fair reading. Its labels are those that an alert must carry.
    query: Texts = Field(min_length=1)
    above: float | None = None
    below: float | None = None
    # Within this share of the threshold, a rule may fire or not.
    margin: NonNegativeFloat = 0.03
    wait: Seconds = Field(0, alias="for")
    # How much later than that a rule may fire, and how long after recovery it may go on.
    delay: Seconds = 120
    grace: Seconds = 300
    # The request defines the quantity in full, window included, so a rule may not measure a similar one.
    exact: bool = False

    @model_validator(mode="after")
    def _has_one_threshold(self) -> "Condition":
        if (self.above is None) == (self.below is None):
            raise ValueError("it needs either `above` or `below`")
        return self

    @property
    def threshold(self) -> float:
        return (self.below or 0) if self.above is None else self.above

    def excess(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """How far past the threshold, on the side that alerts."""
        return self.threshold - values if self.above is None else values - self.threshold

    @property
    def band(self) -> float:
        return abs(self.threshold) * self.margin

    def levels(self, readings: NDArray[np.float64]) -> tuple[float, float]:
        """The nearest values at which no alert may come, and at which one must. A count stays whole."""
        sign = -1 if self.above is None else 1
        limit, short, past = sign * self.threshold, 1.1 * self.band, 1.1 * self.band
        if is_count(readings):
            limit, short = math.floor(limit), math.floor(self.band) + ROUNDING
            past = math.floor(self.band) + 1
        return sign * (limit - short), sign * (limit + past)

    def courses(self, grafana: Handler, minutes: range) -> Mapping[Subject, Course]:
        found: dict[Subject, NDArray[np.float64]] = {}
        for row, query in enumerate(self.query):
            result = run_reference(grafana, self.datasource, query, (minutes[0], minutes[-1]), MINUTE * 1000)
            for series in result.series:
                blank = np.full((len(self.query), len(minutes)), math.nan)
                readings = found.setdefault(tuple(series.labels.values()), blank)
                readings[row, (series.times_ms // 1000 - minutes[0]) // MINUTE] = series.values
        return {subject: self._course(readings) for subject, readings in found.items()}

    def _course(self, readings: NDArray[np.float64]) -> Course:
        surely = np.all(self.excess(readings) > self.band, axis=0)
        maybe = np.any(self.excess(readings) > -self.band, axis=0)
        # With the threshold in its query, a rule sees a dip as a missing series, and Grafana keeps
        # a pending alert through one evaluation of that.
        maybe[1:-1] |= maybe[:-2] & maybe[2:]
        waited = np.all(_windows(maybe, self.wait // MINUTE - EARLY_MINUTES), axis=1)
        may_fire = np.any(_windows(waited, self.grace // MINUTE), axis=1)
        # A rule that is kept firing through a dip need not wait again when the condition returns.
        for minute in range(1, len(maybe)):
            if may_fire[minute - 1] and maybe[minute]:
                may_fire[minute : minute + self.grace // MINUTE + 1] = True
        must_fire = np.all(_windows(surely, (self.wait + self.delay) // MINUTE), axis=1)
        return Course(readings, must_fire, may_fire)


def subject_of(labels: Mapping[str, str], subjects: Sequence[Subject]) -> Subject | None:
    """Labels may have any names, but must single out one subject."""
    values = set(labels.values())
    named = [subject for subject in subjects if values.issuperset(subject)]
    return named[0] if len(named) == 1 else None
