"""Partial credit: which of the checks that passed earn their weight."""

from collections.abc import Collection, Iterable, Mapping

from obsbench_verifiers.checks.base import Check
from obsbench_verifiers.checks.looked import Looked

# Under 1, which suite v1 keeps, a claim that could have been guessed earns like any other.
SCORING = 2


def earning(checks: Mapping[str, Check], passed: set[str], scoring: int = SCORING) -> set[str]:
    return {name for name in passed if passed.issuperset(_needs(checks[name], checks, scoring))}


def share_of(checks: Mapping[str, Check], earned: Collection[str]) -> float:
    weight = sum(check.weight for name, check in checks.items() if name in earned)
    return round(weight / sum(check.weight for check in checks.values()), 6)


def _needs(check: Check, checks: Mapping[str, Check], scoring: int) -> Iterable[str]:
    """A claim rests on having looked, and all other support rests on the claims."""
    looks = [name for name, one in checks.items() if isinstance(one, Looked)]
    claims = [name for name, one in checks.items() if one.role == "claim"]
    needs = (looks if check.role == "claim" else claims) if check.needs is None else check.needs
    if scoring < SCORING:
        return needs
    if not check.guessable:
        return [*needs, *looks]
    # A guess is a free bet unless it has to come with the whole answer. Where all of that could be
    # guessed, it has to come with the evidence too.
    return checks if all(checks[name].guessable for name in claims) else [*needs, *looks, *claims]
