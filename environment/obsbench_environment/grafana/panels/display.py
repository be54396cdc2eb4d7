"""What a visualisation makes of frames: their field config, and its lines, numbers, log lines or traces."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels.data import Field, Frame, Frames, is_number, number_of, text_of
from obsbench_environment.grafana.panels.matchers import field_matcher
from obsbench_environment.grafana.panels.reducers import reduced
from obsbench_environment.grafana.panels.results import LogLine, PanelResult, PanelSeries, Stat
from obsbench_environment.grafana.panels.transformations.shapes import split
from obsbench_environment.wire import HttpError

STAT_PANELS = ("stat", "gauge", "bargauge", "piechart", "singlestat")
MAX_OVERRIDES = 200
DEFAULT_VALUES = 25
_LOG_INTERNALS = ("tsNs", "id", "labelTypes")


def _with_config(frames: Frames, panel: Json) -> Frames:
    """The panel's defaults give way to a field's own config, and both to the overrides."""
    config = as_object(panel.get("fieldConfig"))
    defaults, overrides = (
        as_object(config.get("defaults")),
        list(map(as_object, as_list(config.get("overrides")))),
    )
    if len(overrides) > MAX_OVERRIDES:
        raise HttpError(400, f"the panel has more than {MAX_OVERRIDES} overrides")
    matchers = [field_matcher(as_object(override.get("matcher")), frames) for override in overrides]

    def configured(one: Field, frame: Frame) -> Field:
        own = defaults | one.config | {"automaticName": frames.name_of(one, frame)}
        for override, matches in zip(overrides, matchers, strict=True):
            for setting in map(as_object, as_list(override.get("properties")) if matches(one, frame) else ()):
                own = _with_setting(own, as_text(setting.get("id")).split(".", 2), setting.get("value"))
        return replace(one, config=own)

    return Frames(frame.having(configured(one, frame) for one in frame.fields) for frame in frames)


def _with_setting(config: Json, path: list[str], value: object) -> Json:
    key, *inner = path
    return config | {key: _with_setting(as_object(config.get(key)), inner, value) if inner else value}


def is_hidden(config: Json) -> bool:
    custom = as_object(config.get("custom"))
    return bool(as_object(custom.get("hideFrom")).get("viz") or custom.get("hidden"))


class _Screen:
    def __init__(self, panel: Json, frames: Frames, bindings: Mapping[str, Binding]) -> None:
        self._options, self._bindings = as_object(panel.get("options")), bindings
        self._is_table = panel.get("type") == "table"
        if all(frame.is_long for frame in frames) and panel.get("type") == "timeseries":
            frames = Frames(part for frame in frames for part in split(frame, frame.of_type("string")))
        self._frames = _with_config(frames, panel)
        if self._is_table:
            # A table shows one frame, and keeps the others behind a dropdown.
            index = as_int(self._options.get("frameIndex"))
            self._frames = Frames(self._frames[index : index + 1] or self._frames[:1])

    def _name(self, one: Field, frame: Frame, row: int | None = None) -> str:
        automatic, template = as_text(one.config.get("automaticName")), as_text(one.config.get("displayName"))
        if not template:
            return automatic
        own = {f"__field.labels.{name}": value for name, value in one.labels.items()}
        own |= {"__field.displayName": automatic, "__field.name": automatic}
        own |= {"__series.name": frame.name or automatic, "__field.labels": ", ".join(one.labels.values())}
        for index, other in enumerate(frame.fields if row is not None else ()):
            keys = (
                f"__cell_{index}",
                f"__data.fields.{other.name}",
                f"__data.fields[{index}]",
                f'__data.fields["{other.name}"]',
            )
            own |= dict.fromkeys(keys, text_of(other.values[row or 0]))
        return interpolate(
            template, {**self._bindings, **{name: Binding(text) for name, text in own.items()}}
        )

    def series(self) -> Iterator[PanelSeries]:
        for frame in self._frames:
            if times := frame.first("time"):
                moments = _numbers(times.values)
                rows = np.flatnonzero(np.abs(moments) < 2**53)
                times_ms = moments[rows].astype(np.int64)
                for one in frame.of_type("number") if len(rows) else ():
                    values = _numbers(one.values)[rows]
                    yield PanelSeries(
                        one.labels, self._name(one, frame), times_ms, values, one.config, frame.ref_id
                    )

    def _row_name(self, one: Field, frame: Frame, row: int) -> str:
        if one.config.get("displayName") and not self._is_table:
            return self._name(one, frame, row)
        texts = (
            other for other in frame.of_type("string") if not (self._is_table and is_hidden(other.config))
        )
        parts = [text for other in texts if other is not one and (text := text_of(other.values[row]))]
        needs_own = not parts or len(frame.of_type("number")) > 1
        return " ".join(parts + [self._name(one, frame)] * needs_own)

    def stats(self) -> Iterator[Stat]:
        options = (
            {"values": True, "limit": 10_000}
            if self._is_table
            else as_object(self._options.get("reduceOptions"))
        )
        chosen = (
            {"id": "byRegexp", "options": options["fields"]} if options.get("fields") else {"id": "numeric"}
        )
        matches, left = (
            field_matcher(chosen, self._frames),
            max(as_int(options.get("limit")), 0) or DEFAULT_VALUES,
        )
        calcs = dict.fromkeys(filter(None, map(as_text, as_list(options.get("calcs"))))) or ["lastNotNull"]
        for frame in self._frames:
            for one in (one for one in frame.of_type("number") if matches(one, frame) and one.values):
                found: list[tuple[str, str, Any]]
                if options.get("values"):
                    rows = range(frame.length)[:left]
                    found = [(self._row_name(one, frame, row), "values", one.values[row]) for row in rows]
                    left -= len(rows)
                else:
                    found = [(self._name(one, frame), calc, reduced(calc, one.values)) for calc in calcs]
                for name, calc, value in found:
                    yield Stat(
                        one.labels,
                        name,
                        calc,
                        float(value) if is_number(value) else None,
                        one.config,
                        frame.ref_id,
                    )

    def logs(self) -> Iterator[LogLine]:
        for frame in self._frames:
            times, exact, labels = frame.first("time"), frame.named("tsNs"), frame.named("labels")
            if not times or frame.named("traceID") or not frame.first("string"):
                continue
            shown = frame.of_type("string")[:1]
            if self._is_table:
                shown = [one for one in frame.fields if one.type != "time" and not is_hidden(one.config)]
                shown = [one for one in shown if one.name not in _LOG_INTERNALS]
            for row, ms in enumerate(map(number_of, times.values)):
                stamp = text_of(exact.values[row]) if exact else ""
                if math.isfinite(ms):
                    time_ns = int(stamp) if stamp.isdecimal() and len(stamp) < 20 else int(ms) * 10**6
                    line = " ".join(_cell_text(one.values[row]) for one in shown)
                    yield LogLine(time_ns, line, as_object(labels.values[row]) if labels else {})

    def trace_ids(self) -> Iterator[str]:
        for frame in self._frames:
            if (ids := frame.named("traceID")) and not is_hidden(ids.config):
                yield from (text_of(value).zfill(32) for value in ids.values)


def _cell_text(value: object) -> str:
    return orjson.dumps(value).decode() if isinstance(value, dict) else text_of(value)


def shown(result: PanelResult, panel: Json, frames: Frames, bindings: Mapping[str, Binding]) -> PanelResult:
    screen = _Screen(panel, frames, bindings)
    has_lines = any(target.datasource_type in ("loki", "__expr__") for target in result.targets)
    return replace(
        result,
        series=tuple(screen.series()),
        stats=tuple(screen.stats()) if panel.get("type") in (*STAT_PANELS, "table") else (),
        logs=tuple(screen.logs()) if has_lines else (),
        trace_ids=tuple(dict.fromkeys(screen.trace_ids())),
    )


def _numbers(values: Sequence[Any]) -> NDArray[np.float64]:
    plain = set(map(type, values)) <= {int, float}
    return np.array(values if plain else [number_of(value) for value in values], np.float64)
