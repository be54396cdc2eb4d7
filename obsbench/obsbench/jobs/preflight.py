"""Finds what would stop a run before the first trial, and which programs the run will have."""

import asyncio
import shutil

from obsbench.jobs.images import versions_in
from obsbench.jobs.settings import LOOP_AGENT, JobSettings
from obsbench_environment.docker.images import Images
from obsbench_environment.sandbox.bubblewrap import check_sandbox
from obsbench_environment.stack.parts import program_version, programs_of
from obsbench_harnesses.harnesses import HARNESSES


def wanted_programs(harness: str | None) -> list[str]:
    return list(HARNESSES[harness].programs or ()) if harness else []


def shell_programs(harness: str | None) -> list[str]:
    """The harness's optional programs that this machine has."""
    return [name for name in wanted_programs(harness) if shutil.which(name)]


def program_versions(stack: str, harness: str | None, images: Images | None) -> dict[str, str]:
    """Raises when a server is missing. A missing shell program is only left out."""
    if images:
        return versions_in(images.stack, programs_of(stack)) | versions_in(
            images.agent, wanted_programs(harness)
        )
    return {name: program_version(name) for name in (*programs_of(stack), *shell_programs(harness))}


def check_ready(settings: JobSettings, api_base: str | None) -> None:
    if settings.agent != LOOP_AGENT or not settings.model or not settings.harness:
        return
    if settings.env == "local" and HARNESSES[settings.harness].programs is not None:
        check_sandbox()
    from obsbench_harnesses.model import LiteLlmModel

    asyncio.run(
        LiteLlmModel(settings.model, api_base, settings.reasoning_effort, settings.temperature).check()
    )
