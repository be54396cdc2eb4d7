"""Runs a task's reference query on the panel's own grid, and with the panel's own rate window."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels import ALL, DashboardView, TargetResult
from obsbench_environment.grafana.query.intervals import MAX_POINTS
from obsbench_environment.grafana.times import duration_seconds
from obsbench_environment.wire import Handler, HttpError
from obsbench_verifiers.errors import TaskError

USUAL_WINDOW = 300
# Prometheus needs two scrapes for a rate. A window over an hour no longer shows when things happened.
SHORTEST_WINDOW = {"prometheus": 60, "loki": 30, "tempo": 30}
LONGEST_WINDOW = 3600
MOST_WINDOWS = 3
# Put in place of a panel's own limits, since which results a limit keeps says nothing of the query.
LIST_LIMITS = {"maxLines": 1000, "direction": "backward", "limit": 500, "spss": 1}
_WINDOW = re.compile(r"\[\s*((?:[0-9]{1,9}(?:ms|[smhd])){1,5})\s*[\]:]")


def with_picks(query: str, picks: Mapping[str, Sequence[str]]) -> str:
    """Picks become a regular expression, so a reference matches them with `=~`."""
    values = {name: ".+" if ALL in picked else "|".join(picked) for name, picked in picks.items()}
    return interpolate(query, {name: Binding(value) for name, value in values.items()})


def smoothed_like(query: str, datasource: str, targets: Iterable[TargetResult]) -> list[str]:
    """The query with each fair rate window that the panel ran with, in place of `$window`."""
    if "$window" not in query:
        return [query]
    ran, found = " ".join(target.query for target in targets), []
    for text in _WINDOW.findall(ran):
        with suppress(HttpError):
            found.append(int(duration_seconds(text)))
    fair = [seconds for seconds in found if SHORTEST_WINDOW[datasource] <= seconds <= LONGEST_WINDOW]
    windows = list(dict.fromkeys(fair))[:MOST_WINDOWS] or [USUAL_WINDOW]
    queries = [query.replace("$window", f"{seconds}s") for seconds in windows]
    if datasource == "prometheus" and "irate" in ran:
        queries += [re.sub(r"\brate\(", "irate(", one) for one in queries]
    return queries


def run_reference(
    grafana: Handler, datasource: str, query: str, window: tuple[int, int], step_ms: int | None
) -> TargetResult:
    """With no step, at the end of the window alone."""
    target: dict[str, object] = {"query" if datasource == "tempo" else "expr": query, **LIST_LIMITS}
    if step_ms is None:
        target["instant"] = True
    elif step_ms:
        target |= dict.fromkeys(("interval", "step"), f"{step_ms}ms")
    panel = {"datasource": {"uid": datasource}, "targets": [target]}
    (result,) = DashboardView(grafana, {}, window[1], {}, window, MAX_POINTS).run(panel)
    if result.error:
        raise TaskError(f"the reference query {query!r} failed: {result.error}")
    return result.targets[0]
