"""What proving a task finds, which scripts it covers, and the rules that hold over many seeds."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from obsbench_language.errors import Misplaced, at, placed
from obsbench_language.filling import evaluate
from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance
from obsbench_tasks.learner import Example, scores
from obsbench_tasks.solving import Program, program_of
from obsbench_tasks.sources import where

MOST_REDRAWN = 0.2
MOST_GUESS_SCORE = 0.05
# A task is refused when a guess that is worth no more than that would earn as much once in so many proofs.
ODDS_AGAINST_LUCK = 100
# Below this, one unlucky seed would break a rule about shares.
SEEDS_FOR_SHARES = 10

# The shortcuts.
BEST_CHEAT = "the best cheat on each instance"
OTHER_SEED = "another seed's answer and writes"
LEARNER = "a learner that reads no telemetry"


@dataclass
class Proof:
    """One task over some seeds. `shortcuts` has each one's score on each instance."""

    task: str
    path: Path | None = None
    instances: int = 0
    mutations: int = 0
    problems: list[str] = field(default_factory=list)
    redrawn: list[str] = field(default_factory=list)
    shortcuts: dict[str, list[float]] = field(default_factory=dict)
    examples: list[Example] = field(default_factory=list)

    def described(self, error: Exception, seed: str = "") -> list[str]:
        """One line a problem: its file and line, the task, the key, the cause and the remedy."""
        lines = []
        for location, message in placed(error).problems:
            place = where(self.path, location) if self.path else ""
            parts = (place, f"{self.task}{seed and ', '}{seed}", ".".join(map(str, location)), message)
            lines.append(": ".join(filter(None, parts)).replace("\n", " "))
        return lines

    def merge(self, other: "Proof") -> None:
        self.instances += other.instances
        self.mutations += other.mutations
        self.problems += other.problems
        self.redrawn += other.redrawn
        self.examples += other.examples
        for name, earned in other.shortcuts.items():
            self.shortcuts.setdefault(name, []).extend(earned)

    def learned(self) -> "Proof":
        """Once every seed is in."""
        learner = {LEARNER: scores(self.examples)} if len(self.examples) >= SEEDS_FOR_SHARES else {}
        return replace(self, shortcuts=self.shortcuts | learner, examples=[])

    def all_problems(self) -> list[str]:
        problems = list(self.problems)
        if self.instances >= SEEDS_FOR_SHARES:
            if len(self.redrawn) > MOST_REDRAWN * self.instances:
                reason = Counter(self.redrawn).most_common(1)[0][0]
                often = f"{len(self.redrawn)} of {self.instances} seeds were redrawn, mostly for {reason}"
                problems += self.described(Misplaced((["fit"], f"{often}. Loosen it, or drop a scenario.")))
            for name, earned in self.shortcuts.items():
                if is_more_than_luck(earned):
                    remedy = "Make the answer vary more, ask for a measured value too, or take out a `needs`."
                    guessed = f"{name} scores {fmean(earned):.2f} on average. {remedy}"
                    problems += self.described(Misplaced((["answer"], guessed)))
        return problems


def is_more_than_luck(earned: Sequence[float]) -> bool:
    """By the Chernoff bound, which holds for any scores from 0 to 1."""
    mean, allowed = min(fmean(earned), 1 - 1e-9), MOST_GUESS_SCORE
    if mean <= allowed:
        return False
    divergence = mean * math.log(mean / allowed) + (1 - mean) * math.log((1 - mean) / (1 - allowed))
    return len(earned) * divergence > math.log(ODDS_AGAINST_LUCK)


def applicable(task: Task, scripts: Collection[str], instance: Instance) -> list[str]:
    names = []
    for name in scripts:
        with at(*task.place_of(name), "when"):
            names += [name] * bool(evaluate(task.script(name).when, instance.rubric.names))
    if not names:
        group = task.place_of(next(iter(scripts)))[0]
        raise Misplaced(([group], f"none of {', '.join(scripts)} applies to this instance. Widen a `when`."))
    return names


def oracle_program(task: Task, instance: Instance) -> Program:
    return program_of(task, applicable(task, task.solutions, instance)[0], instance)


def total_of(proofs: Iterable[Proof]) -> Proof:
    total = Proof("all")
    for proof in proofs:
        total.merge(proof)
    return total


def twin_problem(task: Task, twin: Task | None) -> Misplaced | None:
    if ("negative" in task.tags) != bool(task.twin):
        return Misplaced((["twin" if task.twin else "tags"], "give both a `twin` and the tag `negative`."))
    if task.twin and (twin is None or "negative" in twin.tags):
        return Misplaced((["twin"], "name a task that exists and that needs a real answer."))
    if twin and (task.prompt, list(task.answer.items())) != (twin.prompt, list(twin.answer.items())):
        key = "answer" if task.prompt == twin.prompt else "prompt"
        return Misplaced(([key], f"it must be that of the twin, word for word. Use `include: [{twin.id}]`."))
    return None
