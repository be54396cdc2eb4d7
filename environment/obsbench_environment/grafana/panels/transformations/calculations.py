"""Transformations that work out new values."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels.data import (
    Field,
    Frame,
    Frames,
    check_size,
    is_number,
    number_of,
    text_of,
    type_of,
)
from obsbench_environment.grafana.panels.matchers import field_matcher
from obsbench_environment.grafana.panels.reducers import reduced, title_of
from obsbench_environment.grafana.panels.transformations.joins import ensure_columns
from obsbench_environment.grafana.query.frames import Floats
from obsbench_environment.wire import HttpError

_BINARY = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_UNARY: dict[str, Callable[[Floats], Any]] = {
    "abs": np.abs,
    "exp": np.exp,
    "ln": np.log,
    "floor": np.floor,
    "ceil": np.ceil,
    "round": lambda values: np.floor(values + 0.5),
    "percent": lambda values: values / np.nansum(values),
}

# The new field's usual name, and its values. None where the frame lacks what it takes.
type Calculated = tuple[str, Sequence[Any]] | None


def _calcs(listed: object) -> list[str]:
    calcs = list(dict.fromkeys(map(as_text, as_list(listed))))
    return [calc for calc in calcs if title_of(calc)]


def reduce(frames: Frames, options: Json) -> Sequence[Frame]:
    calcs, in_place = _calcs(options.get("reducers", ["max"])), options.get("mode") == "reduceFields"
    matches = field_matcher(as_object(options.get("fields")), frames)

    def chosen(frame: Frame) -> list[Field]:
        if options.get("fields"):
            return [one for one in frame.fields if matches(one, frame)]
        return [
            one
            for one in frame.fields
            if one.type != "time" or (in_place and options.get("includeTimeField"))
        ]

    def one_value(one: Field, calc: str) -> Field:
        value = reduced(calc, one.values)
        labels = {**one.labels, "reducer": title_of(calc)} if len(calcs) > 1 else one.labels
        return replace(
            one, type="time" if one.type == "time" else type_of([value]), values=[value], labels=labels
        )

    if not calcs:
        return frames
    if in_place:
        return [
            frame.having(one_value(one, calc) for one in chosen(frame) for calc in calcs) for frame in frames
        ]
    every = [(one, frame) for frame in frames for one in chosen(frame)]
    as_labels = options.get("labelsToFields")
    names = [one.name if as_labels else frames.name_of(one, frame) for one, frame in every]
    fields = [Field("Field", "string", names)]
    for label in dict.fromkeys(label for one, _ in every for label in one.labels if as_labels):
        fields.append(Field(label, "string", [one.labels.get(label) for one, _ in every]))
    for calc in calcs:
        values = [reduced(calc, one.values) for one, _ in every]
        fields.append(Field(title_of(calc), type_of(values), values))
    return [Frame(fields, "-".join(["reduce", *(frame.ref_id for frame in frames)]))]


def group_by(frames: Frames, options: Json) -> Iterator[Frame]:
    settings = {name: as_object(one) for name, one in as_object(options.get("fields")).items()}
    if not any(one.get("operation") in ("groupby", "aggregate") for one in settings.values()):
        yield from frames
        return
    for frame in frames:
        named = [(frames.name_of(one, frame), one) for one in frame.fields]
        planned = [(name, one, settings.get(name, {})) for name, one in named]
        keys = [one for _, one, plan in planned if plan.get("operation") == "groupby"]
        groups = list(frame.groups(keys).values())
        fields = list(frame.having(keys).take([rows[0] for rows in groups]).fields)
        for name, one, plan in planned:
            wanted = _calcs(plan.get("aggregations")) if plan.get("operation") else []
            # A key can only be counted.
            for calc in (calc for calc in wanted if one not in keys or calc == "count"):
                values = [reduced(calc, [one.values[row] for row in rows]) for rows in groups]
                is_time = one.type == "time" and calc.startswith(("first", "last", "min", "max"))
                fields.append(Field(f"{name} ({calc})", "time" if is_time else type_of(values), values))
        yield frame.having(fields)


def _numbers(values: Sequence[Any]) -> Floats:
    return np.array(list(map(number_of, values)), np.float64)


def _operand_name(written: object) -> str:
    given = as_object(written)
    return text_of(as_object(given.get("matcher")).get("options") or given.get("fixed") if given else written)


def _operand(written: object, frame: Frame, frames: Frames) -> Floats | None:
    name = _operand_name(written)
    if "fixed" not in as_object(written) and (found := frames.find(name, frame)):
        return _numbers(found.values)
    return None if math.isnan(number_of(name)) else np.full(frame.length, number_of(name))


def _binary(options: Json, frame: Frame, frames: Frames, own: Field | None = None) -> Calculated:
    sign = as_text(options.get("operator")) or "+"
    left = _numbers(own.values) if own else _operand(options.get("left"), frame, frames)
    right = _operand(options.get("right"), frame, frames)
    if left is None or right is None or sign not in _BINARY:
        return None
    name = own.name if own else _operand_name(options.get("left"))
    return f"{name} {sign} {_operand_name(options.get('right'))}", _BINARY[sign](left, right).tolist()


def _unary(options: Json, frame: Frame, frames: Frames) -> Calculated:
    name, found = as_text(options.get("operator")) or "abs", frames.find(options.get("fieldName"), frame)
    if not found or name not in _UNARY:
        return None
    return f"{name}({options['fieldName']})", _UNARY[name](_numbers(found.values)).tolist()


def _reduce_row(options: Json, frame: Frame, frames: Frames) -> Calculated:
    calc, names = as_text(options.get("reducer")) or "sum", as_list(options.get("include"))
    matches = field_matcher(
        {"id": "byNames", "options": {"names": names}} if names else {"id": "numeric"}, frames
    )
    columns = [one.values for one in frame.fields if matches(one, frame)]
    return title_of(calc), [reduced(calc, [values[row] for values in columns]) for row in range(frame.length)]


def _subject(options: Json, frame: Frame, frames: Frames) -> Field | None:
    return frames.find(options["field"], frame) if options.get("field") else frame.first("number")


def _cumulative(options: Json, frame: Frame, frames: Frames) -> Calculated:
    calc = as_text(options.get("reducer")) or "sum"
    if not (found := _subject(options, frame, frames)):
        return None
    totals = accumulate(value if is_number(value) else 0 for value in found.values)
    values = [total / (count if calc == "mean" else 1) for count, total in enumerate(totals, 1)]
    return f"cumulative {calc}" + f"({options.get('field')})" * bool(options.get("field")), values


def _window(options: Json, frame: Frame, frames: Frames) -> Calculated:
    calc, side = (
        as_text(options.get("reducer")) or "mean",
        as_text(options.get("windowAlignment")) or "trailing",
    )
    size = number_of(options.get("windowSize", 0.1)) * (
        1 if options.get("windowSizeMode") == "fixed" else frame.length
    )
    if not (found := _subject(options, frame, frames)) or not frame.length:
        return None
    if not size > 0:
        raise HttpError(400, "Add field from calculation transformation - Window size must be larger than 0")
    width = math.ceil(min(size, 2 * frame.length))
    check_size(0, width * frame.length)
    back = width // 2 if side == "centered" else width - 1
    values = [
        reduced(calc, found.values[max(row - back, 0) : row - back + width]) for row in range(frame.length)
    ]
    return f"{side} moving {calc}" + f"({options.get('field')})" * bool(options.get("field")), values


def _index(options: Json, frame: Frame, frames: Frames) -> Calculated:
    return "Row", [row / (frame.length if options.get("asPercentile") else 1) for row in range(frame.length)]


# Each mode, with the key that holds its settings.
_MODES: dict[str, tuple[str, Callable[[Json, Frame, Frames], Calculated]]] = {
    "reduceRow": ("reduce", _reduce_row),
    "binary": ("binary", _binary),
    "unary": ("unary", _unary),
    "cumulativeFunctions": ("cumulative", _cumulative),
    "windowFunctions": ("window", _window),
    "index": ("index", _index),
}


def _new_fields(options: Json, frame: Frame, frames: Frames) -> list[Field]:
    key, calculate = _MODES[as_text(options.get("mode")) or "reduceRow"]
    settings, alias = as_object(options.get(key)), as_text(options.get("alias"))
    matcher = as_object(as_object(settings.get("left")).get("matcher"))
    with np.errstate(all="ignore"):
        if matcher.get("id") == "byType":
            each = ((one, _binary(settings, frame, frames, one)) for one in frame.of_type("number"))
            return [replace(one, name=made[0], values=made[1]) for one, made in each if made]
        made = calculate(settings, frame, frames)
    return (
        [Field(alias or made[0], "number", made[1], config={"displayName": alias} if alias else {})]
        if made
        else []
    )


def calculate_field(frames: Frames, options: Json) -> Iterator[Frame]:
    if as_text(options.get("mode")) not in ("", *_MODES):
        yield from frames
        return
    as_series = options.get("timeSeries") is not False
    by_constant = options.get("mode") == "binary" and "fixed" in as_object(
        as_object(options.get("binary")).get("right")
    )
    if as_series and not by_constant:
        frames = Frames(ensure_columns(frames, {}))
    for frame in frames:
        new = _new_fields(options, frame, frames)
        if not options.get("replaceFields"):
            yield frame.having([*frame.fields, *new])
        elif new:
            yield frame.having([*frame.of_type("time")[:as_series], *new])
