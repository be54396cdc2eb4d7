"""What Grafana does to a dashboard that passes through the v1beta1 API."""

from typing import Any

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object

SCHEMA_VERSION = 42
DASHBOARD_DEFAULTS: Json = {
    "editable": True,
    "fiscalYearStartMonth": 0,
    "graphTooltip": 0,
    "links": [],
    "panels": [],
    "tags": [],
    "time": {"from": "now-6h", "to": "now"},
    "timepicker": {},
    "timezone": "",
    "weekStart": "",
}
_PANEL_DEFAULTS: Json = {
    "fieldConfig": {"defaults": {}, "overrides": []},
    "gridPos": {"x": 0, "y": 0, "h": 3, "w": 6},
    "links": [],
    "options": {},
    "targets": [{"refId": "A"}],
    "title": "",
    "transformations": [],
    "transparent": False,
}
_NOT_KEPT = ("__elements", "__inputs", "__requires", "iteration", "meta")
_LIBRARY_KEYS = ("id", "title", "gridPos", "libraryPanel")


def migrated(model: Json) -> Json:
    """With the dashboard's defaults and without its panels'. Steps before schema 41 are not run."""
    given = {key: value for key, value in model.items() if value is not None and key not in _NOT_KEPT}
    board: Json = DASHBOARD_DEFAULTS | given | {"schemaVersion": SCHEMA_VERSION}
    for key in ("annotations", "templating"):
        board[key] = {"list": []} | _without_nulls(as_object(board.get(key)))
    board["templating"]["list"] = [_variable(one) for one in as_list(board["templating"]["list"])]
    outdated = as_int(model.get("schemaVersion")) < SCHEMA_VERSION
    panels = [_panel(one, outdated) for one in as_list(board["panels"]) if isinstance(one, dict)]
    _number([one for panel in panels for one in (panel, *as_list(panel.get("panels")))])
    return board | {"panels": sorted(panels, key=_position)}


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _variable(variable: Any) -> Any:
    reloads = as_object(variable).get("type") in ("query", "datasource") and variable.get("refresh") != 0
    return {"options": []} | variable if reloads else variable


def _panel(given: Json, outdated: bool) -> Json:
    panel: Json = _without_nulls(given)
    if "libraryPanel" in panel:
        return {key: panel[key] for key in _LIBRARY_KEYS if key in panel}
    if isinstance(panel.get("fieldConfig"), dict):
        panel["fieldConfig"] = _PANEL_DEFAULTS["fieldConfig"] | panel["fieldConfig"]
    if "panels" in panel:
        panel["panels"] = [_panel(one, outdated) for one in as_list(panel["panels"]) if isinstance(one, dict)]
    targets = [one for one in as_list(panel.get("targets")) if isinstance(one, dict)]
    free = (name for name in "ABCDEFGHIJKLMNOPQRSTUVWXYZ" if all(one.get("refId") != name for one in targets))
    for target, name in zip([one for one in targets if "refId" not in one], free, strict=False):
        target["refId"] = name
    if outdated:
        _hide_from_tooltips(panel)
    return {key: value for key, value in panel.items() if _PANEL_DEFAULTS.get(key) != value}


def _hide_from_tooltips(panel: Json) -> None:
    """Schema 42: what an override hides from the graph is hidden from its tooltip too."""
    for override in as_list(as_object(panel.get("fieldConfig")).get("overrides")):
        for setting in map(as_object, as_list(as_object(override).get("properties"))):
            if setting.get("id") == "custom.hideFrom" and as_object(setting.get("value")).get("viz") is True:
                setting["value"]["tooltip"] = True


def _number(panels: list[Json]) -> None:
    highest, seen = max((as_int(one.get("id")) for one in panels), default=0), set()
    for panel in panels:
        if as_int(panel.get("id")) <= 0 or panel["id"] in seen:
            panel["id"] = highest = max(highest, 0) + 1
        seen.add(panel["id"])


def _position(panel: Json) -> tuple[int, int]:
    place = as_object(panel.get("gridPos"))
    return as_int(place.get("y")), as_int(place.get("x"))
