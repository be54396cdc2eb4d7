"""What running a panel gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.grafana.bodies import Json


@dataclass(frozen=True, slots=True, eq=False)
class PanelSeries:
    """`config` is the panel's field config for this series (unit, thresholds), with overrides applied."""

    labels: Mapping[str, str]
    legend: str
    times_ms: NDArray[np.int64]
    values: NDArray[np.float64]
    config: Json = field(default_factory=dict)
    ref_id: str = ""


@dataclass(frozen=True, slots=True)
class LogLine:
    time_ns: int
    line: str
    labels: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class TargetResult:
    """One query's own results, before any transformation. `query` is the text that the store ran.

    A `status` of 501 is a gap of ours, not the panel's.
    """

    ref_id: str
    datasource_type: str = ""
    datasource_uid: str = ""
    query: str = ""
    start_ms: int = 0
    end_ms: int = 0
    step_ms: int = 0
    instant: bool = False
    error: str | None = None
    status: int = 200
    format: str = ""
    series: tuple[PanelSeries, ...] = ()
    logs: tuple[LogLine, ...] = ()
    trace_ids: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Stat:
    """One number on a stat, gauge, bar gauge, pie chart or table."""

    labels: Mapping[str, str]
    legend: str
    calc: str
    value: float | None
    config: Json = field(default_factory=dict, compare=False)
    ref_id: str = ""


@dataclass(frozen=True, slots=True)
class PanelResult:
    """One copy of a panel.

    `repeat` maps the variables that the row and the panel repeat over to this copy's values. `error` is
    the panel's own, or else its first failed target's. `series`, `stats`, `logs` and `trace_ids` are what
    the viewer sees, after the transformations whose ids are listed.
    """

    title: str
    repeat: Mapping[str, str] = field(default_factory=dict)
    targets: tuple[TargetResult, ...] = ()
    stats: tuple[Stat, ...] = ()
    transformations: tuple[str, ...] = ()
    error: str | None = None
    status: int = 200
    series: tuple[PanelSeries, ...] = ()
    logs: tuple[LogLine, ...] = ()
    trace_ids: tuple[str, ...] = ()
