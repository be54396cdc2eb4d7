"""`panel`: a saved panel shows what the reference query does, whatever a viewer picks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import product
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveFloat, model_validator

from obsbench_environment.grafana.bodies import as_object, as_text
from obsbench_environment.grafana.panels import PlacedPanel, walk_panels
from obsbench_environment.grafana.panels.transformations import enabled_steps
from obsbench_environment.grafana.times import prometheus_duration
from obsbench_verifiers.checks.base import Case, Finding, quote
from obsbench_verifiers.checks.dashboards import (
    fixed_lists,
    legibility,
    lists,
    moments,
    reference,
    screen,
    thresholds,
)
from obsbench_verifiers.checks.dashboards.lines import Names, Points, pair_up, points_of
from obsbench_verifiers.checks.dashboards.sights import Sight, for_each_pick, sight_of, targets_of
from obsbench_verifiers.checks.dashboards.views import DashboardCheck, Texts, View, variable_name
from obsbench_verifiers.checks.saved import Wrong, few, same_title

PANEL_TYPES = {
    "graph": ("timeseries", "graph", "barchart"),
    "number": ("stat", "gauge", "bargauge", "singlestat"),
    "logs": ("logs", "table"),
    "traces": ("table",),
}
MOST_STEPS = 2
LONGEST_STEP_MS = 86_400_000
# A graph's step may be this many seconds, or that share of the time range.
FAIR_STEP = 900
FEWEST_POINTS = 12


@dataclass
class _Viewing:
    """One saved panel, and what has been seen of it so far."""

    case: Case
    dashboard: Mapping[str, Any]
    placed: PlacedPanel
    loki_tables: bool
    listed: int = 0
    drawn: list[screen.Drawn] = field(default_factory=list)
    names: set[Names] = field(default_factory=set)


@contextmanager
def _seen_in(view: View, case: Case) -> Iterator[None]:
    try:
        yield
    except Wrong as wrong:
        raise Wrong(f"{wrong.got} ({view.described(case)})", wrong.why) from None


class Panel(DashboardCheck):
    revision: ClassVar[int] = 2

    title: str
    shows: Literal["graph", "number", "logs", "traces"] = "graph"
    # Where the request names the visualisation.
    types: Texts = ()
    datasource: Literal["prometheus", "loki", "tempo"] = "prometheus"
    # Each fair reading. `$window` is the panel's own rate window, and `$name` a viewer's pick.
    query: Texts = ()
    # In place of `query`, where lines have no label to tell them apart: each one's name and query.
    lines: Mapping[str, str] = {}
    # The reference's, as Grafana names it.
    unit: str = ""
    within: PositiveFloat = 0.02
    views: Annotated[Sequence[View], Field(min_length=1)] = (View(last=1800), View())
    thresholds: Sequence[float | str] = ()
    # Legends must be written for people, not be the raw label set.
    tidy_legend: bool = False
    # Where the reference's number is 0, the panel must say so, and not leave it out.
    zeros: bool = False
    row: str | None = None
    # The variable over which the panel repeats, or with `row`, its row.
    repeat: str | None = None

    @model_validator(mode="after")
    def _has_one_reference(self) -> "Panel":
        if bool(self.query) == bool(self.lines):
            raise ValueError("it needs either `query` or `lines`")
        if self.zeros and self.shows != "number":
            raise ValueError("`zeros` is for a panel that shows numbers")
        return self

    def expected(self, case: Case) -> str:
        queries = " and ".join(self.lines.values()) or self.query[0]
        return f"a panel {quote(self.title)} that shows the same as {quote(queries)}"

    def judge(self, case: Case) -> Finding:
        try:
            for dashboard in self.dashboards(case):
                for placed in few(self.named_in(dashboard), f"panel {quote(self.title)}"):
                    self._require_panel(case, dashboard, placed)
                    self._require_place(dashboard, placed)
        except Wrong as wrong:
            return Finding(False, wrong.got, wrong.why)
        return Finding(True, "such a panel", f"it agrees with the data in {len(self.views)} views")

    def named_in(self, dashboard: Mapping[str, Any]) -> list[PlacedPanel]:
        return [one for one in walk_panels(dashboard) if same_title(one.panel.get("title"), self.title)]

    def _require_panel(self, case: Case, dashboard: Mapping[str, Any], placed: PlacedPanel) -> None:
        panel, types = placed.panel, self.types or PANEL_TYPES[self.shows]
        if uid := as_object(panel.get("libraryPanel")).get("uid"):
            raise Wrong(f"a reference to the library panel {quote(uid)}", "there is no such library panel")
        if panel.get("type") not in types:
            raise Wrong(f"the type {quote(panel.get('type'))}", f"it must be {' or '.join(types)}")
        legibility.require_room(panel, self.shows == "number")
        if self.shows in ("logs", "traces"):
            placed = lists.without_limits(placed, self.shows == "logs")
        # The browser makes a table of Loki's instant results, but the API shows an agent only series. So
        # both readings are fair, and a failure is explained by the one that the panel was written for.
        shows_rows = as_object(as_object(panel.get("options")).get("reduceOptions")).get("values")
        as_tables = bool(shows_rows or enabled_steps(panel) or panel.get("type") == "table")
        try:
            self._require_data(_Viewing(case, dashboard, placed, as_tables))
        except Wrong:
            if any(one.get("instant") or one.get("queryType") == "instant" for one in targets_of(panel)):
                with suppress(Wrong):
                    return self._require_data(_Viewing(case, dashboard, placed, not as_tables))
            raise

    def _require_data(self, viewing: _Viewing) -> None:
        sights = [self._require_view(viewing, view) for view in self.views]
        if not (viewing.listed or viewing.drawn):
            raise Wrong("a panel that is empty in every view", "it must show data")
        if self.shows == "number" and self.query and all(map(moments.is_current_value, self.query)):
            self._require_current(viewing, sights[0])
        legibility.require_enough_decimals(viewing.drawn)
        if self.shows == "number":
            legibility.require_fitting_scale(viewing.placed.panel, viewing.drawn)
        self._require_no_list(viewing)

    def _require_view(self, viewing: _Viewing, view: View) -> Sight:
        case, dashboard = viewing.case, viewing.dashboard
        with _seen_in(view, case):
            opened = view.open(case, dashboard)
            whole = sight_of(opened, viewing.placed, view, viewing.loki_tables)
            for sight in for_each_pick(whole, opened, dashboard, self.repeat) if self.repeat else [whole]:
                if self.shows in ("logs", "traces"):
                    self._compare_lists(viewing, sight)
                else:
                    self._compare_lines(viewing, sight)
            self._require_time_range(case, whole)
        return whole

    def _require_time_range(self, case: Case, sight: Sight) -> None:
        start, end = sight.view.window(case)
        for target in sight.ran:
            if target.end_ms != end * 1000 or (target.start_ms != start * 1000 and self.shows != "number"):
                own = {key: sight.panel[key] for key in ("timeFrom", "timeShift") if sight.panel.get(key)}
                raise Wrong(f"a time range of its own, {quote(own)}", "it must follow the dashboard's")
            step = target.step_ms // 1000
            if self.shows == "graph" and step > max(FAIR_STEP, sight.view.last / FEWEST_POINTS):
                raise Wrong(f"one point every {prometheus_duration(step)}", "that is too few for a graph")

    def _require_current(self, viewing: _Viewing, sight: Sight) -> None:
        """A maximum or a mean of the time range can equal the current value, and a wider sum can too."""
        case, dashboard = viewing.case, viewing.dashboard
        opened = sight.view.open(case, dashboard, moments.with_another_past)
        again = opened.run(viewing.placed, viewing.loki_tables)
        if [copy.stats for copy in again] != [copy.stats for copy in sight.copies]:
            how = {stat.calc for copy in sight.copies for stat in copy.stats} - {
                "last",
                "lastNotNull",
                "values",
            }
            got = f"the {' and '.join(sorted(how)) or 'result of a calculation'} over the time range"
            raise Wrong(got, "it must show the value at the end of the range")
        if self.datasource == "prometheus":
            for view in moments.telling_moments(case, self.query[0], sight, self.within):
                # What was picked may not have existed then.
                if not any(one.error for one in view.open(case, dashboard).variables.values()):
                    self._require_view(viewing, view)

    def _require_no_list(self, viewing: _Viewing) -> None:
        """Where the reference finds its series in the data, the panel must too."""
        panel = viewing.placed.panel
        texts = [
            as_text(one.get(key)) for one in targets_of(panel) for key in ("expr", "query", "expression")
        ]
        written = [one for text in texts for one in fixed_lists.literals(text, matchers_only=True)]
        written += fixed_lists.filter_values(panel)
        asked = " ".join([*self.query, *self.lines, *self.lines.values()])
        names = {name for names in viewing.names for name in names if name not in asked}
        new = fixed_lists.new_names(names) | {one for name in names for one in (f"{name}zq", f"zq{name}")}
        if names and (fixed := fixed_lists.fixed_among(written, names, new)):
            raise Wrong(f"series that are picked by name, with {quote(fixed)}", "a new one would not appear")

    def _require_place(self, dashboard: Mapping[str, Any], placed: PlacedPanel) -> None:
        if self.row is None:
            return
        row = placed.row or {}
        if not row or not same_title(row.get("title"), self.row):
            got = f"it under the row {quote(row.get('title'))}" if row else "it under no row"
            raise Wrong(got, f"it belongs under {quote(self.row)}")
        if self.repeat and row.get("repeat") != variable_name(dashboard, self.repeat):
            raise Wrong("a row that does not repeat", f"each {self.repeat} needs its own")

    def _compare_lists(self, viewing: _Viewing, sight: Sight) -> None:
        grafana, window = viewing.case.probe(None), sight.view.window(viewing.case)
        texts = (reference.with_picks(query, sight.picks) for query in self.query)
        readings = [reference.run_reference(grafana, self.datasource, text, window, 0) for text in texts]
        viewing.listed += lists.compare(sight, readings, self.shows == "logs")

    def _compare_lines(self, viewing: _Viewing, sight: Sight) -> None:
        as_numbers = self.shows == "number"
        copies = screen.drawn(sight, self.unit, as_numbers)
        drawn, wanted = [one for copy in copies for one in copy], self._wanted(viewing.case, sight)
        viewing.names |= pair_up([one.line for one in drawn], wanted, self.within).keys()
        viewing.drawn += drawn
        for names in (names for names, readings in wanted.items() if self.zeros and not any(readings)):
            screen.require_zero(sight, names)
        for copy in copies:
            legibility.require_legible(sight.panel, copy, as_numbers, self.tidy_legend)
        for one in drawn:
            if self.tidy_legend and '="' in one.line.legend:
                raise Wrong(f"the legend {quote(one.line.legend)}", "that is the raw label set")
            if self.thresholds:
                thresholds.require(sight.panel, one.config, one.conversion, self.thresholds, not as_numbers)

    def _wanted(self, case: Case, sight: Sight) -> dict[Names, list[Points]]:
        """Each line under every fair reading."""
        wanted: dict[Names, list[Points]] = {}
        for name, queries in {key: [text] for key, text in self.lines.items()}.items() or [("", self.query)]:
            texts = [
                reference.with_picks(text, sight.picks)
                for query in queries
                for text in reference.smoothed_like(query, self.datasource, sight.ran)
            ]
            readings = []
            for text, (window, step) in product(texts, self._grids(case, sight)):
                found = reference.run_reference(case.probe(None), self.datasource, text, window, step)
                readings.append(
                    {
                        tuple(filter(None, (name, *series.labels.values()))): points_of(
                            series.times_ms.tolist() if step else [screen.NUMBER], series.values.tolist()
                        )
                        for series in found.series
                    }
                )
            for names in dict.fromkeys(names for reading in readings for names in reading):
                wanted[names] = [reading.get(names, {}) for reading in readings]
        return wanted

    def _grids(self, case: Case, sight: Sight) -> list[tuple[tuple[int, int], int | None]]:
        """The windows and steps at which the reference is comparable with this panel."""
        start, end = sight.view.window(case)
        ranged = (target.step_ms for target in sight.ran if not target.instant)
        steps = [ms for ms in dict.fromkeys(ranged) if 0 < ms <= LONGEST_STEP_MS][:MOST_STEPS]
        if self.shows == "graph":
            return [((start, end), step) for step in steps or [60_000]]
        windows = [(start, end)]
        for step in (ms // 1000 for ms in steps if 1000 <= ms <= reference.LONGEST_WINDOW * 1000):
            # A range query ends on a multiple of its step, and its first point looks one step back.
            last = end - end % step
            windows += [(last - sight.view.last, last), (start - start % step - step, last)]
        return [(window, None) for window in dict.fromkeys(windows)]
