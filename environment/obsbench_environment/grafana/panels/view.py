"""A dashboard as one viewer has it open."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, tzinfo
from itertools import product
from math import prod
from types import MappingProxyType
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels import display
from obsbench_environment.grafana.panels.data import Frame, Frames
from obsbench_environment.grafana.panels.formats import in_browser
from obsbench_environment.grafana.panels.layout import PlacedPanel, walk_panels
from obsbench_environment.grafana.panels.library import with_library_panels
from obsbench_environment.grafana.panels.references import REUSED, named, resolve
from obsbench_environment.grafana.panels.results import PanelResult, TargetResult
from obsbench_environment.grafana.panels.runner import PanelRun, Scene, time_bindings
from obsbench_environment.grafana.panels.transformations import enabled_steps, transform
from obsbench_environment.grafana.panels.variables import Variable, VariableLoader, check_usable
from obsbench_environment.grafana.query.intervals import interval_macros, panel_interval
from obsbench_environment.grafana.query.model import Sources
from obsbench_environment.grafana.times import resolve_ms
from obsbench_environment.wire import Handler, HttpError

MAX_COPIES = 200


def _zone(name: str) -> tzinfo:
    """The viewer's browser is in UTC."""
    try:
        return ZoneInfo(name) if "/" in name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC


def _with_data(target: TargetResult, frames: Sequence[Frame]) -> TargetResult:
    own = display.shown(PanelResult("", targets=(target,)), {}, Frames(frames), {})
    return replace(target, series=() if own.trace_ids else own.series, logs=own.logs, trace_ids=own.trace_ids)


class DashboardView:
    """`selected` is what the viewer picks, by variable name; `"$__all"` is All.

    `now` and `time_range` are epoch seconds. A range that ends at `now` counts as relative, like "last 3
    hours", so a panel's own `timeFrom` applies to it. `max_data_points` stands for a panel's width.
    Nothing in the dashboard makes this raise: see `error`, here and on variables, panels and targets.
    """

    def __init__(
        self,
        grafana: Handler,
        dashboard: Mapping[str, Any],
        now: int,
        selected: Mapping[str, str | Sequence[str]] = MappingProxyType({}),
        time_range: tuple[int, int] | None = None,
        max_data_points: int = 1000,
    ) -> None:
        self._grafana = grafana
        self.panels = walk_panels(dashboard)
        self.variables: Mapping[str, Variable] = {}
        self._scene: Scene | HttpError
        try:
            if not isinstance(dashboard, Mapping):
                raise HttpError(400, "the dashboard must be an object")
            self._scene = _open(grafana, dashboard, now, selected, time_range, max_data_points)
            self.variables = self._scene.variables
        except HttpError as error:
            self._scene = error

    @property
    def error(self) -> str | None:
        return self._scene.message if isinstance(self._scene, HttpError) else None

    def run(self, panel: PlacedPanel | Mapping[str, Any], loki_tables: bool = True) -> list[PanelResult]:
        """One result for each copy that repeating makes, and so always at least one.

        The browser turns Loki's instant results into a table. Without `loki_tables` they stay series.
        """
        if not isinstance(panel, PlacedPanel):
            if not isinstance(panel, Mapping):
                return [PanelResult("", error="the panel must be an object", status=400)]
            panel = next((p for p in self.panels if p.panel is panel), None) or next(
                (p for p in self.panels if p.panel == panel), PlacedPanel(dict(panel))
            )
        panel = replace(panel, panel=self._loaded(panel.panel))
        scene, title = self._scene, as_text(panel.panel.get("title"))
        if isinstance(scene, HttpError):
            return [PanelResult(title, error=scene.message, status=scene.status)]
        try:
            return [
                self._run_copy(scene, panel.panel, repeat, loki_tables) for repeat in self._repeats(panel)
            ]
        except HttpError as error:
            return [PanelResult(title, error=error.message, status=error.status)]

    def _repeats(self, placed: PlacedPanel) -> list[dict[str, str]]:
        names = dict.fromkeys(as_text(holder.get("repeat")) for holder in (placed.row or {}, placed.panel))
        variables = [self.variables[name] for name in names if name in self.variables]
        for variable in variables:
            check_usable(variable)
        choices = [[(variable.name, value) for value in variable.values or ("",)] for variable in variables]
        if prod(map(len, choices)) > MAX_COPIES:
            raise HttpError(400, f"the panel repeats more than {MAX_COPIES} times")
        return [dict(choice) for choice in product(*choices)]

    def _loaded(self, panel: Json) -> Json:
        (loaded,) = with_library_panels(self._grafana, {"panels": [panel]})["panels"]
        return as_object(loaded)

    def _queried(self, panel: Json) -> Json:
        """The panel whose queries this one shows: itself, unless it reuses another's."""
        if uid := as_text(as_object(panel.get("libraryPanel")).get("uid")):
            raise HttpError(404, f"Unable to load library panel: {uid}")
        if named(panel.get("datasource")) != REUSED:
            return panel
        wanted = [as_object(target).get("panelId") for target in as_list(panel.get("targets"))[:1]]
        for placed in self.panels:
            if [placed.panel.get("id")] == wanted and named(placed.panel.get("datasource")) != REUSED:
                return self._loaded(placed.panel)
        raise HttpError(400, "Could not find source panel")

    def _run_copy(self, scene: Scene, panel: Json, repeat: dict[str, str], loki_tables: bool) -> PanelResult:
        bindings = {
            **scene.bindings,
            **{name: self.variables[name].binding(only) for name, only in repeat.items()},
        }
        result = PanelResult(
            interpolate(as_text(panel.get("title")), bindings, "text"),
            repeat,
            transformations=tuple(as_text(step.get("id")) for step in enabled_steps(panel)),
        )
        try:
            source = self._queried(panel)
            found = [
                (one, list(map(Frame.read, sent))) for one, sent in PanelRun(scene, source, bindings).run()
            ]
            result = replace(result, targets=tuple(_with_data(one, frames) for one, frames in found))
            frames = in_browser(found, loki_tables)
            if source is not panel and as_object(panel["targets"][0]).get("withTransforms"):
                frames = transform(frames, source, bindings)
            result = display.shown(result, panel, transform(frames, panel, bindings), bindings)
        except HttpError as error:
            return replace(result, error=error.message, status=error.status)
        failed = next((target for target in result.targets if target.error), None)
        return replace(result, error=failed.error, status=failed.status) if failed else result


