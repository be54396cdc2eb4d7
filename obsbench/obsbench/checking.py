"""Proves tasks on real episodes, spread over the machine's cores."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import repeat
from pathlib import Path

from rich.console import Console
from rich.progress import track

from obsbench.episode import Episode, open_stack
from obsbench.play import describe
from obsbench_environment.stack.parts import find_program, programs_of, real_parts
from obsbench_tasks import catalog
from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance, scenario_of
from obsbench_tasks.proof import Proof, Prover, applicable, twin_problems
from obsbench_tasks.scripts import Program
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.errors import TaskError
from obsbench_verifiers.evidence import Claim
from obsbench_verifiers.grading import with_facts

# Fewer instances than this are not worth another process's start.
INSTANCES_A_PROCESS = 20
MOST_PROCESSES = 8


def prove_all(
    tasks: Sequence[Task], seeds: range, folder: Path | None, processes: int | None, stack: str = "embedded"
) -> list[Proof]:
    for name in programs_of(stack):
        find_program(name)
    prove = partial(_prove, stack=stack)
    most = min(os.cpu_count() or 1, MOST_PROCESSES, len(tasks) * len(seeds) // INSTANCES_A_PROCESS)
    shares = _shares(tasks, seeds, processes or max(1, most))
    if len(shares) == 1:
        parts = [prove(tasks, seeds, True)]
    else:
        with ProcessPoolExecutor(len(shares), multiprocessing.get_context("spawn")) as pool:
            shows_progress = [True, *repeat(False, len(shares) - 1)]
            parts = list(pool.map(prove, *zip(*shares, strict=True), shows_progress))

    files = catalog.task_files(folder or catalog.BUILT_IN)
    proofs = {task.id: Proof(task.id) for task in tasks}
    for task in tasks:
        proofs[task.id].problems += twin_problems(
            task, catalog.load(files[task.twin]) if task.twin in files else None
        )
    for part in parts:
        for proof in part:
            proofs[proof.task].merge(proof)
    return list(proofs.values())


def _shares(tasks: Sequence[Task], seeds: range, count: int) -> list[tuple[Sequence[Task], range]]:
    """Split so that no two processes build the same world, as far as that can be had."""
    if len(seeds) >= 5 * count:
        size = -(-len(seeds) // count)
        return [(tasks, seeds[start : start + size]) for start in range(0, len(seeds), size)]
    ordered, size = sorted(tasks, key=lambda task: scenario_of(task, seeds[0])), -(-len(tasks) // count)
    return [(ordered[start : start + size], seeds) for start in range(0, len(tasks), size)]


def _prove(tasks: Sequence[Task], seeds: range, show_progress: bool, stack: str) -> list[Proof]:
    # Cheats probe the checks, which are the same on every stack, and each would cost a real start.
    provers = {
        task.id: Prover(task, partial(Episode, stack=stack), thorough=not real_parts(stack)) for task in tasks
    }
    work = [
        (task, seed) for seed in seeds for task in sorted(tasks, key=lambda task: scenario_of(task, seed))
    ]
    console = Console(stderr=True)
    hidden = not (show_progress and console.is_terminal)
    for task, seed in track(work, "Proving...", console=console, transient=True, disable=hidden):
        provers[task.id].prove(seed)
    return [prover.proof for prover in provers.values()]


def answer_sheet(task: Task, instance: Instance) -> Iterator[str]:
    """For a task's author: the hidden values, and each script's answer and verdict."""
    yield f"scenario {instance.scenario}, draw {instance.draw}"
    yield from (f"redrawn: {reason}" for reason in instance.redraws)
    with open_stack(instance) as stack:
        stack.shut_out_agent()
        names = with_facts(instance.rubric, stack.admin)
    yield from (f"{name} = {quote(names[name])}" for name in (*task.vars, *task.facts))
    for name in applicable(task, (*task.solutions, *task.mistakes), instance):
        with Episode(instance) as episode:
            try:
                answer = Program.compile(task.script(name), instance.shown).run(episode)
            except TaskError as error:
                yield f"\n{name}: {error}"
                continue
            verdict, _ = episode.finish(Claim(answer_file=answer))
        kind = "solution" if name in task.solutions else "mistake"
        yield f"\n{kind} {name}: {answer}\n{describe(verdict)}"
