"""What the browser makes of frames: legends, field config, and the numbers on a stat."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels.patterns import Pattern
from obsbench_environment.grafana.panels.results import LogLine, PanelSeries, Stat, TargetResult
from obsbench_environment.grafana.query.frames import Column, Floats, columns_of, label_text
from obsbench_environment.wire import HttpError, Unsupported

STAT_PANELS = ("stat", "gauge", "bargauge", "piechart", "singlestat")
MAX_OVERRIDES = 200

# These see only the values that are not null or NaN.
_CALCS: dict[str, Callable[[Floats], Any]] = {
    "lastNotNull": lambda values: values[-1],
    "firstNotNull": lambda values: values[0],
    "min": np.min,
    "max": np.max,
    "mean": np.mean,
    "median": np.median,
    "sum": np.sum,
    "range": np.ptp,
    "diff": lambda values: values[-1] - values[0],
    "diffperc": lambda values: (values[-1] - values[0]) / values[0] * 100,
    # A fall is a counter's reset.
    "delta": lambda values: np.where(np.diff(values) < 0, values[1:], np.diff(values)).sum(),
    "changeCount": lambda values: np.count_nonzero(np.diff(values)),
    "distinctCount": lambda values: len(np.unique(values)),
    "variance": np.var,
    "stdDev": np.std,
    "logmin": lambda values: values[values > 0].min(initial=np.inf),
}
_RAW_CALCS: dict[str, Callable[[Floats], Any]] = {
    "last": lambda values: values[-1],
    "first": lambda values: values[0],
    "count": len,
    "countAll": len,
}
_ALIASES = {"avg": "mean", "total": "sum", "current": "lastNotNull"}
_UNSUPPORTED_CALCS = ("step", "allIsZero", "allIsNull", "allValues", "uniqueValues")


def _with_frames(target: TargetResult, frames: Sequence[Json], only_label: str | None) -> TargetResult:
    series: list[PanelSeries] = []
    logs: list[LogLine] = []
    trace_ids: list[str] = []
    for frame in frames:
        columns = {column.name: column for column in columns_of(frame)}
        if columns.keys() >= {"Line", "tsNs", "labels"}:
            rows = zip(*(columns[name].values for name in ("tsNs", "Line", "labels")), strict=True)
            logs += [LogLine(int(time), line, labels) for time, line, labels in rows]
        elif "traceID" in columns and columns["traceID"].type == "string":
            trace_ids += [trace_id.zfill(32) for trace_id in columns["traceID"].values]
        else:
            series += _series(list(columns_of(frame)), target.end_ms, only_label)
    return replace(target, series=tuple(series), logs=tuple(logs), trace_ids=tuple(dict.fromkeys(trace_ids)))


def _series(columns: Sequence[Column], end_ms: int, only_label: str | None) -> Iterator[PanelSeries]:
    times = next((column.values for column in columns if column.type == "time"), None)
    for column in columns:
        if column.type == "number" and len(column.values):
            times_ms = np.full(len(column.values), end_ms) if times is None else np.array(times, np.int64)
            labels = dict(sorted(column.labels or ()))
            yield PanelSeries(labels, _legend(column, labels, only_label), times_ms, column.values)


def _legend(column: Column, labels: Mapping[str, str], only_label: str | None) -> str:
    if name := as_text(as_object(column.config).get("displayNameFromDS")):
        return name
    name = "" if column.name in ("Value", labels.get("__name__")) else column.name
    shown = "" if not labels else labels[only_label] if only_label else label_text(labels)
    return f"{name} {shown}".strip() or column.name


def shown_targets(
    panel: Json, found: Sequence[tuple[TargetResult, Sequence[Json]]], bindings: Mapping[str, Binding]
) -> tuple[TargetResult, ...]:
    """Adds each target's data. Where the panel has only one label, its value is the automatic legend."""
    fields = [
        field for _, frames in found for frame in frames for field in as_list(frame["schema"].get("fields"))
    ]
    names = {name for field in fields for name in as_object(field.get("labels"))}
    only_label = names.pop() if len(names) == 1 else None
    config = as_object(panel.get("fieldConfig"))
    overrides = [as_object(override) for override in as_list(config.get("overrides"))]
    if len(overrides) > MAX_OVERRIDES:
        raise HttpError(400, f"the panel has more than {MAX_OVERRIDES} overrides")
    targets = []
    for target, frames in found:
        target = _with_frames(target, frames, only_label)
        configs = [_config(as_object(config.get("defaults")), overrides, target, s) for s in target.series]
        series = (_configured(one, own, bindings) for one, own in zip(target.series, configs, strict=True))
        targets.append(replace(target, series=tuple(series)))
    return tuple(targets)


