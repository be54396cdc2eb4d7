"""`obsbench export`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from obsbench.cli.options import (
    BuildArguments,
    Categories,
    Registry,
    Seed,
    Tags,
    TaskIds,
    TasksFrom,
    chosen_seed,
    chosen_tasks,
    messages,
    pairs,
)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    task: TaskIds = None,
    category: Categories = None,
    tag: Tags = None,
    tasks_from: TasksFrom = None,
    seed: Seed = None,
    stack: Annotated[
        str, Option(metavar="embedded|real|LIST", help="Which parts are the real servers.")
    ] = "real",
    harness: Annotated[str, Option(metavar="mcp|cli|curl", help="The tools that the tasks offer.")] = "mcp",
    offline: Annotated[
        bool,
        Option(
            "--offline",
            help="An internal network in place of Harbor's allowlist: pulls no helper images, "
            "but suits only agents that call their model from the host.",
        ),
    ] = False,
    build: Annotated[
        bool, Option(help="Build the images now. DIR/build-images.sh does it elsewhere.")
    ] = True,
    build_arg: BuildArguments = None,
    registry: Registry = None,
) -> None:
    """Write tasks as a dataset for plain `harbor run -p DIR`. It holds the answers: keep it from agents."""
    from obsbench.jobs.container_tasks import ContainerPlan
    from obsbench.jobs.export import check_empty, export_dataset
    from obsbench.jobs.images import ready_images, versions_in
    from obsbench.jobs.preflight import wanted_programs
    from obsbench_environment.docker.images import plan_images
    from obsbench_environment.stack.parts import real_parts, stack_name
    from obsbench_harnesses.harnesses import HARNESSES
    from obsbench_harnesses.loop import Limits
    from obsbench_tasks.catalog import require_known

    require_known("harness", [harness], HARNESSES)
    tasks, console, arguments = chosen_tasks(task, category, tag, tasks_from), messages(), pairs(build_arg)
    check_empty(folder)
    if build:
        images = ready_images(stack, arguments, registry, console)
        programs = tuple(versions_in(images.agent, wanted_programs(harness)))
    else:
        images = plan_images(real_parts(stack), arguments, registry)
        programs = tuple(
            name for name in wanted_programs(harness) if name != "gcx" or arguments.get("GCX_RELEASES") != ""
        )
    plan = ContainerPlan(
        images, stack_name(stack), harness, programs, "offline" if offline else "allowlist", Limits().seconds
    )
    export_dataset(folder, tasks, chosen_seed(seed), plan, console)
    print(f"Wrote {len(tasks)} tasks to {folder}")
