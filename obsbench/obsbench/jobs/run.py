"""Runs a job, or what is left of it."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path
from rich.console import Console
from rich.progress import track

from obsbench.containers.definition import VARIABLE
from obsbench.jobs.container_tasks import ContainerPlan, write_container_task
from obsbench.jobs.folder import holding, set_aside_unscored
from obsbench.jobs.ledger import Ledger
from obsbench.jobs.preflight import check_ready, wanted_programs
from obsbench.jobs.settings import LOOP_AGENT, JobSettings, RunOptions, TaskEntry
from obsbench.jobs.task_folders import write_local_task
from obsbench_environment.docker.engine import Engine
from obsbench_environment.docker.images import Images
from obsbench_environment.stack.parts import real_parts
from obsbench_environment.stack.process import StackError
from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance, draw_instance, scenario_of
from obsbench_tasks.proof import oracle_program


def task_entry(task: Task) -> TaskEntry:
    fingerprint = hashlib.sha256(task.model_dump_json().encode()).hexdigest()[:16]
    return TaskEntry(category=task.category, tags=task.tags, twin=task.twin, fingerprint=fingerprint)


def drawn(tasks: Sequence[Task], seed: int, doing: str, console: Console) -> Iterator[tuple[Task, Instance]]:
    """Each world's tasks together, so that few worlds are in memory at once."""
    by_scenario = sorted(tasks, key=lambda task: scenario_of(task, seed))
    for task in track(by_scenario, doing, console=console, transient=True, disable=not console.is_terminal):
        yield task, draw_instance(task, seed)


def run_job(
    settings: JobSettings,
    tasks: Sequence[Task],
    images: Images | None,
    folder: Path,
    options: RunOptions,
    console: Console,
) -> None:
    from obsbench.adapters.job import run_trials

    check_ready(settings, options.api_base)
    with holding(folder, settings) as job_id, _no_containers_left(folder, settings):
        ledger = Ledger(folder)
        scored, planned = set_aside_unscored(folder, ledger), len(tasks) * settings.k
        if scored:
            console.print(f"{scored} of {planned} trials in {folder} have a score already.")
        if scored >= planned:
            return
        # Outside the job, whose unknown folders Harbor deletes, and at the same path on every resume.
        scratch = user_cache_path("obsbench") / "jobs" / job_id
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            order = _write_tasks(settings, tasks, images, scratch / "obsbench", console)
            run_trials(settings, scratch / "obsbench", order, folder, options, ledger.enter)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _no_containers_left(folder: Path, settings: JobSettings) -> Iterator[None]:
    """Before, for a run that was killed; after, since Ctrl-C can cut Harbor's own clean-up short."""

    def remove() -> None:
        if settings.env == "docker":
            Engine().remove_projects(trial.name for trial in folder.glob("*__*") if trial.is_dir())

    remove()
    try:
        yield
    finally:
        remove()


def _write_tasks(
    settings: JobSettings, tasks: Sequence[Task], images: Images | None, dataset: Path, console: Console
) -> list[str]:
    """Returns the ids in the order in which to run them."""
    plan = _container_plan(settings, images) if images else None
    # Loading is slow the first time, and doing it here keeps it outside every trial's clock.
    loads = settings.stack != "embedded" and settings.env in ("local", "docker")
    worlds: dict[str, tuple[str, int]] = {}
    for task, instance in drawn(
        tasks, settings.seed, "Loading worlds..." if loads else "Drawing instances...", console
    ):
        solution, world = oracle_program(task, instance), (instance.scenario, instance.draw)
        if plan:
            write_container_task(dataset / task.id, instance, solution, plan)
        else:
            write_local_task(dataset / task.id, instance, solution, settings.limits.seconds)
        if loads and world not in worlds.values():
            _load_world(instance, settings.stack, plan)
        worlds[task.id] = world
    # Last drawn first: those worlds are still in memory.
    return sorted(worlds, key=worlds.__getitem__, reverse=True)


def _container_plan(settings: JobSettings, images: Images) -> ContainerPlan:
    programs = tuple(name for name in wanted_programs(settings.harness) if name in settings.programs)
    return ContainerPlan(
        images=images,
        stack=settings.stack,
        harness=settings.harness or "curl",
        programs=None if settings.agent == LOOP_AGENT else programs,
        network=settings.network,
        seconds=settings.limits.seconds,
        cache=user_cache_path("obsbench-containers", ensure_exists=True)
        if settings.env == "docker"
        else None,
    )


def _load_world(instance: Instance, stack: str, plan: ContainerPlan | None) -> None:
    if plan is None:
        from obsbench_environment.stack.real.servers import RealServers

        RealServers(real_parts(stack), instance.stores().telemetry).load()
        return
    command = ["python", "-m", "obsbench.containers.stack", "load"]
    variables = {VARIABLE: plan.definition(instance).encoded()}
    code, output = Engine().run(plan.images.stack, command, environment=variables, **plan.cache_access())
    if code:
        raise StackError(f"loading the world of {instance.task} failed:\n{output[-3000:]}")
