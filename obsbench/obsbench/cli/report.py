"""`obsbench report`, `compare` and `regrade`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from obsbench.cli.options import AsJson, TasksFrom, chosen_tasks

NAMED_AT_MOST = 20

JobFolder = Annotated[Path, Argument(metavar="JOB", help="A job folder.")]


def report(
    job: JobFolder,
    as_json: AsJson = False,
    k: Annotated[int | None, Option("-k", min=1, help="For pass^k and pass@k. [default: the job's]")] = None,
    table: Annotated[
        Path | None, Option(metavar="FILE", help="Write the trials to a .parquet or .csv file.")
    ] = None,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Write one page, with every trial's checks and transcript.")
    ] = None,
) -> None:
    """Print a job's figures, with 95% intervals."""
    from obsbench_leaderboard.jobs import read_job, write_table
    from obsbench_leaderboard.report import report as figures_of

    read = read_job(job)
    figures = figures_of(read, k)
    if table:
        write_table(read, table)
    if html:
        from obsbench_leaderboard.pages.report import report_page

        html.write_bytes(report_page(read, k))
    if as_json:
        print(json.dumps(figures, indent=1))
    else:
        print_report(figures, job)


def compare(
    base: Annotated[Path, Argument(help="The job to compare with.")],
    new: Annotated[Path, Argument(help="The newer job.")],
    gate: Annotated[
        bool, Option("--gate", help="Exit 1 on a regression beyond noise, or on unscored trials.")
    ] = False,
    floor: Annotated[float | None, Option(min=0, max=1, help="Gate on this least pass^k as well.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print paired differences between two jobs, and the tasks that flipped."""
    from obsbench_leaderboard import compare as comparing
    from obsbench_leaderboard.jobs import read_job

    found = comparing.compare(read_job(base), read_job(new))
    failures = comparing.gate_failures(found, floor) if gate or floor is not None else []
    if as_json:
        print(json.dumps({**found, "gate_failures": failures}, indent=1))
        raise Exit(bool(failures))

    def change(one: Mapping[str, Any]) -> str:
        return "{:+.0%} ({:+.0%} to {:+.0%})".format(one["difference"], *one["difference_ci"])

    _print_table(
        ("category", "tasks", f"pass^{found['k']}", "change", "change in pass rate"),
        (
            (
                name,
                row["tasks"],
                "{base:.0%} to {new:.0%}".format(**row["pass_hat_k"]),
                change(row["pass_hat_k"]),
                change(row["pass_rate"]),
            )
            for name, row in (*found["categories"].items(), ("overall", found["overall"]))
        ),
    )
    _print_lines(
        ["flipped: {task}: passed {base:.0%}, now {new:.0%}".format(**one) for one in found["flipped"]]
    )
    _print_lines([f"left out, unscored: {task}" for task in found["unscored"]])
    _print_lines([*found["notes"], *(f"Gate: {failure}." for failure in failures)])
    raise Exit(bool(failures))


def regrade(job: JobFolder, tasks_from: TasksFrom = None) -> None:
    """Grade a job's stored evidence again. Earlier verdicts are kept. Exits 1 if some trials cannot be."""
    from obsbench import regrade as regrading
    from obsbench.jobs.folder import locked
    from obsbench_leaderboard.jobs import read_job

    read, tasks = read_job(job), {task.id: task for task in chosen_tasks(None, folder=tasks_from)}
    count = changed = problems = 0
    with locked(job):
        for one in regrading.regrade(read, tasks):
            count += 1
            if one.verdict is None:
                problems += 1
                _print_lines([f"{one.trial}: not regraded: {one.problem}"])
            elif one.changed:
                changed += 1
                regrading.store(job / one.trial, one.verdict)
                was, now = (
                    "passed" if passed else "failed" for passed in (one.was_passed, one.verdict.passed)
                )
                _print_lines(
                    [f"{one.trial}: {was} with {one.was_score:g}, now {now} with {one.verdict.score:g}"]
                )
    print(f"{count} scored trials: {changed} changed, {problems} could not be regraded.")
    raise Exit(bool(problems))


def print_report(figures: Mapping[str, Any], job: Path) -> None:
    def rate(row: Mapping[str, Any], name: str) -> str:
        return "-" if row[name] is None else "{:.0%} ({:.0%}-{:.0%})".format(row[name], *row[f"{name}_ci"])

    k, overall = figures["k"], figures["overall"]
    _print_table(
        ("category", "tasks", f"pass^{k}", f"pass@{k}", "mean score"),
        (
            (name, row["tasks"], rate(row, "pass_hat_k"), rate(row, "pass_at_k"), rate(row, "mean_score"))
            for name, row in (*figures["categories"].items(), ("overall", overall))
        ),
    )
    failures = [
        f"{one['trials']} {kind.replace('_', ' ')}"
        for kind, one in overall["failures"].items()
        if one["trials"]
    ]
    cost = "unknown" if overall["cost_usd"] is None else f"${overall['cost_usd']:.2f}"
    short = [task for task, row in figures["tasks"].items() if row["scored"] < k]
    lines: list[Any] = [
        failures and f"Failed trials: {', '.join(failures)}.",
        figures["twins"]["pairs"]
        and f"Twin pairs with both halves passed: {rate(figures['twins'], 'both_passed')}.",
        overall["tokens"] and f"Tokens: {overall['tokens']:,}. Cost: {cost}.",
        overall["met_unsupported"]
        and f"Trials that met syntax the embedded stack lacks: {overall['met_unsupported']}.",
        short
        and f"{len(short)} tasks have fewer than {k} scored trials. Running the job again runs the rest.",
        figures["unofficial"] and f"Unofficial: {'; '.join(figures['unofficial'])}.",
    ]
    _print_lines(
        [f"{one['status']}: {one['trial'] or one['task']}: {one['cause']}" for one in figures["unscored"]]
    )
    _print_lines([*filter(None, lines), f"Job: {job}"])


def _print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    Console(markup=False, highlight=False, width=120).print(table)


def _print_lines(lines: Sequence[str]) -> None:
    """Causes quote providers and agents, whose control characters must not reach a terminal."""
    for line in lines[:NAMED_AT_MOST]:
        print("".join(character if character.isprintable() else " " for character in line[:600]))
    if len(lines) > NAMED_AT_MOST:
        print(f"... and {len(lines) - NAMED_AT_MOST} more, which --json lists")
