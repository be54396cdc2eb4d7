"""Hands a job's trials to Harbor."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from harbor.agents.factory import AgentFactory
from harbor.job import Job
from harbor.models.agent.name import AgentName
from harbor.models.job.config import JobConfig, RetryConfig
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, TaskConfig, VerifierConfig
from harbor.models.trial.error_policy import ERROR_POLICIES, ErrorPolicyOverride
from harbor.trial.hooks import TrialHookEvent

from obsbench.adapters.agent import API_BASE
from obsbench.adapters.errors import Unscored
from obsbench.jobs.preflight import shell_programs
from obsbench.jobs.settings import LOOP_AGENT, JobError, JobSettings
from obsbench_environment.sandbox.bubblewrap import check_sandbox

RERUNS = 2
# Our loop keeps its own time, less what a provider's errors cost. Harbor's limit only catches a hang.
BACKSTOP_FACTOR = 10
NO_SCORE = ErrorPolicyOverride(should_grade=False, has_valid_reward=False)


@dataclass(frozen=True)
class RunOptions:
    """What may differ from one resume to the next."""

    at_once: int
    api_base: str | None


def check_agent(settings: JobSettings) -> None:
    if settings.agent in (LOOP_AGENT, "oracle", "nop"):
        return
    if settings.agent not in AgentName.values() and ":" not in settings.agent:
        raise JobError(f"unknown agent {settings.agent!r}: give oracle, nop, a Harbor agent or module:Class")
    if settings.env == "local":
        if ":" not in settings.agent:
            raise JobError(f"{settings.agent} installs itself in a container: add --env docker")
        check_sandbox()
    try:
        AgentFactory.run_preflight(_agent(settings))
    except (ImportError, ValueError) as error:
        raise JobError(f"the agent {settings.agent} cannot be used: {error}") from None


def run_trials(
    settings: JobSettings,
    dataset: Path,
    order: Sequence[str],
    folder: Path,
    options: RunOptions,
    on_attempt: Callable[[Mapping[str, Any]], None],
) -> None:
    config = _config(settings, [dataset / name for name in sorted(order)], folder.resolve(), options.at_once)
    place = {name: index for index, name in enumerate(order)}

    async def record(event: TrialHookEvent) -> None:
        await asyncio.to_thread(on_attempt, event.result.model_dump(mode="json", exclude={"config"}))

    async def run() -> None:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2 * options.at_once + 4))
        API_BASE.set(options.api_base)
        job = await Job.create(config)
        # Harbor goes through all tasks once for each attempt, which would build every world k times.
        job._remaining_trial_configs.sort(key=lambda trial: place[trial.task.get_local_path().name])
        job.on_trial_ended(record)
        await job.run()

    _allow_resume(folder, config)
    asyncio.run(run())


def _allow_resume(folder: Path, config: JobConfig) -> None:
    """Harbor refuses a new concurrency, and trips over its own files when a crash has cut them short.

    Our settings file has vouched for the rest, and Harbor writes all three again from the trials.
    """
    for name in ("lock.json", "result.json"):
        try:
            stored = json.loads((folder / name).read_bytes())
        except (FileNotFoundError, ValueError):
            stored = None
        if (
            stored is None
            or stored.get("n_concurrent_trials", config.n_concurrent_trials) != config.n_concurrent_trials
        ):
            (folder / name).unlink(missing_ok=True)
    (folder / "config.json").write_text(config.model_dump_json(indent=4), "utf-8")


def _config(settings: JobSettings, tasks: Sequence[Path], folder: Path, at_once: int) -> JobConfig:
    overrides = {Unscored.__name__: NO_SCORE}
    if settings.agent in (LOOP_AGENT, "oracle"):
        overrides["AgentTimeoutError"] = NO_SCORE
    # Never an error that leaves a valid reward: a scored trial is not run again.
    rerun = {
        name for name, policy in ERROR_POLICIES.items() if policy.should_retry and not policy.has_valid_reward
    }
    return JobConfig(
        job_name=folder.name,
        jobs_dir=folder.parent,
        n_attempts=settings.k,
        n_concurrent_trials=at_once,
        quiet=True,
        retry=RetryConfig(
            max_retries=RERUNS, include_exceptions=rerun | set(overrides), exclude_exceptions=set()
        ),
        override_error_policy=overrides,
        tasks=[TaskConfig(path=path, source="obsbench") for path in tasks],
        agents=[_agent(settings)],
        environment=EnvironmentConfig(
            import_path="obsbench.adapters.environment:LocalEnvironment",
            kwargs={"programs": shell_programs(settings.harness)},
        ),
        verifier=VerifierConfig(import_path="obsbench.adapters.verifier:LocalVerifier"),
    )


def _agent(settings: JobSettings) -> AgentConfig:
    sampling = settings.model_dump(include={"reasoning_effort", "temperature"}, exclude_none=True)
    if settings.agent == LOOP_AGENT:
        return AgentConfig(
            import_path="obsbench.adapters.agent:LoopAgent",
            model_name=settings.model,
            override_timeout_sec=BACKSTOP_FACTOR * max(settings.limits.seconds, 900),
            kwargs={"harness": settings.harness, "limits": asdict(settings.limits), **sampling},
        )
    if settings.agent == "oracle" and settings.env == "local":
        return AgentConfig(import_path="obsbench.adapters.oracle:LocalOracle")
    return AgentConfig(name=settings.agent, model_name=settings.model, kwargs=sampling)
