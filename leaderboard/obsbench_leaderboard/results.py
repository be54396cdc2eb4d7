"""What one of Harbor's `result.json` files says of its trial."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

SETTINGS_FILE = "obsbench.json"


@dataclass(frozen=True, slots=True)
class Outcome:
    task: str
    status: Literal["passed", "failed", "unscored"]
    score: float | None
    cause: str | None
    tokens: int | None
    cost_usd: float | None

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> "Outcome":
        """Raises LookupError, TypeError or ValueError for anything but a trial's result."""
        task = result["task_name"].rpartition("/")[2]
        usage, error = result.get("agent_result") or {}, result.get("exception_info")
        counts = [usage.get("n_input_tokens"), usage.get("n_output_tokens")]
        tokens = None if counts == [None, None] else sum(count or 0 for count in counts)
        cause = error and f"{error['exception_type']}: {error['exception_message']}".removeprefix(
            "Unscored: "
        )
        if not result["reward_valid"]:
            return cls(task, "unscored", None, cause or "no reward", tokens, usage.get("cost_usd"))
        rewards = result["verifier_result"]["rewards"]
        status: Literal["passed", "failed"] = "passed" if rewards["reward"] == 1 else "failed"
        return cls(
            task, status, float(rewards.get("score", rewards["reward"])), cause, tokens, usage.get("cost_usd")
        )
