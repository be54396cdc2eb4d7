"""`obsbench report`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from obsbench.cli.options import AsJson


def report(job: Annotated[Path, Argument(help="A job folder.")], as_json: AsJson = False) -> None:
    """Print a job's pass rates."""
    from obsbench_leaderboard.report import report as figures_of

    figures = figures_of(job)
    if as_json:
        print(json.dumps(figures, indent=1))
    else:
        print_report(figures, job)


def print_report(figures: Mapping[str, Any], job: Path) -> None:
    from rich.console import Console
    from rich.table import Table

    def rate(row: Mapping[str, Any], name: str) -> str:
        return "-" if row[name] is None else "{:.0%} ({:.0%}-{:.0%})".format(row[name], *row[f"{name}_ci"])

    k = figures["k"]
    table = Table("category", "tasks", f"pass^{k}", f"pass@{k}", "score", "unscored", box=None)
    for name, row in (*figures["categories"].items(), ("overall", figures["overall"])):
        score = "-" if row["mean_score"] is None else f"{row['mean_score']:.2f}"
        table.add_row(
            name,
            str(row["tasks"]),
            rate(row, "pass_hat_k"),
            rate(row, "pass_at_k"),
            score,
            str(row["unscored"]),
        )
    console = Console(markup=False, highlight=False)
    console.print(table)
    for trial in figures["unscored"][:10]:
        print(f"unscored: {trial['trial']}: {trial['cause']}")
    print(f"Job: {job}")
