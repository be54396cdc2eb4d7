"""`close`: a number or a time lies near the reference, or between several fair readings of it."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field, FiniteFloat, NonNegativeFloat

from obsbench_verifiers.checks.base import Case, Check, Finding
from obsbench_verifiers.errors import TaskError
from obsbench_verifiers.form import QUANTITIES

UNITS = {"duration": " s", "percent": "%", "bytes": " bytes", "rate": " a second"}
ROUNDING = 1e-12


class Close(Check):
    got: str
    want: FiniteFloat | Annotated[list[FiniteFloat], Field(min_length=1)]
    # A share of the reference, such as `10%`, or an amount in the field's unit (seconds for a time).
    within: NonNegativeFloat | Annotated[str, Field(pattern=r"^\d+(\.\d+)?%$")]
    # The least that a share may come to, for references near zero.
    at_least: NonNegativeFloat = 0

    @property
    def guessable(self) -> bool:
        """With `needs`, a task says that its value varies too much to be hit. Its proof tests that."""
        return self.needs is None

    def expected(self, case: Case) -> str:
        field = case.field(self.got)
        if field.many or field.type not in (*QUANTITIES, "time"):
            raise TaskError(f"`close` needs one number or time, and {self.got} is not one")
        if field.type == "time":
            return " to ".join(f"{datetime.fromtimestamp(end, UTC):%FT%TZ}" for end in self._bounds())
        return " to ".join(f"{end:.6g}" for end in self._bounds()) + UNITS.get(field.type, "")

    def judge(self, case: Case) -> Finding:
        given, (low, high) = case.given(self.got), self._bounds()
        if given is None:
            return Finding(False, case.quoted(self.got), "a value is needed")
        slack = ROUNDING * abs(given)
        if low - slack <= given <= high + slack:
            return Finding(True, case.quoted(self.got), "it is in that range")
        return Finding(
            False, case.quoted(self.got), f"it is {'below' if given < low else 'above'} that range"
        )

    def _bounds(self) -> tuple[float, float]:
        readings = self.want if isinstance(self.want, list) else [self.want]
        low, high = min(readings), max(readings)
        return low - self._margin(low), high + self._margin(high)

    def _margin(self, value: float) -> float:
        within = self.within
        return max(
            self.at_least, abs(value) * float(within[:-1]) / 100 if isinstance(within, str) else within
        )
