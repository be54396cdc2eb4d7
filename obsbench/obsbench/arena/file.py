"""An arena file, and the runs that it asks for."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from obsbench.jobs.cases import Case, TaskCase, incident_cases
from obsbench.jobs.own_parts import describe_server, read_prompt, server_command
from obsbench.jobs.request import RunRequest
from obsbench.jobs.settings import JobError
from obsbench_harnesses.harnesses import HARNESSES
from obsbench_language.yaml_files import FileError, Word, read_as
from obsbench_tasks import catalog
from obsbench_verifiers.judges.shortening import MAX_CHARACTERS

# Pairwise judging grows with the square of this.
MAX_CONTENDERS = 20


class Sampling(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    api_base: str | None = None
    reasoning_effort: Word | None = None
    temperature: float | None = Field(None, ge=0)


class Judge(Sampling):
    model: str
    max_characters: int = Field(MAX_CHARACTERS, ge=8_000, le=10**7)


class Contender(Sampling):
    name: str
    model: str | None = None
    harness: Word | None = None
    agent: str | None = None
    prompt: str | None = None
    mcp_command: str | None = None
    env: Word = "local"

    @field_validator("name")
    @classmethod
    def _fits_a_folder(cls, name: str) -> str:
        name = unicodedata.normalize("NFC", name.strip())
        if not re.fullmatch(r"\w[\w .+-]{0,49}", name):
            raise ValueError("it names a folder: use up to 50 letters, digits, spaces and `_.+-`")
        return name

    @field_validator("agent")
    @classmethod
    def _any_case(cls, agent: str | None) -> str | None:
        """Only `module:Class` has a letter case of its own."""
        return agent if agent is None or ":" in agent else agent.lower()


class Arena(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    tasks: Sequence[Word] = ()
    categories: Sequence[Word] = ()
    tags: Sequence[Word] = ()
    tasks_from: str | None = None
    incidents: Sequence[str] = ()
    seed: int | None = None
    k: int = 3
    stack: Word | None = None
    max_steps: int | None = None
    max_seconds: float | None = None
    judge: Judge | None = None
    contenders: Sequence[Contender] = Field(min_length=2, max_length=MAX_CONTENDERS)

    @model_validator(mode="after")
    def _is_a_contest(self) -> Self:
        names = [one.name.casefold() for one in self.contenders]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two contenders are named {twice[0]!r}")
        if not (self.has_tasks or self.incidents):
            raise ValueError("give `tasks`, `categories`, `tags`, `tasks_from` or `incidents`")
        return self

    @property
    def has_tasks(self) -> bool:
        return bool(self.tasks or self.categories or self.tags or self.tasks_from)


def read_arena(path: Path, out: Path, at_once: int) -> tuple[Arena, dict[str, dict[str, RunRequest]]]:
    """With each contender's runs, by part. A mistake in the last contender shows before the first has run."""
    arena, runs = read_as(path, Arena), {}
    for contender in arena.contenders:
        try:
            if contender.harness and contender.harness not in HARNESSES:
                raise JobError(f"unknown harness {contender.harness!r}. There are: {', '.join(HARNESSES)}.")
            runs[contender.name] = {
                part: replace(run, at_once=at_once, job_dir=out / "jobs" / _job_name(contender, part, run))
                for part, run in _runs(arena, contender, path.parent)
            }
        except (JobError, OSError) as error:
            raise FileError(f"{path}: contender {contender.name}: {error}") from None
    return arena, runs


def _runs(arena: Arena, contender: Contender, folder: Path) -> Iterator[tuple[str, RunRequest]]:
    def beside(name: str) -> Path:
        return folder / Path(name).expanduser()

    run = RunRequest(
        **contender.model_dump(exclude={"name", "prompt"}),
        **arena.model_dump(include={"k", "max_steps", "max_seconds"}),
        system_prompt=beside(contender.prompt) if contender.prompt else None,
    )
    if arena.has_tasks:
        pack = beside(arena.tasks_from) if arena.tasks_from else None
        chosen = replace(run, task=arena.tasks, category=arena.categories, tag=arena.tags, tasks_from=pack)
        yield "tasks", replace(chosen, seed=arena.seed, stack=arena.stack)
    if arena.incidents:
        yield "incidents", replace(run, incidents=list(map(beside, arena.incidents)))


def _job_name(contender: Contender, part: str, run: RunRequest) -> str:
    """An edit to a contender, its prompt, its server or a task starts a new job, and all others resume."""
    identity = {
        **contender.model_dump(exclude={"api_base"}, exclude_defaults=True),
        "prompt": run.system_prompt and read_prompt(run.system_prompt),
        "mcp_command": run.mcp_command and describe_server(server_command(run.mcp_command)).model_dump(),
        "limits": [run.seed, run.k, run.stack, run.max_steps, run.max_seconds],
        "cases": {case.name: case.entry().fingerprint for case in _cases(run)},
    }
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return f"{contender.name.replace(' ', '-')}-{part}-{digest[:8]}"


def _cases(run: RunRequest) -> Iterable[Case]:
    if run.incidents:
        return incident_cases(run.incidents)
    tasks = catalog.select(run.task, run.category, run.tag, run.tasks_from or catalog.BUILT_IN)
    return (TaskCase(task.id, task, 0) for task in tasks)
