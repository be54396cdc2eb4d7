"""Decides when a run starts no more attempts: its money is spent, or all of them end the same way."""

import re
import threading
from collections.abc import Mapping
from typing import Any

from obsbench.jobs.held import is_held
from obsbench.jobs.ledger import Ledger
from obsbench_harnesses.secrets import without_secrets
from obsbench_leaderboard.results import Outcome

# So many attempts in a row, over so many tasks: one broken task must not stop the others.
ATTEMPTS, TASKS = 6, 3
# Request ids, ports and times differ between two errors that have one cause.
VARYING = re.compile(r"\w*\d\w*")
COMPARED_CHARACTERS = 60


class Brake:
    def __init__(self, ledger: Ledger, max_cost: float | None, tasks: int) -> None:
        self._ledger, self._max_cost, self._tasks = ledger, max_cost, min(tasks, TASKS)
        self._spent = sum(entry["cost_usd"] or 0 for entry in ledger.entries)
        # A model that cannot use its tools earns its zeros, so that stops only a job's very first run.
        self._nothing_has_worked = not ledger.entries
        self._streak: list[str] = []
        self._kind: str | None = None
        self._trouble: str | None = None
        self._lock = threading.Lock()

    @property
    def reason(self) -> str | None:
        if self._max_cost and self._spent >= self._max_cost:
            return (
                f"the job's attempts have cost ${self._spent:.4g}, and --max-cost is {self._max_cost:g}. "
                "The same command with a higher cap runs the rest."
            )
        return self._trouble

    def enter(self, result: Mapping[str, Any]) -> None:
        """Takes an attempt's `result.json`, and enters it in the ledger too."""
        self._ledger.enter(result)
        outcome = Outcome.of(result)
        garbled = ((result.get("agent_result") or {}).get("metadata") or {}).get("garbled")
        with self._lock:
            self._spent += outcome.cost_usd or 0
            if self._max_cost and outcome.tokens and outcome.cost_usd is None:
                self._trouble = "--max-cost cannot be kept, as an attempt used tokens that have no price."
            if outcome.status == "unscored" and not is_held(outcome):
                self._note(outcome, str(outcome.cause), "Once that is fixed, the same command runs the rest.")
            elif outcome.status == "failed" and isinstance(garbled, str) and self._nothing_has_worked:
                advice = (
                    "They count as failed. If the model's server is at fault, fix it and give another "
                    "--job-dir; if not, the same command runs the rest."
                )
                self._note(outcome, garbled, advice)
            else:
                self._streak, self._nothing_has_worked = [], False

    def _note(self, outcome: Outcome, cause: str, advice: str) -> None:
        kind = VARYING.sub("", cause)[:COMPARED_CHARACTERS]
        if kind != self._kind:
            self._kind, self._streak = kind, []
        self._streak.append(outcome.task)
        if len(self._streak) >= ATTEMPTS and len(set(self._streak)) >= self._tasks:
            shown = "".join(one if one.isprintable() else " " for one in without_secrets(cause)[:600])
            self._trouble = f"{len(self._streak)} attempts in a row ended the same way: {shown}\n{advice}"
