"""What proving a task finds, which scripts it covers, and the rules that hold over many seeds or tasks."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance
from obsbench_tasks.scripts import Program
from obsbench_tasks.sources import where
from obsbench_verifiers.errors import Misplaced, at, placed
from obsbench_verifiers.filling import evaluate

MOST_REDRAWN = 0.2
MOST_CHEAT_SCORE = 0.05
MOST_SHORTCUT_PASSES = 0.05
# Below this, one unlucky seed would break a rule about shares.
SEEDS_FOR_SHARES = 10

# The shortcuts.
OTHER_VALUES = "another seed's values, with this seed's queries"
OTHER_SEED = "another seed's answer and writes"
COMMON_ANSWER = "a sweep, then the task's most common answer"


@dataclass
class Proof:
    """One task over some seeds. A shortcut's entry counts its tries and its passes."""

    task: str
    path: Path | None = None
    instances: int = 0
    mutations: int = 0
    problems: list[str] = field(default_factory=list)
    redrawn: list[str] = field(default_factory=list)
    cheat_scores: list[float] = field(default_factory=list)
    tried: Counter[str] = field(default_factory=Counter)
    passed: Counter[str] = field(default_factory=Counter)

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
        self.cheat_scores += other.cheat_scores
        self.tried += other.tried
        self.passed += other.passed

    def all_problems(self) -> list[str]:
        problems = list(self.problems)
        if self.instances >= SEEDS_FOR_SHARES:
            if len(self.redrawn) > MOST_REDRAWN * self.instances:
                reason = Counter(self.redrawn).most_common(1)[0][0]
                often = f"{len(self.redrawn)} of {self.instances} seeds were redrawn, mostly for {reason}"
                problems += self.described(Misplaced((["fit"], f"{often}. Loosen it, or drop a scenario.")))
            if 2 * self.passed[OTHER_VALUES] >= max(1, self.tried[OTHER_VALUES]):
                same = "one seed's answer is right on most other seeds. Make the answer vary."
                problems += self.described(Misplaced((["answer"], same)))
        return problems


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
    return Program.compile(task.script(applicable(task, task.solutions, instance)[0]), instance.shown)


def suite_problems(proofs: Sequence[Proof]) -> list[str]:
    """Rules about shares, which hold over the whole suite."""
    total = total_of(proofs)
    problems = []
    if total.cheat_scores and (mean := sum(total.cheat_scores) / len(total.cheat_scores)) >= MOST_CHEAT_SCORE:
        problems.append(f"cheats average a score of {mean:.3f}: use `needs`, so that a guess earns nothing")
    for name in (OTHER_SEED, COMMON_ANSWER):
        if (
            total.tried[name] >= SEEDS_FOR_SHARES
            and total.passed[name] >= MOST_SHORTCUT_PASSES * total.tried[name]
        ):
            worst = ", ".join(
                proof.task
                for proof in sorted(proofs, key=lambda p: -p.passed[name])[:5]
                if proof.passed[name]
            )
            problems.append(
                f"`{name}` passes {total.passed[name]} of {total.tried[name]} instances, most in {worst}"
            )
    return problems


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
