"""An `offset` with which a query waits for late data, and the query without it."""

import re

from obsbench_verifiers.checks.alerts.condition import MINUTE
from obsbench_verifiers.checks.alerts.rules import RuleSet
from obsbench_verifiers.checks.alerts.terms import STRING
from obsbench_verifiers.queries import seconds_in

_OFFSET = re.compile(rf"{STRING}|#[^\n]*+|(?<![\w:])offset\s++(?P<by>[0-9][\w.]*+)", re.IGNORECASE)


def lag_of(rules: RuleSet) -> float:
    """The least offset, in seconds. It is 0 where that is over a minute, and so asks about another time."""
    found = (one["by"] for text in rules.texts() for one in _OFFSET.finditer(text))
    least = min(map(seconds_in, filter(None, found)), default=0)
    return least if least <= MINUTE else 0


def brought_forward(text: str, lag: float) -> str:
    """Every offset is shortened alike, so that two of them stay as far apart."""

    def shortened(found: re.Match[str]) -> str:
        if not (lag and found["by"]):
            return found[0]
        rest = seconds_in(found["by"]) - lag
        return f"offset {1000 * rest:.0f}ms" if rest else ""

    return _OFFSET.sub(shortened, text)
