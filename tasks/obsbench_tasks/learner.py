"""A policy that has studied other seeds' prompts, forms and answers, and reads no telemetry.

Each instance is answered with what worked best on all the others. The learner is told which name has which
role and is credited with every look, since neither takes any work.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obsbench_tasks.instance import Instance
from obsbench_verifiers.answer import Answer
from obsbench_verifiers.checks.base import Case, Check, finding_of
from obsbench_verifiers.checks.close import Close
from obsbench_verifiers.checks.same import Same
from obsbench_verifiers.evidence import Evidence
from obsbench_verifiers.form import Form
from obsbench_verifiers.grading import applicable_checks, with_facts
from obsbench_verifiers.scoring import earning, share_of
from obsbench_verifiers.verdict import Verdict

# How many seeds' answers each kind of guess is made from.
MOST_SOURCES = 40
MOST_VALUES_OF_A_CONTEXT = 8
_NO_EVIDENCE = Evidence(before={}, after={}, audit=(), replies={})


@dataclass(frozen=True)
class Example:
    """An instance without its world. `idle` says which checks pass when nothing is done."""

    shown: Mapping[str, Any]
    # What is alike across seeds under other names: each component's place, each tenant's and zone's rank.
    roles: Mapping[str, str]
    form: Form
    answer: Mapping[str, Any]
    checks: Mapping[str, Check]
    idle: Mapping[str, bool]

    @classmethod
    def of(cls, instance: Instance, solved: Evidence, idle: Verdict) -> "Example":
        rubric, truth = instance.rubric, instance.rubric.names["truth"]
        ranked = {
            name: f"{key} {rank}" for key in ("tenants", "zones") for rank, name in enumerate(truth[key])
        }
        checks = applicable_checks(rubric, with_facts(rubric, solved.replay(None)))
        return cls(
            instance.shown,
            places_in(truth["topology"]) | ranked,
            rubric.form,
            json.loads(solved.claim.answer_file or "{}"),
            {name: one.check for name, one in checks.items()},
            {one.id: one.passed or one.kind == "looked" for one in idle.checks},
        )

    def accepts(self, field: str, value: Any) -> bool:
        case = Case(self.form, {}, Answer({field: value}), {}, {}, (), _NO_EVIDENCE.replay)
        return all(
            finding_of(check, case).passed
            for check in self.checks.values()
            if isinstance(check, Same | Close) and check.got == field
        )

    def score(self, right: Mapping[str, bool]) -> float:
        """Of an answer in which these fields are right or wrong."""
        passed = {
            name
            for name, check in self.checks.items()
            if (right[check.got] if isinstance(check, Same | Close) else self.idle[name])
        }
        return share_of(self.checks, earning(self.checks, passed))


def places_in(topology: Mapping[str, Any]) -> dict[str, str]:
    """Such as `worker 2`. A generated system's roles are its names, but its landmarks come in one order."""
    places, counts = {}, Counter[str]()
    for part in topology.values():
        sort = part["system"] if part["kind"] == "database" else part["kind"]
        counts[sort] += 1
        places[part["name"]] = f"{sort} {counts[sort]}"
    return places


type Guess = Callable[[Example], Any]
type Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class _Trials:
    """For one field: whether each guess (a row) is right on each example, and the example it came from."""

    hits: Flags
    sources: NDArray[np.intp]

    def best(self, lessons: Flags, held_out: int) -> Flags:
        wins = np.where(self.sources == held_out, -1, self.hits[:, lessons].sum(axis=1))
        row: Flags = self.hits[wins.argmax()]
        return row


def scores(examples: Sequence[Example]) -> list[float]:
    """On each example, under the strategy that does best overall."""
    trials = {field: _trials(field, examples) for field in examples[0].form}
    everything = np.ones((len(examples), len(examples)), np.bool_)
    tries = [
        [_score(examples[index], index, alike[index], trials, jointly) for index in range(len(examples))]
        for alike in (everything, _same_context(examples))
        for jointly in (False, True)
    ]
    return max(tries, key=sum)


def _score(example: Example, index: int, alike: Flags, trials: Mapping[str, _Trials], jointly: bool) -> float:
    """`jointly`, each field is guessed from the examples on which the guesses so far were right."""
    others = np.arange(len(alike)) != index
    lessons = alike & others if (alike & others).any() else others
    right = {}
    for field, tried in trials.items():
        hits = tried.best(lessons, index)
        right[field] = bool(hits[index])
        if jointly and (lessons & hits).any():
            lessons = lessons & hits
    return example.score(right)


def _same_context(examples: Sequence[Example]) -> Flags:
    """Which examples agree in those values of the prompt that are picked from a few."""
    spelled = [{name: str(_as_role(value, one)) for name, value in one.shown.items()} for one in examples]
    few = [
        name for name in spelled[0] if len(Counter(one[name] for one in spelled)) <= MOST_VALUES_OF_A_CONTEXT
    ]
    contexts = np.array([str([one[name] for name in few]) for one in spelled])
    same: Flags = contexts[:, None] == contexts[None, :]
    return same


def _trials(field: str, examples: Sequence[Example]) -> _Trials:
    made = [
        (index, guess) for index, one in enumerate(examples[:MOST_SOURCES]) for guess in _guesses(field, one)
    ]
    columns = []
    for example in examples:
        values = [guess(example) for _, guess in made]
        accepted = {key: example.accepts(field, value) for key, value in {repr(v): v for v in values}.items()}
        columns.append([accepted[repr(value)] for value in values])
    return _Trials(np.array(columns).T, np.array([index for index, _ in made]))


def _guesses(field: str, source: Example) -> Iterator[Guess]:
    """The ways to carry one example's answer over to another."""
    value, is_time = source.answer.get(field), source.form[field].type == "time"
    yield lambda target: _from_role(_as_role(value, source), target)
    for name, shown in source.shown.items():
        if shown == value:
            yield _copying(name)
    try:
        number = source.form[field].read(value)
    except ValueError:
        return
    for name, shown in source.shown.items():
        # Moments move a time, and amounts scale an amount.
        if _is_number(number) and _is_number(shown) and shown and is_time == (shown > 1e9):
            yield _following(name, number, shown, is_time)


def _copying(name: str) -> Guess:
    return lambda target: target.shown[name]


def _following(name: str, number: float, shown: float, is_time: bool) -> Guess:
    def guess(target: Example) -> float | None:
        if not _is_number(own := target.shown[name]):
            return None
        return round(number + own - shown) if is_time else float(number * own / shown)

    return guess


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


@dataclass(frozen=True)
class _Role:
    name: str


def _as_role(value: Any, example: Example) -> Any:
    if isinstance(value, list):
        return [_as_role(item, example) for item in value]
    return _Role(example.roles[value]) if isinstance(value, str) and value in example.roles else value


def _from_role(value: Any, example: Example) -> Any:
    if isinstance(value, list):
        return [_from_role(item, example) for item in value]
    if isinstance(value, _Role):
        return next((name for name, role in example.roles.items() if role == value.name), None)
    return value
