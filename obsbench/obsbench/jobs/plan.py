"""Completes a job's settings with what this machine, or the images, turn out to have."""

from collections.abc import Sequence

from rich.console import Console

from obsbench.jobs.cases import Case, TaskCase
from obsbench.jobs.images import check_compose, ready_images
from obsbench.jobs.official import changed_instances, departures
from obsbench.jobs.preflight import program_versions
from obsbench.jobs.settings import JobError, JobSettings, RunOptions
from obsbench_environment.docker.images import Images
from obsbench_tasks.portability import require_no_plugins
from obsbench_tasks.python_files import is_built_in
from obsbench_tasks.solving.functions import require_sandbox


def complete(
    asked: JobSettings,
    cases: Sequence[Case],
    options: RunOptions,
    official: bool,
    console: Console,
) -> tuple[JobSettings, Images | None]:
    from obsbench.adapters.job import network_for

    network, images = network_for(asked, options), None
    tasks = [case.task for case in cases if isinstance(case, TaskCase)]
    if asked.env != "local":
        require_no_plugins(tasks)
    elif asked.agent == "oracle" and not all(is_built_in(task.code) for task in tasks):
        require_sandbox()
    if asked.env == "docker":
        check_compose()
    elif asked.env != "local" and not options.registry:
        raise JobError(
            f"{asked.env} cannot see this machine's images: give --registry, and they are pushed there"
        )
    if asked.env != "local":
        images = ready_images(asked.stack, options.build_arguments, options.registry, console)
    found = {
        "programs": program_versions(asked.stack, asked.harness, images),
        "images": {image.role: image.tag.rpartition(":")[2] for image in images.all()} if images else {},
        "network": "open" if asked.network == "open" else network,
    }
    reasons = list(departures(asked.model_copy(update=found)))
    if official and (reasons := reasons or list(changed_instances(tasks))):
        raise JobError(f"this run cannot be official: {'; '.join(reasons)}")
    if not official:
        reasons = reasons or ["it was not checked with --official"]
    return asked.model_copy(update={**found, "unofficial": reasons}), images
