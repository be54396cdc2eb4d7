"""Matchers, with which overrides and transformations pick frames, fields and values."""

import operator
from collections.abc import Callable
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels.data import Field, Frame, Frames, number_of, text_of
from obsbench_environment.grafana.panels.patterns import Pattern
from obsbench_environment.grafana.panels.reducers import reduced
from obsbench_environment.wire import HttpError

type FieldMatcher = Callable[[Field, Frame], bool]

_ORDERS = {
    "greater": operator.gt,
    "greaterOrEqual": operator.ge,
    "lower": operator.lt,
    "lowerOrEqual": operator.le,
}
_COMPARISONS = {name: getattr(operator, name) for name in ("eq", "gt", "lt")} | {
    "neq": operator.ne,
    "gte": operator.ge,
    "lte": operator.le,
}


def text_matcher(pattern: object) -> Callable[[str], bool]:
    """No pattern matches nothing."""
    compiled = Pattern(as_text(pattern)) if as_text(pattern) else None
    return lambda text: bool(compiled and compiled.matches(text))


def frame_matcher(matcher: Json) -> Callable[[Frame], bool]:
    matches = text_matcher(matcher.get("options"))
    return lambda frame: matches(frame.ref_id if matcher.get("id") == "byRefId" else frame.name)


def field_matcher(matcher: Json, frames: Frames) -> FieldMatcher:
    """One of an unknown kind matches nothing."""
    options, settings = matcher.get("options"), as_object(matcher.get("options"))

    def among(names: list[Any]) -> FieldMatcher:
        def matches(one: Field, frame: Frame) -> bool:
            # Dashboards from before fields took their metric's name still say Value.
            old_name = "Value" if one.name == one.labels.get("__name__") else one.name
            return any(name in names for name in (one.name, old_name, frames.name_of(one, frame)))

        return matches

    match matcher.get("id"):
        case "byName":
            return among([options])
        case "byNames":
            listed, excludes = among(as_list(settings.get("names"))), settings.get("mode") == "exclude"
            return lambda one, frame: listed(one, frame) != excludes
        case "byRegexp":
            matches = text_matcher(options)
            return lambda one, frame: matches(frames.name_of(one, frame))
        case "byRegexpOrNames":
            listed, matches = among(as_list(settings.get("names"))), text_matcher(settings.get("pattern"))
            return lambda one, frame: listed(one, frame) or matches(frames.name_of(one, frame))
        case "byFrameRefID":
            return lambda one, frame: frame.ref_id == options
        case "byType" | "byTypes":
            return lambda one, frame: one.type in (as_list(options) or [options])
        case "numeric" | "time":
            return lambda one, frame: one.type == ("time" if matcher["id"] == "time" else "number")
        case "first" | "firstTimeField":
            return lambda one, frame: (
                one is (frame.fields[0] if matcher["id"] == "first" else frame.first("time"))
            )
        case "byValue":
            return lambda one, frame: _reduces_to(settings, one)
    return lambda one, frame: False


def _reduces_to(settings: Json, one: Field) -> bool:
    value = reduced(as_text(settings.get("reducer")) or "lastNotNull", one.values)
    if isinstance(value, bool):
        return value
    compare = _COMPARISONS.get(as_text(settings.get("op")), operator.eq)
    return bool(compare(number_of(value), number_of(settings.get("value"))))


def _loosely_equal(value: object, other: object) -> bool:
    both_text = isinstance(value, str) and isinstance(other, str)
    return value == other or (not both_text and number_of(value) == number_of(other))


def value_matcher(matcher: Json) -> Callable[[Any], bool]:
    kind, options = as_text(matcher.get("id")), as_object(matcher.get("options"))
    wanted = options.get("value")
    match kind:
        case "isNull" | "isNotNull":
            return lambda value: (value is None) == (kind == "isNull")
        case "equal" | "notEqual":
            return lambda value: _loosely_equal(value, wanted) == (kind == "equal")
        case "substring" | "notSubstring":
            part = text_of(wanted).lower()
            return lambda value: (part in text_of(value).lower()) == (kind == "substring")
        case "regex":
            pattern = Pattern(f"/{text_of(wanted)}/")
            return lambda value: bool(pattern.matches(text_of(value)))
        case "between":
            return lambda value: (
                number_of(options.get("from")) < number_of(value) < number_of(options.get("to"))
            )
    if kind not in _ORDERS:
        raise HttpError(400, f'unknown value matcher "{kind}"')
    return lambda value: bool(_ORDERS[kind](0 if value is None else number_of(value), number_of(wanted)))
