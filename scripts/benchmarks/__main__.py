import typer

from scripts.benchmarks import agreement, queries, trials

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
for command in (queries.queries, trials.trials, trials.starts, agreement.agreement):
    app.command()(command)

if __name__ == "__main__":
    app(prog_name="scripts/benchmark")