def _applies(matcher: Json, target: TargetResult, series: PanelSeries) -> bool:
    kind, options = matcher.get("id"), matcher.get("options")
    if kind == "byRegexp":
        return bool(as_text(options) and Pattern(as_text(options)).matches(series.legend))
    if kind == "byNames":
        listed = series.legend in as_list(as_object(options).get("names"))
        return listed != (as_object(options).get("mode") == "exclude")
    if kind == "byName":
        return options in (series.legend, series.labels.get("__name__", "Value"))
    return (kind, options) in (("byFrameRefID", target.ref_id), ("byType", "number"))


def _config(defaults: Json, overrides: Sequence[Json], target: TargetResult, series: PanelSeries) -> Json:
    config = dict(defaults)
    for override in overrides:
        if _applies(as_object(override.get("matcher")), target, series):
            for setting in map(as_object, as_list(override.get("properties"))):
                key, _, inner = as_text(setting.get("id")).partition(".")
                value = setting.get("value")
                config[key] = as_object(config.get(key)) | {inner: value} if inner else value
    return config


def _configured(series: PanelSeries, config: Json, bindings: Mapping[str, Binding]) -> PanelSeries:
    legend = series.legend
    if template := as_text(config.get("displayName")):
        own = {f"__field.labels.{name}": value for name, value in series.labels.items()}
        own |= dict.fromkeys(("__field.displayName", "__field.name", "__series.name"), legend)
        legend = interpolate(template, {**bindings, **{name: Binding(value) for name, value in own.items()}})
    return replace(series, legend=legend, config=config)


def _calculated(calc: str, values: Floats) -> float | None:
    name, numbers = _ALIASES.get(calc, calc), values[~np.isnan(values)]
    if name in _UNSUPPORTED_CALCS:
        raise Unsupported(f"the {name} calculation")
    if name in _RAW_CALCS:
        value = _RAW_CALCS[name](values)
    elif re.fullmatch(r"p[1-9][0-9]?", name):
        value = (
            np.sort(numbers)[int((len(numbers) - 1) * int(name[1:]) / 100 + 0.5)] if len(numbers) else np.nan
        )
    elif name in _CALCS:
        with np.errstate(all="ignore"):
            value = _CALCS[name](numbers) if len(numbers) else np.nan
    else:
        raise HttpError(400, f'unknown calculation "{calc}" in reduceOptions.calcs')
    return None if np.isnan(value) else float(value)


def stats(panel: Json, series: Sequence[PanelSeries]) -> tuple[Stat, ...]:
    """Empty unless the panel is of a kind that shows single numbers."""
    if panel.get("type") not in STAT_PANELS:
        return ()
    options = as_object(as_object(panel.get("options")).get("reduceOptions"))
    if fields := as_text(options.get("fields")):
        pattern = Pattern(fields)
        series = [one for one in series if fields == "Value" or pattern.matches(one.legend)]
    if options.get("values"):
        every = [Stat(s.labels, s.legend, "values", float(value)) for s in series for value in s.values]
        return tuple(every[: max(as_int(options.get("limit")), 0) or 25])
    calcs = dict.fromkeys(filter(None, map(as_text, as_list(options.get("calcs"))))) or {"lastNotNull": None}
    return tuple(
        Stat(s.labels, s.legend, calc, _calculated(calc, s.values)) for s in series for calc in calcs
    )
