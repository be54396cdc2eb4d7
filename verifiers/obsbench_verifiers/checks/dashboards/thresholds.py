"""The colours that a panel's thresholds give its values."""

import colorsys
import math
import re
from collections.abc import Sequence

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text

# Colours from the lowest values up, with the value at which each gives way to the next between them.
type Bands = Sequence[str | float]

ANY_COLOUR = "any"
_NAMES = {"green": "green", "yellow": "amber", "orange": "amber", "gold": "amber", "red": "red"}
# Each colour, with the hue in degrees at which it ends.
_HUES = ((18, "red"), (68, "amber"), (170, "green"), (335, "other"), (361, "red"))


def colour_of(written: object) -> str:
    text = as_text(written).strip().lower()
    if digits := re.fullmatch(r"#([0-9a-f]{6})(?:[0-9a-f]{2})?|#([0-9a-f]{3})", text):
        channels = list(bytes.fromhex(digits[1] or "".join(digit * 2 for digit in digits[2])))
    elif numbers := re.match(r"rgba?\( *([0-9]{1,3})[, ]+([0-9]{1,3})[, ]+([0-9]{1,3})", text):
        channels = [int(number) for number in numbers.groups()]
    else:
        return _NAMES.get(re.sub(r"^(super-light|semi-dark|light|dark)-?", "", text), "other")
    hue, saturation, _ = colorsys.rgb_to_hsv(*channels)
    return next(name for end, name in _HUES if hue * 360 < end) if saturation > 0.2 else "other"


def _number(value: object) -> float:
    try:
        return float(value) if isinstance(value, int | float | str) else math.nan
    except ValueError:
        return math.nan


def bands_of(config: Json, conversion: float) -> Bands:
    thresholds = as_object(config.get("thresholds"))
    low, span = 0.0, 1.0
    if thresholds.get("mode") == "percentage":
        # Without both ends, Grafana takes them from the unit if that is a share, or else from the data.
        whole = {"percent": 100, "percentunit": 1}.get(as_text(config.get("unit")))
        low = _number(config.get("min", 0 if whole else None))
        span = (_number(config.get("max", whole)) - low) / 100
    bands: list[str | float] = []
    for step in map(as_object, as_list(thresholds.get("steps"))):
        colour = colour_of(step.get("color"))
        if not bands:
            bands = [colour]
        elif colour != bands[-1]:
            bands += [(low + span * _number(step.get("value"))) * conversion, colour]
    return bands


def same_bands(shown: Bands, wanted: Bands) -> bool:
    """A hundredth of slack lets "above 100" be a step at 100 or at 101."""
    return len(shown) == len(wanted) and all(
        want in (got, ANY_COLOUR)
        if isinstance(got, str) or isinstance(want, str)
        else math.isclose(got, want, rel_tol=0.0101)
        for got, want in zip(shown, wanted, strict=True)
    )


def are_visible(panel: Json, config: Json, on_graph: bool) -> bool:
    mode = as_object(config.get("color")).get("mode")
    if on_graph:
        style = as_object(as_object(config.get("custom")).get("thresholdsStyle")).get("mode")
        return style not in (None, "", "off")
    return mode in (None, "thresholds") and as_object(panel.get("options")).get("colorMode") != "none"
