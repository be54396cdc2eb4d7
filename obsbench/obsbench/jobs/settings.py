"""What a job runs. All of it is fixed when the job is made, and stored in its folder."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from obsbench_harnesses.loop import Limits
from obsbench_tasks.catalog import OFFICIAL_SEED, VERSION

LOOP_AGENT = "obsbench"

type Network = Literal["offline", "allowlist", "open"]


class JobError(Exception):
    """The run cannot start as asked."""


@dataclass(frozen=True)
class RunOptions:
    """What is not part of a job's identity."""

    at_once: int
    api_base: str | None
    env_options: Mapping[str, str]
    build_arguments: Mapping[str, str]
    registry: str | None


class TaskEntry(BaseModel):
    model_config = ConfigDict(frozen=True)

    category: str
    tags: Sequence[str]
    twin: str | None
    # Of the task's file, so that a job never mixes trials from before and after an edit.
    fingerprint: str


class JobSettings(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: Literal[1] = 1
    version: str = VERSION
    agent: str
    model: str | None = None
    harness: str | None = None
    reasoning_effort: str | None = None
    temperature: float | None = None
    limits: Limits = Limits()
    seed: int = OFFICIAL_SEED
    k: int = 3
    stack: str = "embedded"
    env: str = "local"
    network: Network = "offline"
    # The version of each real server and optional shell program.
    programs: Mapping[str, str] = {}
    tasks: Mapping[str, TaskEntry]
    # Why the scores are not official. Empty when they are.
    unofficial: Sequence[str]

    @property
    def name(self) -> str:
        """The same for the same settings, so that repeating a command resumes its job."""
        words = "-".join(filter(None, (self.model or self.agent, self.harness)))
        digest = hashlib.sha256(self.model_dump_json().encode()).hexdigest()
        return f"{re.sub(r'[^A-Za-z0-9.]+', '-', words)[-60:].strip('.-')}-{digest[:8]}"
