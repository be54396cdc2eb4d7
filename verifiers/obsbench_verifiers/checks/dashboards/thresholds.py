"""The bands of colour that a panel's thresholds give its values."""

import math
from collections.abc import Sequence

from obsbench_environment.grafana.bodies import Json, as_object
from obsbench_environment.grafana.panels.data import number_of
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.dashboards import colours
from obsbench_verifiers.checks.saved import Wrong

# Colours from the lowest values up, with the value at which each gives way to the next between them.
type Bands = Sequence[str | float]

ANY_COLOUR = "any"
# Enough for "just above", as in 100.01.
SLACK = 0.001


def bands_of(config: Json, conversion: float, on_graph: bool = True) -> Bands:
    """A graph draws its thresholds. A number has whatever colour its mappings and colour scheme give it."""
    starts = [start for start, _ in colours.threshold_steps(config)]
    ranges = (
        []
        if on_graph
        else [(low, high) for low, high, one in colours.mapped_ranges(config) if one.get("color")]
    )
    starts += [low for low, _ in ranges]
    # Ranges of whole numbers, as 0 to 99 and 100 to 199 are, leave no gap.
    starts += [
        math.nextafter(end, math.inf) for _, end in ranges if not any(0 < low - end <= 1 for low, _ in ranges)
    ]
    colour_at = colours.threshold_colour if on_graph else colours.value_colour
    # What is measured is never negative.
    bands: list[str | float] = [colour_at(config, 0)]
    for start in sorted(start for start in starts if 1e-300 < start < math.inf):
        if (colour := colour_at(config, start)) != bands[-1]:
            bands += [start * conversion, colour]
    return bands


def _same(shown: Bands, wanted: Bands) -> bool:
    return len(shown) == len(wanted) and all(
        want in (got, ANY_COLOUR)
        if isinstance(got, str) or isinstance(want, str)
        else math.isclose(got, want, rel_tol=SLACK)
        for got, want in zip(shown, wanted, strict=True)
    )


def _why_unseen(panel: Json, config: Json, bands: Bands, conversion: float, on_graph: bool) -> str | None:
    if not on_graph:
        options = as_object(panel.get("options"))
        return (
            "colorMode is none"
            if panel.get("type") == "stat" and options.get("colorMode") == "none"
            else None
        )
    if as_object(as_object(config.get("custom")).get("thresholdsStyle")).get("mode") in (None, "", "off"):
        return "custom.thresholdsStyle is off"
    low, high = (number_of(config.get(key)) * conversion for key in ("min", "max"))
    values = [one for one in bands if not isinstance(one, str)]
    return "one lies off the axis" if any(value < low or value > high for value in values) else None


def require(panel: Json, config: Json, conversion: float, wanted: Bands, on_graph: bool) -> None:
    bands = bands_of(config, conversion, on_graph)
    if not _same(bands, wanted):
        raise Wrong(f"the colours {quote(bands)}", f"the thresholds must be {quote(wanted)}")
    if why := _why_unseen(panel, config, bands, conversion, on_graph):
        raise Wrong(f"thresholds that are set but not shown, as {why}", "a viewer must see them")
