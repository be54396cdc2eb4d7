"""Picks the histories on which a rule is replayed: the agent's system, on days that it never saw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from pydantic import BaseModel, ConfigDict

from obsbench_environment.world import build_world, on_system
from obsbench_environment.world.truth import Fault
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
    # A near miss of the condition's query. The history must be one in which it would alert wrongly or, for
    # an `exact` condition, in which it misreads something that needs an alert.
    unlike: str | None = None


NO_FAULT = Wanted(scenario="healthy", fires=False)


@dataclass(frozen=True)
class History:
    key: tuple[str, int]
    courses: Mapping[Subject, Course]
    # The subject on which to look at how the rule is built. None if no alert is due.
    incident: Subject | None


def histories(
    case: Case, wanted: Sequence[Wanted], condition: Condition, minutes: range
) -> Iterator[History]:
    """They depend on the instance alone, so every rule meets the same ones."""
    if not any(one.fires for one in wanted):
        raise TaskError("a rule that never fires would pass: one of the histories must make it fire")
    seed, taken = case.names["seed"], set[tuple[str, ...]]()
    for one in (*wanted, NO_FAULT):
        history = _first_fit(case, one, condition, minutes, taken)
        taken.add(_victims(history.key[0], seed, history.key[1]))
        yield history


def _first_fit(
    case: Case, wanted: Wanted, condition: Condition, minutes: range, taken: set[tuple[str, ...]]
) -> History:
    seed, scenario = case.names["seed"], on_system(case.names["truth"].get("system", "shop"), wanted.scenario)

    def suits(draw: int) -> bool:
        victims = _victims(scenario, seed, draw)
        return wanted.victim in victims if wanted.victim else not victims or victims not in taken

    # A fault with few victims may have none left.
    draws = chain(filter(suits, UNSEEN_DRAWS), () if wanted.victim else UNSEEN_DRAWS)
    for _, draw in zip(range(MOST_TRIES), draws, strict=False):
        courses = condition.courses(case.probe((scenario, draw)), minutes)
        due = [subject for subject, course in courses.items() if course.must_fire.any()]
        if wanted.fires and not due:
            continue
        if wanted.unlike:
            near_miss = condition.model_copy(update={"query": [wanted.unlike]})
            wrong = near_miss.courses(case.probe((scenario, draw)), minutes)
            misread = [
                one for one in due if condition.exact and _misreads(condition, courses[one], wrong.get(one))
            ]
            if not misread and not _conflict(courses, wrong):
                continue
            due = misread or due
        return History((scenario, draw), courses, next(iter(due), None))
    raise TaskError(f"no unseen history has the condition hold with {wanted}")


def _misreads(condition: Condition, right: Course, wrong: Course | None) -> bool:
    """Beyond any rounding, throughout the minutes in which an alert is due."""
    if wrong is None:
        return False
    readings, others = right.readings[0, right.must_fire], wrong.readings[0, right.must_fire]
    return bool((abs(others - readings) > 3 * condition.margin * abs(readings)).all())


def _conflict(right: Mapping[Subject, Course], wrong: Mapping[Subject, Course]) -> bool:
    """A subject that the condition filters out altogether may never fire."""
    return any(
        (course.must_fire & ~right[subject].may_fire if subject in right else course.must_fire).any()
        for subject, course in wrong.items()
    )


@lru_cache(maxsize=4096)
def _victims(scenario: str, seed: int, draw: int) -> tuple[str, ...]:
    """Cheap, since the timeline needs no load."""
    return tuple(fault.role for fault in build_world(scenario, seed, draw).timeline.records(Fault))
