"""Transformations that move data between labels, rows, fields and frames."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels.data import (
    Field,
    Frame,
    Frames,
    check_size,
    number_of,
    text_of,
    type_of,
)
from obsbench_environment.grafana.panels.matchers import field_matcher
from obsbench_environment.grafana.panels.reducers import reduced
from obsbench_environment.grafana.panels.transformations.joins import join_by_field

_SETTINGS = ("min", "max", "unit", "decimals", "displayName", "color", "threshold1")


def labels_to_fields(frames: Frames, options: Json) -> Iterator[Frame]:
    kept, value_label = as_list(options.get("keepLabels")), options.get("valueLabel")
    for frame in frames:
        fields, columns = [], dict[str, str]()
        for one in frame.fields:
            labels = {name: value for name, value in one.labels.items() if not kept or name in kept}
            if options.get("mode") == "rows" and labels:
                pairs = [
                    Field("label", "string", list(labels)),
                    Field("value", "string", list(labels.values())),
                ]
                yield Frame(pairs, frame.ref_id, frames.name_of(one, frame))
            if one.labels:
                config = {
                    key: value for key, value in one.config.items() if not key.startswith("displayName")
                }
                one = Field(labels.pop(as_text(value_label), one.name), one.type, one.values, config=config)
            fields.append(one)
            columns |= labels
        if options.get("mode") != "rows":
            check_size(len(columns), len(columns) * frame.length)
            yield frame.having(
                [*fields, *(Field(k, "string", [v] * frame.length) for k, v in columns.items())]
            )


def series_to_rows(frames: Frames, options: Json) -> Sequence[Frame]:
    if not all(frame.first("time") and len(frame.fields) == 2 for frame in frames):
        return frames
    rows = [
        (time, frames.name_of(one, frame), value)
        for frame in frames
        for one in frame.fields
        if one.type != "time"
        for time, value in zip(frame.of_type("time")[0].values, one.values, strict=True)
    ]
    times, names, values = ([row[index] for row in rows] for index in range(3))
    fields = [
        Field("Time", "time", times),
        Field("Metric", "string", names),
        Field("Value", type_of(values), values),
    ]
    return [Frame(fields, frames[0].ref_id).sorted_by(fields[0], descending=True)]


def _mappings(frames: Frames, frame: Frame, options: Json) -> list[tuple[Field, str, Json]]:
    """Each field, with what it is to set. One that is named after a setting sets that."""
    given = {as_text(one.get("fieldName")): one for one in map(as_object, as_list(options.get("mappings")))}
    found = []
    for one in frame.fields:
        name = frames.name_of(one, frame)
        usual = next((key for key in _SETTINGS if key.lower() == name.lower()), "")
        found.append((one, as_text(given.get(name, {}).get("handlerKey")) or usual, given.get(name, {})))
    return found


def _set(config: Json, key: str, value: Any, mapping: Json) -> Json:
    if value is None or key not in _SETTINGS:
        return config
    if key == "color":
        return config | {"color": {"mode": "fixed", "fixedColor": value}}
    if key != "threshold1":
        return config | {key: text_of(value) if key in ("unit", "displayName") else number_of(value)}
    colour = as_object(as_object(mapping.get("handlerArguments")).get("threshold")).get("color") or "red"
    steps = as_list(as_object(config.get("thresholds")).get("steps")) or [{"value": None, "color": "green"}]
    steps = [*steps, {"value": number_of(value), "color": colour}]
    return config | {"thresholds": {"mode": "absolute", "steps": steps}}


def rows_to_fields(frames: Frames, options: Json) -> Iterator[Frame]:
    for frame in frames:
        mapped = _mappings(frames, frame, options)
        chosen = {key: one for one, key, _ in mapped}
        free = frame.having(one for one, key, _ in mapped if not key)
        names, values = (
            chosen.get("field.name") or free.first("string"),
            chosen.get("field.value") or free.first("number"),
        )
        if not (names and values):
            yield frame
            continue
        labels = [
            one
            for one, key, _ in mapped
            if key in ("", "field.label") and one.type == "string" and one is not names
        ]
        check_size(frame.length, frame.length * len(mapped))
        fields = []
        for row in range(frame.length):
            config: Json = {}
            for one, key, mapping in mapped:
                config = _set(config, key, one.values[row], mapping)
            own = {one.name: text_of(one.values[row]) for one in labels}
            fields.append(Field(text_of(names.values[row]), values.type, [values.values[row]], own, config))
        yield frame.having(fields)


def config_from_data(frames: Frames, options: Json) -> Iterator[Frame]:
    source = next((frame for frame in frames if frame.ref_id == options.get("configRefId", "config")), None)
    if source is None:
        yield from frames
        return
    config: Json = {}
    for one, key, mapping in _mappings(frames, source, options):
        config = _set(
            config, key, reduced(as_text(mapping.get("reducerId")) or "lastNotNull", one.values), mapping
        )
    applies = field_matcher(as_object(options.get("applyTo")) or {"id": "numeric"}, frames)
    for frame in frames:
        if frame is not source or len(frames) == 1:
            yield frame.having(
                one.configured(**config) if applies(one, frame) else one for one in frame.fields
            )


def split(frame: Frame, keys: Sequence[Field], keeps_keys: bool = False) -> Iterator[Frame]:
    """A frame for each combination of the keys' values, which become its labels."""
    groups = frame.groups(keys)
    check_size(len(groups) * len(frame.fields), 0)
    rest = frame.having(one for one in frame.fields if keeps_keys or one not in keys)
    for values, rows in groups.items():
        labels = {key.name: value for key, value in zip(keys, values, strict=True)}
        fields = rest.take(rows).fields
        labelled = (
            one if one.type == "time" else replace(one, labels={**one.labels, **labels}) for one in fields
        )
        yield Frame(list(labelled), frame.ref_id, frame.name)


