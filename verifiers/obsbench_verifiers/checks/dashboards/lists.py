"""Compares the log lines or traces that a panel lists with those that it should."""

import re
from collections.abc import Sequence
from dataclasses import replace

from obsbench_environment.grafana.bodies import as_int, as_object
from obsbench_environment.grafana.panels import LogLine, PanelResult, PlacedPanel, TargetResult
from obsbench_environment.grafana.panels.transformations import enabled_steps
from obsbench_environment.grafana.panels.transformations.rows import limit_of
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.dashboards.reference import LIST_LIMITS
from obsbench_verifiers.checks.dashboards.sights import Sight, targets_of, with_each_target
from obsbench_verifiers.checks.saved import Wrong

FEWEST_ROWS = 5
_WORD = re.compile(r"\w{3,}")


def without_limits(placed: PlacedPanel, as_logs: bool) -> PlacedPanel:
    """Which results a limit keeps says nothing of the query, as long as it keeps some."""
    steps = enabled_steps(placed.panel)
    limits = [abs(limit_of(as_object(step.get("options")))) for step in steps if step.get("id") == "limit"]
    limits += filter(
        None, (as_int(one.get("maxLines" if as_logs else "limit")) for one in targets_of(placed.panel))
    )
    if min(limits, default=FEWEST_ROWS) < FEWEST_ROWS:
        raise Wrong(f"a limit of {min(limits)}", f"it must be able to list at least {FEWEST_ROWS}")
    kept = [step for step in steps if step.get("id") != "limit"]
    return with_each_target(replace(placed, panel=placed.panel | {"transformations": kept}), LIST_LIMITS)


def _time(line: LogLine) -> int:
    """A line is known by its time, since a panel may reformat it. A table may keep only milliseconds."""
    return line.time_ns // 10**6


def _items(results: Sequence[PanelResult | TargetResult], as_logs: bool) -> set[object]:
    if as_logs:
        return {_time(line) for result in results for line in result.logs}
    return {trace_id for result in results for trace_id in result.trace_ids}


def _require_text(shown: Sequence[LogLine], wanted: Sequence[LogLine]) -> None:
    words: dict[int, set[str]] = {}
    for line in wanted:
        words.setdefault(_time(line), set()).update(_WORD.findall(line.line.casefold()))
    blank = [line for line in shown if words[_time(line)].isdisjoint(_WORD.findall(line.line.casefold()))]
    if 2 * len(blank) > len(shown):
        raise Wrong(f"lines such as {quote(blank[0].line)}", "they show nothing of what was logged")


def compare(sight: Sight, readings: Sequence[TargetResult], as_logs: bool) -> int:
    """How many items the panel lists."""
    shown, wanted = _items(sight.copies, as_logs), [_items([one], as_logs) for one in readings]
    if shown not in wanted:
        extra, missing = len(shown - wanted[0]), len(wanted[0] - shown)
        noun = "lines" if as_logs else "traces with their ids"
        raise Wrong(f"{len(shown)} {noun}", f"{extra} do not belong there, and {missing} are missing")
    if as_logs:
        _require_text(
            [line for copy in sight.copies for line in copy.logs], readings[wanted.index(shown)].logs
        )
    return len(shown)
