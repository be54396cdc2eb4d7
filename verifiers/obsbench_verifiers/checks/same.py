"""`same`: a field equals the reference value."""

from collections.abc import Sequence
from typing import Any

from obsbench_verifiers.checks.base import Case, Check, Finding, quote
from obsbench_verifiers.errors import TaskError


class Same(Check):
    got: str
    want: Any
    # Other answers that are just as right.
    also: Sequence[Any] = ()
    # What the world knows. If the reference query disagrees, the task is wrong and nobody is scored.
    truth: Any = None
    # For a list: whether its order counts, and items that may be there or not.
    ordered: bool = False
    optional: Sequence[Any] = ()

    @property
    def guessable(self) -> bool:
        return True

    def expected(self, case: Case) -> str:
        if "truth" in self.model_fields_set and self._reference(case, self.truth) not in self._accepted(case):
            raise TaskError(f"{self.got}: the reference is {quote(self.want)}, the truth {quote(self.truth)}")
        return " or ".join(dict.fromkeys(map(quote, [self.want, *self.also])))

    def judge(self, case: Case) -> Finding:
        same = self._comparable(case, case.given(self.got)) in self._accepted(case)
        return Finding(same, case.quoted(self.got), "they are the same" if same else "they differ")

    def _accepted(self, case: Case) -> list[Any]:
        return [self._reference(case, value) for value in (self.want, *self.also)]

    def _reference(self, case: Case, value: Any) -> Any:
        try:
            return self._comparable(case, case.field(self.got).read(value))
        except ValueError as error:
            raise TaskError(f"{self.got}: the reference {quote(value)} is unusable, as {error}") from None

    def _comparable(self, case: Case, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        optional = case.field(self.got).read(list(self.optional))
        items = [item for item in value if item not in optional]
        return items if self.ordered else set(items)
