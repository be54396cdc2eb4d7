"""Runs a saved dashboard the way Grafana's front end does, through any Grafana."""

from obsbench_environment.grafana.panels.layout import PlacedPanel, walk_panels
from obsbench_environment.grafana.panels.library import with_library_panels
from obsbench_environment.grafana.panels.results import (
    LogLine,
    PanelResult,
    PanelSeries,
    Stat,
    TargetResult,
)
from obsbench_environment.grafana.panels.variables import ALL, Option, Variable
from obsbench_environment.grafana.panels.view import DashboardView

__all__ = [
    "ALL",
    "DashboardView",
    "LogLine",
    "Option",
    "PanelResult",
    "PanelSeries",
    "PlacedPanel",
    "Stat",
    "TargetResult",
    "Variable",
    "walk_panels",
    "with_library_panels",
]
