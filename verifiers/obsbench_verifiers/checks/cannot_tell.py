"""`cannot_tell`: the agent declines to answer, and names the gap."""

from typing import Annotated

from pydantic import Field, field_validator

from obsbench_language.spelling import Word
from obsbench_verifiers.checks.base import Case, Check, Finding
from obsbench_verifiers.form import CANNOT_TELL, GAPS


class CannotTell(Check):
    # Every reason that is a fair description of the gap.
    because: Annotated[list[Word], Field(min_length=1)]

    @field_validator("because")
    @classmethod
    def _known_gaps(cls, because: list[str]) -> list[str]:
        if unknown := set(because) - set(GAPS):
            raise ValueError(f"{', '.join(unknown)} is not one of {', '.join(GAPS)}")
        return because

    @property
    def guessable(self) -> bool:
        return True

    def expected(self, case: Case) -> str:
        return f"{CANNOT_TELL}: {' or '.join(self.because)}"

    def judge(self, case: Case) -> Finding:
        if not case.answer.abstains:
            return Finding(False, "no such statement", case.answer.problem or "the data supports no answer")
        named = case.answer.gap in self.because
        return Finding(named, case.quoted(CANNOT_TELL), "that is the gap" if named else "that is not the gap")
