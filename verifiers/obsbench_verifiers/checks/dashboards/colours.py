"""The colour and the text that a panel's config gives a value."""

import colorsys
import math
import re

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels.data import number_of, text_of

TRANSPARENT = "transparent"
_NAMES = {"green": "green", "yellow": "amber", "orange": "amber", "gold": "amber", "red": "red"}
# Each colour, with the hue in degrees at which it ends.
_HUES = ((18, "red"), (68, "amber"), (170, "green"), (335, "other"), (361, "red"))
_FAINTEST = 0.05


def colour_of(written: object) -> str:
    text = as_text(written).strip().lower()
    if digits := re.fullmatch(r"#((?:[0-9a-f]{2}){3,4})|#([0-9a-f]{3,4})", text):
        *channels, alpha = [*bytes.fromhex(digits[1] or "".join(digit * 2 for digit in digits[2])), 255][:4]
        opacity = alpha / 255
    elif numbers := re.match(r"rgba?\( *([0-9]{1,3})[, ]+([0-9]{1,3})[, ]+([0-9]{1,3})[, /]*([0-9.]*)", text):
        channels, opacity = [int(number) for number in numbers.groups()[:3]], number_of(numbers[4])
    else:
        name = re.sub(r"^(super-light|semi-dark|light|dark)-?", "", text)
        return TRANSPARENT if name == TRANSPARENT else _NAMES.get(name, "other")
    if opacity < _FAINTEST:
        return TRANSPARENT
    hue, saturation, _ = colorsys.rgb_to_hsv(*channels)
    return next(name for end, name in _HUES if hue * 360 < end) if saturation > 0.2 else "other"


def threshold_steps(config: Json) -> list[tuple[float, str]]:
    """The value from which each colour holds, in the panel's unit."""
    thresholds = as_object(config.get("thresholds"))
    low, span = 0.0, 1.0
    if thresholds.get("mode") == "percentage":
        # Without both ends, Grafana takes them from the unit if that is a share, or else from the data.
        whole = {"percent": 100, "percentunit": 1}.get(as_text(config.get("unit")))
        low = number_of(config.get("min", 0 if whole else None))
        span = (number_of(config.get("max", whole)) - low) / 100
    return [
        (low + span * number_of(step.get("value")) if index else -math.inf, colour_of(step.get("color")))
        for index, step in enumerate(map(as_object, as_list(thresholds.get("steps"))))
    ]


def mapped_ranges(config: Json) -> list[tuple[float, float, Json]]:
    """The value mappings that numbers can meet, each with its result. The first that fits applies."""
    ranges = []
    for mapping in map(as_object, as_list(config.get("mappings"))):
        options = as_object(mapping.get("options"))
        if mapping.get("type") == "value":
            ranges += [(number_of(key), number_of(key), as_object(one)) for key, one in options.items()]
        elif mapping.get("type") == "range":
            low, high = (options.get(key) for key in ("from", "to"))
            ends = -math.inf if low is None else number_of(low), math.inf if high is None else number_of(high)
            ranges.append((*ends, as_object(options.get("result"))))
    return ranges


def mapped(config: Json, value: float, key: str) -> str:
    """The `text` or `color` that a mapping gives, if any."""
    return next(
        (text_of(one.get(key)) for low, high, one in mapped_ranges(config) if low <= value <= high), ""
    )


def threshold_colour(config: Json, value: float) -> str:
    colour = "other"
    for start, own in threshold_steps(config):
        if not value >= start:
            break
        colour = own
    return colour


def value_colour(config: Json, value: float, usual_mode: str = "thresholds") -> str:
    scheme = as_object(config.get("color"))
    mode = scheme.get("mode") or usual_mode
    if written := mapped(config, value, "color"):
        return colour_of(written)
    if mode in ("fixed", "shades"):
        return colour_of(scheme.get("fixedColor"))
    return threshold_colour(config, value) if mode == "thresholds" else "other"