def partition_by_values(frames: Frames, options: Json) -> Iterator[Frame]:
    naming = as_object(options.get("naming"))
    for frame in frames:
        keys = [key for name in as_list(options.get("fields")) if (key := frames.find(name, frame))]
        parts = split(frame, keys, bool(options.get("keepFields")))
        for values, part in zip(frame.groups(keys), parts, strict=True):
            if keys and naming.get("asLabels") is False:
                pairs = (f"{key.name}={value}" for key, value in zip(keys, values, strict=True))
                name = " ".join(pairs if naming.get("withNames") else values)
                part = Frame([replace(one, labels={}) for one in part.fields], part.ref_id, name)
            yield part


def prepare_time_series(frames: Frames, options: Json) -> Sequence[Frame]:
    series = [
        part.having([times, one]).sorted_by(times)
        for frame in frames
        if frame.first("time")
        for part in split(frame, frame.of_type("string"))
        for times in part.of_type("time")[:1]
        for one in part.of_type("number")
    ]
    if options.get("format") in ("multi", "many") or not series:
        return series
    if options.get("format") != "long":
        return join_by_field(Frames(series), {})
    rows = [
        {"Time": time, **one.labels, one.name: value}
        for times, one in (frame.fields for frame in series)
        for time, value in zip(times.values, one.values, strict=True)
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    check_size(len(names), len(names) * len(rows))
    columns = {name: [row.get(name) for row in rows] for name in names}
    fields = [Field(name, "time" if name == "Time" else type_of(one), one) for name, one in columns.items()]
    return [Frame(fields, frames[0].ref_id, is_long=True)]


def grouping_to_matrix(frames: Frames, options: Json) -> Sequence[Frame]:
    usual = {"columnField": "Time", "rowField": "Time", "valueField": "Value"}
    across, down, cells = (frames.find(options.get(key) or name, frames[0]) for key, name in usual.items())
    if len(frames) > 1 or not (across and down and cells):
        return frames
    rows, columns = frames[0].groups([down]), frames[0].groups([across])
    check_size(len(columns), len(columns) * len(rows))
    found, empty = frames[0].groups([down, across]), 0 if options.get("emptyValue") == "zero" else None
    fields = [Field(f"{down.name}\\{across.name}", down.type, [down.values[own[0]] for own in rows.values()])]
    for column in columns:
        values = [cells.values[found[row + column][-1]] if row + column in found else empty for row in rows]
        fields.append(Field(column[0], cells.type, values))
    return [frames[0].having(fields)]


def transpose(frames: Frames, options: Json) -> Iterator[Frame]:
    for frame in frames:
        has_headings = frame.fields[0].type in ("string", "time")
        rest, usual = frame.fields[has_headings:], as_text(options.get("restFieldsName")) or "Value"
        check_size(frame.length, 0)
        names = [frames.name_of(one, frame) for one in rest]
        fields = [Field(as_text(options.get("firstFieldName")) or "Field", "string", names)]
        for row in range(frame.length):
            values = [one.values[row] for one in rest]
            heading = text_of(frame.fields[0].values[row]) if has_headings else f"{usual} {row + 1}"
            fields.append(Field(heading, type_of(values), values))
        yield frame.having(fields)
