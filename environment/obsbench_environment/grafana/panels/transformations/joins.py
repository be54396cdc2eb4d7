"""Transformations that make one frame of several."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_text
from obsbench_environment.grafana.panels.data import Field, Frame, Frames, check_size, sort_key, text_of
from obsbench_environment.wire import HttpError


def _ref_id(kind: str, frames: Frames) -> str:
    return "-".join([kind, *(frame.ref_id for frame in frames)])


def _from_frame(one: Field, frame: Frame) -> Field:
    """A field remembers the name of the frame that it leaves."""
    if not frame.name:
        return one
    if one.name == "Value":
        return replace(one, name=frame.name)
    return replace(one, labels={**one.labels, "name": frame.name})


def join_by_field(frames: Frames, options: Json) -> Sequence[Frame]:
    if len(frames) < 2:
        return frames
    name, mode = options.get("byField"), options.get("mode")
    keys = (frames.find(name, frame) if name else frame.first("time") for frame in frames)
    keyed = [(frame, key) for frame, key in zip(frames, keys, strict=True) if key]
    if not keyed:
        return []
    places = [frame.groups([key]) for frame, key in keyed]
    values = {text_of(value): value for _, key in keyed for value in key.values}
    width = sum(len(frame.fields) for frame, _ in keyed)
    rows: list[tuple[Any, Sequence[int | None]]] = []
    for text, value in sorted(values.items(), key=lambda item: sort_key(item[1])):
        if mode == "inner" and not all((text,) in place for place in places):
            continue
        found: list[Sequence[int | None]] = [place.get((text,)) or (None,) for place in places]
        # The plain outer join is made for time series, and keeps one row for each value.
        found = found if mode in ("inner", "outerTabular") else [one[-1:] for one in found]
        check_size(width, width * (len(rows) + prod(map(len, found))))
        rows += [(value, choice) for choice in product(*found)]
    fields = [replace(keyed[0][1], values=[value for value, _ in rows])]
    for index, (frame, key) in enumerate(keyed):
        own = [choice[index] for _, choice in rows]
        fields += [
            replace(_from_frame(one, frame), values=[None if row is None else one.values[row] for row in own])
            for one in frame.fields
            if one is not key
        ]
    return [Frame(fields, _ref_id("joinByField", frames))]


def ensure_columns(frames: Frames, options: Json) -> Sequence[Frame]:
    """Joins on time, if every frame has a time field of the same name."""
    names = {time.name if (time := frame.first("time")) else None for frame in frames}
    return frames if len(names) > 1 or None in names else join_by_field(frames, {})


def merge(frames: Frames, options: Json) -> Sequence[Frame]:
    """Rows become one where the fields that all frames share agree, and no other field disagrees."""
    filled = [frame for frame in frames if frame.length]
    if len(filled) < 2:
        return filled or frames[:1]
    fields: dict[str, Field] = {}
    for one in (one for frame in filled for one in frame.fields):
        fields.setdefault(one.name, one)
    shared = [name for name in fields if all(frame.named(name) for frame in filled)]
    if not shared:
        return frames
    check_size(len(fields), len(fields) * sum(frame.length for frame in filled))
    rows: list[Json] = []
    by_key: dict[tuple[str, ...], list[Json]] = {}
    for frame in filled:
        for index in range(frame.length):
            new = {one.name: one.values[index] for one in frame.fields}
            alike = by_key.setdefault(tuple(text_of(new[name]) for name in shared), [])
            check_size(0, len(alike) ** 2)
            fitting = [row for row in alike if all(row.get(name) in (None, new[name]) for name in new)]
            for row in fitting:
                row.update(new)
            if not fitting:
                alike.append(new)
                rows.append(new)
    merged = [
        Field(name, one.type, [row.get(name) for row in rows], config=_without_name(one.config))
        for name, one in fields.items()
    ]
    return [Frame(merged, _ref_id("merge", frames))]


def _without_name(config: Json) -> Json:
    return {key: value for key, value in config.items() if key != "displayName"}


def concatenate(frames: Frames, options: Json) -> Sequence[Frame]:
    length, mode = max(frame.length for frame in frames), options.get("frameNameMode")
    check_size(0, length * sum(len(frame.fields) for frame in frames))
    fields = []
    for frame in frames:
        for one in frame.fields:
            if frame.name and mode == "label":
                one = replace(
                    one, labels={**one.labels, as_text(options.get("frameNameLabel")) or "frame": frame.name}
                )
            elif frame.name and mode != "drop":
                one = replace(one, name=frame.name if one.name == "Value" else f"{frame.name} · {one.name}")
            fields.append(replace(one, values=[*one.values, *[None] * (length - frame.length)]))
    return [Frame(fields, _ref_id("concatenate", frames))]


def join_by_labels(frames: Frames, options: Json) -> Sequence[Frame]:
    """A column for each value of one label, and a row for each combination of the others."""
    label = as_text(options.get("value"))
    series = [one for frame in frames for one in frame.fields if one.type != "time" and one.labels]
    if not series or not all(label in one.labels for one in series):
        raise HttpError(400, f"Join by labels needs every series to have the label '{label}'")
    others = dict.fromkeys(name for one in series for name in one.labels if name != label)
    keys = list(map(as_text, as_list(options.get("join")))) or list(others)
    rows: dict[tuple[str, ...], Json] = {}
    for one in (one for one in series if one.values):
        rows.setdefault(tuple(one.labels.get(key, "") for key in keys), {})[one.labels[label]] = one.values[0]
    names = dict.fromkeys(one.labels[label] for one in series)
    check_size(len(keys) + len(names), (len(keys) + len(names)) * len(rows))
    fields = [Field(key, "string", [row[index] for row in rows]) for index, key in enumerate(keys)]
    fields += [Field(name, "number", [row.get(name) for row in rows.values()]) for name in names]
    return [Frame(fields, _ref_id("joinByLabels", frames))]
