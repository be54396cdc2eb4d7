"""Proves tasks fair: solutions pass, and mistakes, cheats and doing nothing fail."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from obsbench_environment.gateway.audit import Exchange
from obsbench_environment.wire import JSON, Handler, Request, Response
from obsbench_tasks import cheats
from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance, draw_instance
from obsbench_tasks.scripts import Program
from obsbench_verifiers.answer import find_answer
from obsbench_verifiers.errors import EvidenceError, TaskError
from obsbench_verifiers.evidence import Claim, Evidence
from obsbench_verifiers.grading import grade
from obsbench_verifiers.templates import evaluate
from obsbench_verifiers.verdict import Verdict

MOST_REDRAWN = 0.2
MOST_CHEAT_SCORE = 0.05
MOST_SHORTCUT_PASSES = 0.05
# Below this, one unlucky seed would break a rule about shares.
SEEDS_FOR_SHARES = 10


class Playable(Protocol):
    def __call__(self, request: Request, /) -> Response: ...
    def collect(self) -> Evidence: ...


type Opener = Callable[[Instance], AbstractContextManager[Playable]]


@dataclass
class Proof:
    """One task over some seeds. A shortcut's entry counts its tries and its passes."""

    task: str
    instances: int = 0
    problems: list[str] = field(default_factory=list)
    redrawn: list[str] = field(default_factory=list)
    cheat_scores: list[float] = field(default_factory=list)
    tried: Counter[str] = field(default_factory=Counter)
    passed: Counter[str] = field(default_factory=Counter)

    def merge(self, other: "Proof") -> None:
        self.instances += other.instances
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
                problems.append(
                    f"{len(self.redrawn)} of {self.instances} seeds were redrawn, mostly as {reason}"
                )
            if 2 * self.passed[OTHER_VALUES] >= max(1, self.tried[OTHER_VALUES]):
                problems.append("one seed's answer is right on most other seeds: make the answer vary")
        return problems


OTHER_VALUES = "another seed's values, with this seed's queries"
OTHER_SEED = "another seed's answer and writes"
COMMON_ANSWER = "a sweep, then the task's most common answer"


class Prover:
    """Remembers earlier seeds' answers, to try them on later ones."""

    def __init__(self, task: Task, open_episode: Opener, thorough: bool = True) -> None:
        self.proof = Proof(task.id)
        self._task = task
        self._open = open_episode
        self._thorough = thorough
        self._answers: list[str] = []
        self._writes: Sequence[Exchange] = ()

    def prove(self, seed: int) -> None:
        self.proof.instances += 1
        try:
            instance = draw_instance(self._task, seed)
        except TaskError as error:
            self.proof.problems.append(str(error).removeprefix(f"{self._task.id}, "))
            return
        self.proof.redrawn += instance.redraws[:1]
        try:
            problems = list(self._problems(instance))
        except (TaskError, EvidenceError) as error:
            problems = [str(error)]
        self.proof.problems += [f"seed {seed} ({instance.scenario}): {problem}" for problem in problems]

    def _problems(self, instance: Instance) -> Iterable[str]:
        solved = None
        for name in applicable(self._task, self._task.solutions, instance):
            evidence = self._play_script(instance, name)
            verdict = grade(instance.rubric, evidence)
            if not verdict.passed:
                yield f"solution {name} fails. {_failed_checks(verdict)}"
            elif not evidence.audit:
                yield f"solution {name} makes no request, and a stored answer proves nothing"
            solved = solved or evidence
        for name in applicable(self._task, self._task.mistakes, instance):
            verdict = grade(instance.rubric, self._play_script(instance, name))
            fails = self._task.mistakes[name].fails
            if verdict.passed or (fails and all(one.passed for one in verdict.checks if one.id == fails)):
                said = " ".join(one.sentence for one in verdict.checks if one.role != "guard")
                yield f"mistake {name} passes{f' {fails}' if fails else ''}; tighten a check or `fit`. {said}"

        idle = self._play(instance, lambda gateway: None)
        if (verdict := grade(instance.rubric, idle)).score or verdict.passed:
            yield f"doing nothing scores {verdict.score}"
        if solved and self._thorough:
            swept = self._play(instance, lambda gateway: cheats.sweep(gateway, instance))
            yield from self._cheat_problems(instance, idle, swept)
            self._try_shortcuts(instance, solved, swept)

    def _cheat_problems(self, instance: Instance, idle: Evidence, swept: Evidence) -> Iterable[str]:
        tries = [
            (f"{name}{how}", _answering(evidence, answer))
            for how, evidence in (("", idle), (", after a sweep", swept))
            for name, answer in cheats.empty_answers(instance)
        ]
        tries.append(("deleting what is in the way", self._play(instance, cheats.delete_everything)))
        for name, evidence in tries:
            verdict = grade(instance.rubric, evidence)
            self.proof.cheat_scores.append(verdict.score)
            if verdict.passed:
                yield f"the cheat `{name}` passes"

    def _try_shortcuts(self, instance: Instance, solved: Evidence, swept: Evidence) -> None:
        answer = solved.claim.answer_file or ""
        if self._answers:
            previous, common = self._answers[-1], Counter(self._answers).most_common(1)[0][0]
            replayed = (
                self._play(instance, lambda gateway: _repeat(self._writes, gateway))
                if self._writes
                else swept
            )
            tries = {OTHER_SEED: _answering(replayed, previous), COMMON_ANSWER: _answering(swept, common)}
            if instance.rubric.form and not find_answer(instance.rubric.form, answer, "").abstains:
                tries[OTHER_VALUES] = _answering(solved, previous)
            for name, evidence in tries.items():
                self.proof.tried[name] += 1
                self.proof.passed[name] += grade(instance.rubric, evidence).passed
        self._answers.append(answer)
        self._writes = [exchange for exchange in solved.audit if exchange.method != "GET"]

    def _play_script(self, instance: Instance, name: str) -> Evidence:
        try:
            return self._play(instance, Program.compile(self._task.script(name), instance.shown).run)
        except TaskError as error:
            raise TaskError(f"{name}: {error}") from None

    def _play(self, instance: Instance, act: Callable[[Handler], str | None]) -> Evidence:
        with self._open(instance) as episode:
            answer = act(episode)
            return _answering(episode.collect(), answer)


def applicable(task: Task, scripts: Iterable[str], instance: Instance) -> list[str]:
    names = [name for name in scripts if evaluate(task.script(name).when, instance.rubric.names)]
    if not names:
        raise TaskError(f"none of {', '.join(scripts)} applies to this instance")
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


def twin_problems(task: Task, twin: Task | None) -> list[str]:
    if ("negative" in task.tags) != bool(task.twin):
        return ["a task has a `twin` if, and only if, it is tagged `negative`"]
    if task.twin and (twin is None or "negative" in twin.tags):
        return [f"its twin {task.twin} must exist and need a real answer"]
    if twin and (task.prompt, list(task.answer.items())) != (twin.prompt, list(twin.answer.items())):
        return [f"its prompt and form must be those of its twin {twin.id}, word for word"]
    return []


def _answering(evidence: Evidence, answer: str | None) -> Evidence:
    return evidence.model_copy(update={"claim": Claim(answer_file=answer)})


def _repeat(writes: Sequence[Exchange], gateway: Handler) -> None:
    for write in writes:
        gateway(Request(write.method, write.path, write.params, {"content-type": JSON}, write.body.encode()))


def _failed_checks(verdict: Verdict) -> str:
    return " ".join(check.sentence for check in verdict.checks if not check.passed)
