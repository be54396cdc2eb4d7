"""Transformations that choose, rename, convert and extract fields."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import orjson

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import moment_text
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
from obsbench_environment.grafana.panels.patterns import Pattern

_PAIR = re.compile(r'([\w.-]{1,200})"?[=:]\s?(?:"((?:[^"\\]|\\.)*+)"|([^\s,;}]*+))')
_CASES: dict[str, Callable[[str], str]] = {
    "Upper Case": str.upper,
    "Lower Case": str.lower,
    "Sentence Case": lambda text: text[:1].upper() + text[1:],
    "Title Case": str.title,
    "Snake Case": lambda text: text.lower().replace(" ", "_"),
    "Kebab Case": lambda text: text.lower().replace(" ", "-"),
    "Trim": str.strip,
}


def filter_fields(frames: Frames, options: Json) -> Iterator[Frame]:
    included, excluded = (
        field_matcher(as_object(options.get(key)), frames) for key in ("include", "exclude")
    )
    for frame in frames:
        kept = (one for one in frame.fields if not options.get("include") or included(one, frame))
        yield frame.having(one for one in kept if not excluded(one, frame))


def filter_fields_by_name(frames: Frames, options: Json) -> Iterator[Frame]:
    matchers = {}
    for key in ("include", "exclude"):
        given = as_object(options.get(key))
        if options.get("byVariable") and as_text(given.get("variable")):
            given = {"names": given["variable"].strip("{}").split(",")}
        if given.get("names") or given.get("pattern"):
            matchers[key] = {"id": "byRegexpOrNames", "options": given}
    return filter_fields(frames, matchers)


def organize(frames: Frames, options: Json) -> Iterator[Frame]:
    chosen = {
        key: {"names": [name for name, on in as_object(options.get(f"{key}ByName")).items() if on]}
        for key in ("include", "exclude")
    }
    kept = Frames(filter_fields_by_name(frames, chosen))
    places, new_names = as_object(options.get("indexByName")), as_object(options.get("renameByName"))
    for frame in kept:
        named = [(kept.name_of(one, frame), one) for one in frame.fields]
        named.sort(key=lambda pair: as_int(places.get(pair[0]), 2**53))
        yield frame.having(
            one.configured(displayName=new) if (new := as_text(new_names.get(name))) else one
            for name, one in named
        )


def rename_by_regex(frames: Frames, options: Json) -> Iterator[Frame]:
    pattern, template = (
        Pattern(as_text(options.get("regex", "(.*)"))),
        as_text(options.get("renamePattern", "$1")),
    )
    for frame in frames:
        named = ((frames.name_of(one, frame), one) for one in frame.fields)
        yield frame.having(
            one.configured(displayName=pattern.replace(name, template)) if pattern.matches(name) else one
            for name, one in named
        )


def _to_number(value: object) -> float | None:
    number = number_of(value.replace(",", "") if isinstance(value, str) else value)
    return number if math.isfinite(number) else None


def _to_time(value: object) -> float | None:
    try:
        moment = datetime.fromisoformat(as_text(value))
    except ValueError:
        return _to_number(value)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000


def _to_json(value: object) -> Any:
    try:
        return orjson.loads(value) if isinstance(value, str) else value
    except orjson.JSONDecodeError:
        return None


def _converted(one: Field, kind: str, date_format: str) -> Field:
    def to_text(value: Any) -> str:
        if one.type == "time" and is_number(value):
            return moment_text(value, date_format or "YYYY-MM-DD HH:mm:ss")
        return orjson.dumps(value).decode() if isinstance(value, dict | list) else text_of(value)

    ways: dict[str, Callable[[Any], Any]] = {
        "number": _to_number,
        "time": _to_time,
        "string": to_text,
        "enum": to_text,
        "boolean": bool,
        "other": _to_json,
    }
    return replace(one, type=kind, values=list(map(ways[kind], one.values))) if kind in ways else one


def _each_named(frames: Frames, name: object, change: Callable[[Field], Field]) -> Frames:
    matches = field_matcher({"id": "byName", "options": name}, frames)
    return Frames(
        frame.having(change(one) if matches(one, frame) else one for one in frame.fields) for frame in frames
    )


def _convert(frames: Frames, name: object, kind: str, date_format: str) -> Frames:
    return _each_named(frames, name, lambda one: _converted(one, kind, date_format))


def convert_field_type(frames: Frames, options: Json) -> Frames:
    for one in map(as_object, as_list(options.get("conversions"))[:100]):
        kind, date_format = as_text(one.get("destinationType")), as_text(one.get("dateFormat"))
        frames = _convert(frames, one.get("targetField"), kind, date_format)
    return frames


def format_time(frames: Frames, options: Json) -> Frames:
    return _convert(frames, options.get("timeField"), "string", as_text(options.get("outputFormat")))


def format_string(frames: Frames, options: Json) -> Frames:
    way, start, end = (options.get(key) for key in ("outputFormat", "substringStart", "substringEnd"))
    part = slice(as_int(start), as_int(end, 100)) if way == "Substring" else slice(None)
    change = _CASES.get(as_text(way), lambda text: text[part])
    return _each_named(
        frames,
        options.get("stringField"),
        lambda one: replace(one, type="string", values=[change(text_of(value)) for value in one.values]),
    )


def _at(value: Any, path: str) -> Any:
    for key in re.findall(r"[^.\[\]\"']+", path):
        value = ({str(i): item for i, item in enumerate(as_list(value))} or as_object(value)).get(key)
    return value


def _extractor(options: Json) -> Callable[[Any], Json]:
    way = options.get("format") or "auto"
    paths = [as_object(one) for one in as_list(options.get("jsonPaths"))[:100] if way == "json"]
    pattern = Pattern(as_text(options.get("regExp")) or "/(?<NewField>.*)/") if way == "regexp" else None

    def extract(value: Any) -> Json:
        if pattern:
            return next((match.groupdict() for match in pattern.matches(text_of(value))), {})
        if way == "delimiter":
            return dict.fromkeys(
                map(str.strip, text_of(value).split(as_text(options.get("delimiter")) or ",")), 1
            )
        found = as_object(value if way == "kvp" else _to_json(value))
        if not found and way != "json":
            found = {match[1]: match[2] or match[3] for match in _PAIR.finditer(text_of(value))}
        picked = {as_text(one.get("alias") or one.get("path")): as_text(one.get("path")) for one in paths}
        return {name: _at(found, path) for name, path in picked.items()} or found

    return extract


def extract_fields(frames: Frames, options: Json) -> Iterator[Frame]:
    extract = _extractor(options)
    for frame in frames:
        if not (source := frames.find(options.get("source"), frame)):
            yield frame
            continue
        found = list(map(extract, source.values))
        names = dict.fromkeys(name for one in found for name in one)
        check_size(len(names), len(names) * frame.length)
        kept = (
            frame.of_type("time")[: bool(options.get("keepTime"))] if options.get("replace") else frame.fields
        )
        columns = {name: [one.get(name) for one in found] for name in names}
        yield frame.having([*kept, *(_guessed(name, values) for name, values in columns.items())])


def _guessed(name: str, values: list[Any]) -> Field:
    """Text that reads as numbers makes a numeric field."""
    given = [value for value in values if value is not None]
    if type_of(given) == "string" and all(math.isfinite(number_of(value)) for value in given):
        values = list(map(_to_number, values))
    return Field(name, type_of(values), values)
