"""The time that a world covers."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from ..chance import Dice, Floats

MINUTE = 60
HOUR = 3600
DAY = 86400
FOREVER = 2**40

_FIRST_NOW = int(datetime(2023, 1, 3, tzinfo=UTC).timestamp())
_LAST_NOW = int(datetime(2024, 6, 30, tzinfo=UTC).timestamp())


@dataclass(frozen=True, slots=True)
class Period:
    """`start` is an epoch time, and every other time of a timeline counts seconds from it."""

    start: int
    length: int
    # The seconds between scrapes.
    tick: int
    # The end of the system's first period, as an epoch time.
    origin: int

    @classmethod
    def of_seed(cls, seed: int, length: int, tick: int) -> "Period":
        now = Dice("clock", seed).integer(_FIRST_NOW // MINUTE, _LAST_NOW // MINUTE) * MINUTE
        return cls(now - length, length, tick, now)

    @property
    def now(self) -> int:
        return self.start + self.length

    @property
    def ticks(self) -> int:
        return self.length // self.tick

    @property
    def step(self) -> int:
        """The seconds for which the load is taken to be steady."""
        return max(self.tick, MINUTE)

    @property
    def steps(self) -> int:
        return self.length // self.step

    def tick_times(self) -> Floats:
        return np.arange(self.ticks) * float(self.tick)

    def step_times(self) -> Floats:
        """The start of each step, so that nothing shows before its cause."""
        return np.arange(self.steps) * float(self.step)

    def epoch(self, time: int | None) -> int | None:
        return None if time is None else self.start + time