def _open(
    grafana: Handler,
    dashboard: Mapping[str, Any],
    now: int,
    selected: Mapping[str, str | Sequence[str]],
    time_range: tuple[int, int] | None,
    max_data_points: int,
) -> Scene:
    zone, now_ms = _zone(as_text(dashboard.get("timezone"))), now * 1000
    if time_range:
        start, end, is_relative = time_range[0] * 1000, time_range[1] * 1000, time_range[1] == now
    else:
        saved = as_object(dashboard.get("time"))
        since, until = as_text(saved.get("from")) or "now-6h", as_text(saved.get("to")) or "now"
        start, end = resolve_ms(since, now_ms, zone=zone), resolve_ms(until, now_ms, round_up=True, zone=zone)
        is_relative = since.startswith("now")
    if end < start:
        raise HttpError(400, "the dashboard's time range ends before it starts")
    sources = Sources.behind(grafana)
    bindings = time_bindings(start, end) | {
        "__dashboard": Binding(as_text(dashboard.get("title"))),
        "__dashboard.uid": Binding(as_text(dashboard.get("uid"))),
        "__org": Binding("1"),
    }
    models = as_list(as_object(dashboard.get("templating")).get("list"))
    # A variable's query has an interval of its own, which panels must not see.
    macros = interval_macros(panel_interval(end - start, max_data_points, 1000))
    for_variables = bindings | {name: Binding(value) for name, value in macros.items()}
    variables = VariableLoader(grafana, sources, (start, end), for_variables, selected).load(models)
    bindings |= {name: variable.binding() for name, variable in variables.items()}
    filters: dict[str, list[Json]] = {}
    for model in map(as_object, models):
        listed = [as_object(one) for key in ("baseFilters", "filters") for one in as_list(model.get(key))]
        if model.get("type") == "adhoc" and listed:
            filters.setdefault(resolve(sources, model.get("datasource"), bindings)["uid"], listed)
    return Scene(
        grafana,
        sources,
        now_ms,
        zone,
        (start, end),
        is_relative,
        max_data_points,
        variables,
        bindings,
        filters,
    )
