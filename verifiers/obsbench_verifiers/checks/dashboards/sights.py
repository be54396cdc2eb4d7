"""A sight: what one viewer sees of one panel, with every copy that repeating makes of it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import references
from obsbench_environment.grafana.panels import ALL, DashboardView, PanelResult, PlacedPanel, TargetResult
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.dashboards.lines import says
from obsbench_verifiers.checks.dashboards.views import View, variable_name
from obsbench_verifiers.checks.saved import Wrong, failure


@dataclass(frozen=True)
class Sight:
    """`ran` includes the hidden queries that feed the panel's expressions."""

    view: View
    picks: Mapping[str, Sequence[str]]
    placed: PlacedPanel
    copies: Sequence[PanelResult]
    ran: Sequence[TargetResult]

    @property
    def panel(self) -> Json:
        return self.placed.panel

    def titled_values(self, copy: PanelResult) -> dict[str, str]:
        """The values of this copy that its title, or its row's, tells a viewer."""
        in_row = references(as_text((self.placed.row or {}).get("title")))
        return {name: one for name, one in copy.repeat.items() if name in in_row or says(copy.title, (one,))}


def targets_of(panel: Json) -> list[Json]:
    return [as_object(target) for target in as_list(panel.get("targets"))]


def with_each_target(placed: PlacedPanel, settings: Mapping[str, Any]) -> PlacedPanel:
    targets = [target | dict(settings) for target in targets_of(placed.panel)]
    return replace(placed, panel=placed.panel | {"targets": targets})


def sight_of(opened: DashboardView, placed: PlacedPanel, view: View, loki_tables: bool) -> Sight:
    for variable in opened.variables.values():
        if variable.refused_pick:
            raise Wrong(
                f"a dropdown {quote(variable.name)}", f"a viewer cannot pick that, as {variable.error}"
            )
    copies = unhidden = opened.run(placed, loki_tables)
    for copy in copies:
        if copy.error:
            raise failure("it", copy.error, copy.status)
    if any(target.datasource_type == "__expr__" for target in copies[0].targets):
        unhidden = opened.run(with_each_target(placed, {"hide": False}))
    return Sight(view, view.pick, placed, copies, [target for copy in unhidden for target in copy.targets])


def for_each_pick(
    sight: Sight, opened: DashboardView, dashboard: Mapping[str, Any], asked: str
) -> Iterator[Sight]:
    """Where the request was for a repeat: the copies of each picked value, which must say whose they are."""
    name, picked = variable_name(dashboard, asked), sight.view.pick[asked]
    values = opened.variables[name].values if ALL in picked else picked
    if Counter(copy.repeat.get(name) for copy in sight.copies).keys() != set(values):
        raise Wrong(f"{len(sight.copies)} of it", f"there must be one for each {asked} that is picked")
    for value in values:
        copies = [copy for copy in sight.copies if copy.repeat[name] == value]
        if name not in sight.titled_values(copies[0]):
            raise Wrong(f"the title {quote(copies[0].title)}", f"it does not say that this is {value}")
        yield replace(sight, picks={**sight.picks, asked: [value]}, copies=copies)
