"""The task file."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from obsbench_verifiers.calls import Call
from obsbench_verifiers.form import CANNOT_TELL
from obsbench_verifiers.form import Field as AnswerField
from obsbench_verifiers.rubric import Definition

type Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]
type Word = Annotated[str, BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)]

DIFFICULTIES = ("easy", "medium", "hard")
GIVEN_NAMES = ("truth", "now", "seed", "draw", "mechanisms", "triggers")


class Step(Call):
    """One move of a solution. Every expression here is jq, and sees earlier values as `$name`."""

    # Named values to take from the reply, in order.
    keep: Mapping[Name, str] = {}
    when: str | None = None
    # A list: the call is made for each `$item`, and `keep` gets the list of replies.
    each: str | None = None
    # How often to try again after a server error.
    retry: Annotated[int, Field(ge=0, le=10)] = 0
    # Otherwise an error status stops the script. With it, the reply is null and `$status` says why.
    allow_error: bool = False


class Script(BaseModel):
    """A solution or a mistake. It sees `$now` and the variables that the prompt shows, and nothing else."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    # Another script of this task to start from. `given` and `answer` are merged over its own.
    like: str | None = None
    given: Mapping[Name, Any] = {}
    steps: Sequence[Step] | None = None
    # Steps after those that `like` brings.
    then: Sequence[Step] = ()
    answer: Mapping[str, Any] = {}
    # A template expression: the instances to which this script applies.
    when: str = "true"
    # For a mistake: the id of a check that must catch it.
    fails: str | None = None


class OutageSpec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    datasource: str
    mode: str = "errors"
    clears_after: PositiveInt | str | None = None


class Task(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1]
    # From the file's name and folder.
    id: Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$", max_length=60)]
    category: Annotated[str, Field(pattern=r"^[a-z0-9]+(-[a-z0-9]+)*$")]
    # What this task tests that no other does. No agent sees it.
    tests: str
    tags: Sequence[Word]
    # For a `negative` task: the one with the same prompt and form that needs a real answer.
    twin: str | None = None
    scenarios: Annotated[Sequence[Word], Field(min_length=1)]
    vars: Mapping[Name, Definition] = {}
    setup: Sequence[Call] = ()
    outages: Sequence[OutageSpec] = ()
    prompt: str
    answer: Mapping[Name, AnswerField] = {}
    facts: Mapping[Name, Definition] = {}
    # Expressions that must hold for a draw to be used.
    fit: Sequence[str] = ()
    checks: Annotated[
        Sequence[Annotated[Mapping[str, Mapping[str, Any]], Field(min_length=1, max_length=1)]],
        Field(min_length=1),
    ]
    may_change: Sequence[Mapping[str, Any]] = ()
    solutions: Annotated[Mapping[str, Script], Field(min_length=1)]
    mistakes: Annotated[Mapping[str, Script], Field(min_length=2)]

    @model_validator(mode="after")
    def _is_consistent(self) -> "Task":
        if sum(tag in DIFFICULTIES for tag in self.tags) != 1:
            raise ValueError(f"tags need exactly one of {', '.join(DIFFICULTIES)}")
        if CANNOT_TELL in self.answer:
            raise ValueError(f"every form has {CANNOT_TELL} already")
        names = [*GIVEN_NAMES, *self.vars, *self.facts]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"{', '.join(sorted(repeated))} is defined twice")
        if both := self.solutions.keys() & self.mistakes.keys():
            raise ValueError(f"{', '.join(sorted(both))} is both a solution and a mistake")
        for name in (*self.solutions, *self.mistakes):
            if unknown := self.script(name).answer.keys() - {*self.answer, CANNOT_TELL}:
                raise ValueError(f"{name} answers {', '.join(sorted(unknown))}, which the form lacks")
        return self

    def script(self, name: str, seen: Sequence[str] = ()) -> Script:
        """With `like` resolved."""
        own = self.solutions.get(name) or self.mistakes.get(name)
        if own is None or name in seen:
            raise ValueError(f"`like: {name}` names no other solution or mistake, or goes in a circle")
        base = self.script(own.like, [*seen, name]) if own.like else Script()
        return own.model_copy(
            update={
                "like": None,
                "given": {**base.given, **own.given},
                "steps": [*((base.steps or ()) if own.steps is None else own.steps), *own.then],
                "then": (),
                "answer": {**base.answer, **own.answer},
            }
        )
