"""Trials that have no score, and that this job must not run again: the agent could have provoked that."""

from obsbench_leaderboard.results import Outcome

# The name of the exception in such a trial's result.
HELD = "NotRunAgain"


def is_held(outcome: Outcome) -> bool:
    return outcome.status == "unscored" and (outcome.cause or "").startswith(f"{HELD}: ")
