"""Picks the histories on which a rule is replayed: the agent's system, on days that it never saw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from pydantic import BaseModel, ConfigDict

from obsbench_environment.world import build_world
from obsbench_verifiers.checks.alerts.condition import Condition, Course, Subject
from obsbench_verifiers.checks.base import Case
from obsbench_verifiers.errors import TaskError

# Far from the draws that instances use.
UNSEEN_DRAWS = range(100, 300)
MOST_TRIES = 8


class Wanted(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    scenario: str
    # The role of the component at fault. Left out, the seed draws one that no earlier history had.
    victim: str | None = None
    # Whether the condition must hold for long enough to need an alert.
    fires: bool = True
    # A near miss of the condition's query. The history must be one in which it would alert wrongly.
    unlike: str | None = None


NO_FAULT = Wanted(scenario="healthy", fires=False)


@dataclass(frozen=True)
class History:
    key: tuple[str, int]
    courses: Mapping[Subject, Course]


def histories(
    case: Case, wanted: Sequence[Wanted], condition: Condition, minutes: range
) -> Iterator[History]:
    """They depend on the instance alone, so every rule meets the same ones."""
    if not any(one.fires for one in wanted):
        raise TaskError("a rule that never fires would pass: one of the histories must make it fire")
    seed, taken = case.names["seed"], set[tuple[str, ...]]()
    for one in (*wanted, NO_FAULT):
        history = _first_fit(case, one, condition, minutes, taken)
        taken.add(_victims(one.scenario, seed, history.key[1]))
        yield history


def _first_fit(
    case: Case, wanted: Wanted, condition: Condition, minutes: range, taken: set[tuple[str, ...]]
) -> History:
    seed, scenario = case.names["seed"], wanted.scenario

    def suits(draw: int) -> bool:
        victims = _victims(scenario, seed, draw)
        return wanted.victim in victims if wanted.victim else not victims or victims not in taken

    # A fault with few victims may have none left.
    draws = chain(filter(suits, UNSEEN_DRAWS), () if wanted.victim else UNSEEN_DRAWS)
    for _, draw in zip(range(MOST_TRIES), draws, strict=False):
        courses = condition.courses(case.probe((scenario, draw)), minutes)
        if wanted.fires and not any(course.must_fire.any() for course in courses.values()):
            continue
        if wanted.unlike:
            near_miss = condition.model_copy(update={"query": [wanted.unlike]})
            if not _conflict(courses, near_miss.courses(case.probe((scenario, draw)), minutes)):
                continue
        return History((scenario, draw), courses)
    raise TaskError(f"no unseen history has the condition hold with {wanted}")


def _conflict(right: Mapping[Subject, Course], wrong: Mapping[Subject, Course]) -> bool:
    return any(
        (wrong[subject].must_fire & ~right[subject].may_fire).any() for subject in right.keys() & wrong.keys()
    )


@lru_cache(maxsize=4096)
def _victims(scenario: str, seed: int, draw: int) -> tuple[str, ...]:
    """Cheap, since the truth needs no simulation."""
    return tuple(fault.role for fault in build_world(scenario, seed, draw).truth.faults)
