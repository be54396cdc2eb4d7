"""Where a dashboard's panels are."""

from collections.abc import Mapping
from dataclasses import dataclass

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object


@dataclass(frozen=True, slots=True)
class PlacedPanel:
    """A panel's JSON, and that of the row it is under."""

    panel: Json
    row: Json | None = None


def _objects(values: object) -> list[Json]:
    return [value for value in as_list(values) if isinstance(value, dict)]


def walk_panels(dashboard: object) -> list[PlacedPanel]:
    """Every panel but the rows themselves, from the top down, including those inside collapsed rows."""
    dashboard = as_object(dict(dashboard) if isinstance(dashboard, Mapping) else None)
    panels = _objects(dashboard.get("panels"))
    # Grafana sorts by position before it decides which row a panel is under.
    if all(isinstance(panel.get("gridPos"), dict) for panel in panels):
        panels.sort(key=lambda panel: (as_int(panel["gridPos"].get("y")), as_int(panel["gridPos"].get("x"))))
    placed: list[PlacedPanel] = []
    open_row = None
    for panel in panels:
        if panel.get("type") != "row":
            placed.append(PlacedPanel(panel, open_row))
        elif panel.get("collapsed"):
            placed += [PlacedPanel(child, panel) for child in _objects(panel.get("panels"))]
            open_row = None
        else:
            open_row = panel
    # Before schema version 16, rows held the panels. Grafana migrates them on load.
    if as_int(dashboard.get("schemaVersion")) < 16:
        for row in _objects(dashboard.get("rows")):
            placed += [PlacedPanel(child, row) for child in _objects(row.get("panels"))]
    return placed
