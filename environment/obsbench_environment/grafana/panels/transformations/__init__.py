"""A panel's transformations, which the browser applies to its frames in order."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels.data import Frame, Frames, check_size
from obsbench_environment.grafana.panels.matchers import frame_matcher
from obsbench_environment.grafana.panels.transformations import calculations, fields, joins, rows, shapes
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import HttpError, Unsupported

MAX_TRANSFORMATIONS = 50

_KINDS: dict[str, Callable[[Frames, Json], Iterable[Frame]]] = {
    "calculateField": calculations.calculate_field,
    "concatenate": joins.concatenate,
    "configFromData": shapes.config_from_data,
    "convertFieldType": fields.convert_field_type,
    "ensureColumns": joins.ensure_columns,
    "extractFields": fields.extract_fields,
    "filterByRefId": rows.filter_by_ref_id,
    "filterByValue": rows.filter_by_value,
    "filterFields": fields.filter_fields,
    "filterFieldsByName": fields.filter_fields_by_name,
    "formatString": fields.format_string,
    "formatTime": fields.format_time,
    "groupBy": calculations.group_by,
    "groupingToMatrix": shapes.grouping_to_matrix,
    "joinByField": joins.join_by_field,
    "joinByLabels": joins.join_by_labels,
    "labelsToFields": shapes.labels_to_fields,
    "limit": rows.limit,
    "merge": joins.merge,
    "order": fields.organize,
    "organize": fields.organize,
    "partitionByValues": shapes.partition_by_values,
    "prepareTimeSeries": shapes.prepare_time_series,
    "reduce": calculations.reduce,
    "rename": fields.organize,
    "renameByRegex": fields.rename_by_regex,
    "rowsToFields": shapes.rows_to_fields,
    "seriesToColumns": joins.join_by_field,
    "seriesToRows": shapes.series_to_rows,
    "sortBy": rows.sort_by,
    "transpose": shapes.transpose,
}
# Grafana has these too. It skips any other id.
_LACKING = (
    "fieldLookup",
    "groupToNestedTable",
    "heatmap",
    "histogram",
    "regression",
    "smoothing",
    "spatial",
    "timeSeriesTable",
)


def enabled_steps(panel: Json) -> list[Json]:
    steps = map(as_object, as_list(panel.get("transformations")))
    return [step for step in steps if not step.get("disabled") and step.get("topic") in (None, "", "series")]


def _filled(value: Any, bindings: Mapping[str, Binding]) -> Any:
    if isinstance(value, dict):
        return {_filled(key, bindings): _filled(item, bindings) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, bindings) for item in value]
    return interpolate(value, bindings) if isinstance(value, str) else value


def _check_size(frames: Frames) -> None:
    every = [one for frame in frames for one in frame.fields]
    check_size(len(every), sum(len(one.values) for one in every))


def transform(frames: Frames, panel: Json, bindings: Mapping[str, Binding]) -> Frames:
    steps, deadline = enabled_steps(panel), Deadline(400, "the panel's transformations take too long")
    if len(steps) > MAX_TRANSFORMATIONS:
        raise HttpError(400, f"the panel has more than {MAX_TRANSFORMATIONS} transformations")
    for step in (_filled(step, bindings) for step in steps):
        kind, only = as_text(step.get("id")), as_object(step.get("filter"))
        if kind in _LACKING:
            raise Unsupported(f"the {kind} transformation")
        if kind not in _KINDS:
            continue
        _check_size(frames)
        deadline.check()
        applies = frame_matcher(only) if only.get("options") else lambda frame: True
        chosen, others = Frames(filter(applies, frames)), [frame for frame in frames if not applies(frame)]
        if chosen:
            place = frames.index(chosen[0])
            made = [frame for frame in _KINDS[kind](chosen, as_object(step.get("options"))) if frame.fields]
            frames = Frames([*others[:place], *made, *others[place:]])
    return frames
