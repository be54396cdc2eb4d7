"""What makes a row of the leaderboard, and the folder name that follows from it."""

import hashlib
import json
import re
from dataclasses import asdict, dataclass

from obsbench_leaderboard.submissions.layout import SUBMISSIONS

OWN_LOOP = "obsbench"
BASELINES = ("oracle", "nop")


@dataclass(frozen=True)
class Identity:
    """Stored folders are named for these fields, so a change to them needs a migration."""

    version: str
    agent: str
    # None for our own loop, whose prompt says more than a release number.
    agent_version: str | None
    model: str | None
    harness: str | None
    reasoning_effort: str | None
    temperature: float | None
    # A digest of the system prompt, if every trial has the same one.
    prompt: str | None
    stack: str
    # Empty for the whole suite.
    only_categories: tuple[str, ...]

    @property
    def name(self) -> str:
        """`<agent>__<model>`. The words are for people; the digest keeps variants apart."""
        digest = hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()[:10]
        words = (
            self.agent,
            self.harness,
            self.reasoning_effort,
            self.temperature is not None and f"t{self.temperature:g}",
            self.stack != "real" and self.stack,
            *self.only_categories,
        )
        return f"{_slug('-'.join(word for word in words if word))}-{digest}__{_slug(self.model or 'none')}"

    @property
    def path(self) -> str:
        return f"{SUBMISSIONS}/{self.version}/{self.name}"


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:60].strip(".-") or "x"
