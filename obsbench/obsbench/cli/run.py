"""`obsbench run`."""

from pathlib import Path
from typing import Annotated

from typer import BadParameter, Exit, Option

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
from obsbench.cli.report import print_report

INTERRUPTED = 130


def run(
    model: Annotated[
        str | None, Option(help="A LiteLLM model, such as anthropic/NAME or openai/NAME.")
    ] = None,
    agent: Annotated[
        str | None, Option(help="oracle, nop, a Harbor agent, or module:Class. [default: our own loop]")
    ] = None,
    harness: Annotated[
        str | None, Option(metavar="mcp|cli|curl", help="The agent's tools. [default: mcp]")
    ] = None,
    api_base: Annotated[
        str | None, Option(metavar="URL", help="The model's server, for a local one.")
    ] = None,
    reasoning_effort: Annotated[str | None, Option(help="Passed to the model, such as low or high.")] = None,
    temperature: Annotated[float | None, Option(min=0, help="[default: the provider's]")] = None,
    task: TaskIds = None,
    category: Categories = None,
    tag: Tags = None,
    tasks_from: TasksFrom = None,
    seed: Seed = None,
    k: Annotated[int, Option("-k", min=1, max=1000, help="Trials for each task.")] = 3,
    at_once: Annotated[int, Option("-n", min=1, max=1000, help="Trials at once.")] = 4,
    max_steps: Annotated[int | None, Option(min=1, help="Model replies in a trial. [default: 50]")] = None,
    max_seconds: Annotated[
        float | None, Option(min=0.1, help="An agent's time in a trial. [default: 900]")
    ] = None,
    max_tool_output: Annotated[
        int | None, Option(min=100, help="Characters in a result. [default: 30000]")
    ] = None,
    stack: Annotated[
        str | None,
        Option(
            metavar="embedded|real|LIST",
            help="Which parts are real servers. [default: embedded; real in containers]",
        ),
    ] = None,
    env: Annotated[str, Option(metavar="local|docker|HARBOR_ENV", help="Where trials run.")] = "local",
    env_option: Annotated[
        list[str] | None,
        Option("--env-option", "--ek", metavar="NAME=VALUE", help="For Harbor's provider. Repeatable."),
    ] = None,
    build_arg: BuildArguments = None,
    registry: Registry = None,
    internet: Annotated[
        bool, Option("--internet", help="Give the agent's container open internet; unofficial.")
    ] = False,
    official: Annotated[
        bool, Option("--official", help="Set and check all that the manifest requires.")
    ] = False,
    job_dir: Annotated[
        Path | None,
        Option(metavar="DIR", help="The job folder. [default: under ./jobs, named for the settings]"),
    ] = None,
) -> None:
    """Run the benchmark. The same command again runs only the trials that have no score.

    Exits 0 when every trial was scored, whatever the scores, and 1 when some were not.
    """
    from obsbench.jobs.plan import complete
    from obsbench.jobs.run import run_job, task_entry
    from obsbench.jobs.settings import LOOP_AGENT, JobSettings, RunOptions
    from obsbench_environment.stack.parts import stack_name
    from obsbench_harnesses.harnesses import HARNESSES
    from obsbench_harnesses.loop import Limits
    from obsbench_leaderboard.jobs import read_job
    from obsbench_leaderboard.report import report
    from obsbench_tasks.catalog import require_known

    agent = agent or LOOP_AGENT
    scripted = agent in ("oracle", "nop")
    if agent == LOOP_AGENT and not model:
        raise BadParameter("give --model, or --agent oracle to try the benchmark without one")
    if scripted and (model or harness or api_base or reasoning_effort or temperature is not None):
        raise BadParameter(f"--agent {agent} uses no model and no harness")
    if api_base and model and "/" not in model:
        model = f"openai/{model}"
    harness = None if scripted else (harness or "mcp").lower()
    require_known("harness", filter(None, [harness]), HARNESSES)
    if env == "local" and (env_option or build_arg or registry or internet):
        raise BadParameter(
            "--env-option, --build-arg, --registry and --internet need --env docker or a provider"
        )

    tasks = chosen_tasks(task, category, tag, tasks_from)
    limits = {"steps": max_steps, "seconds": max_seconds, "tool_output_characters": max_tool_output}
    settings = JobSettings(
        agent=agent,
        model=model,
        harness=harness,
        reasoning_effort=reasoning_effort,
        temperature=temperature,
        limits=Limits(**{name: value for name, value in limits.items() if value}),  # type: ignore[arg-type]
        seed=chosen_seed(seed),
        k=k,
        stack=stack_name(stack or ("real" if official or env != "local" else "embedded")),
        env=env,
        network="open" if internet else "offline",
        tasks={one.id: task_entry(one) for one in tasks},
        unofficial=(),
    )
    console, options = (
        messages(),
        RunOptions(at_once, api_base, pairs(env_option), pairs(build_arg), registry),
    )
    settings, images = complete(settings, tasks, options, official, bool(tasks_from), console)
    folder = job_dir or Path("jobs", settings.name)
    if settings.unofficial:
        console.print(f"This run is unofficial: {'; '.join(settings.unofficial)}.")
    try:
        run_job(settings, tasks, images, folder, options, console)
    except KeyboardInterrupt:
        console.print("Interrupted. The same command runs the trials that have no score.")
        raise Exit(INTERRUPTED) from None
    figures = report(read_job(folder))
    print_report(figures, folder)
    raise Exit(1 if figures["overall"]["unscored"] else 0)
