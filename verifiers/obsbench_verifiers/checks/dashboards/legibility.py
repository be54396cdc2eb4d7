"""Whether a viewer can read the right data off a panel that has it."""

import math
import re
from collections.abc import Iterator, Sequence

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels.data import number_of, text_of
from obsbench_environment.grafana.panels.matchers import text_matcher
from obsbench_environment.wire import HttpError
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.dashboards import colours
from obsbench_verifiers.checks.dashboards.lines import SHARE_THAT_MAY_DIFFER
from obsbench_verifiers.checks.dashboards.screen import Drawn
from obsbench_verifiers.checks.dashboards.units import read_unit
from obsbench_verifiers.checks.saved import Wrong

# In grid cells, wide and high. A panel's header takes the first row.
SMALLEST = {True: (2, 2), False: (3, 3)}
SMALLEST_FONT = 6
SHORTEST_STEP_MS = 15_000
# A plot is about this many pixels high.
MOST_HEADROOM = 200
# These choose a smaller unit for a small value, so rounding never makes it 0.
_SCALED_DOWN = ("time", "bytes")
_UNREADABLE = "a viewer cannot read the data"


def require_room(panel: Json, as_numbers: bool) -> None:
    place = as_object(panel.get("gridPos"))
    width, height = SMALLEST[as_numbers]
    if number_of(place.get("w")) < width or number_of(place.get("h")) < height:
        size = f"a panel of {quote(place.get('w'))} by {quote(place.get('h'))} cells"
        raise Wrong(size, f"it needs at least {width} by {height} to be read")


def _custom(one: Drawn) -> Json:
    return as_object(one.config.get("custom"))


def _replaced_by_text(one: Drawn, value: float) -> str | None:
    text = colours.mapped(one.config, value, "text")
    for mapping in map(as_object, as_list(one.config.get("mappings"))):
        options = as_object(mapping.get("options"))
        written = as_text(as_object(options.get("result")).get("text"))
        try:
            if mapping.get("type") == "regex" and "$" not in written:
                text = text or written * text_matcher(options.get("pattern"))(text_of(value))
        except HttpError:  # the browser would not draw the panel at all
            return written or "an error"
    number = re.search(r"-?[0-9]+(\.[0-9]+)?", text)
    return text if text and not (number and math.isclose(float(number[0]), value, rel_tol=1e-3)) else None


def _number_faults(panel: Json, one: Drawn) -> Iterator[str]:
    options, (value,) = as_object(panel.get("options")), one.own_values
    for key, hiding in (("textMode", ("name", "none")), ("valueMode", ("hidden",))):
        if options.get(key) in hiding:
            yield f"no number, as {key} is {options[key]}"
    if 0 < number_of(as_object(options.get("text")).get("valueSize")) < SMALLEST_FONT:
        yield f"a number that is {options['text']['valueSize']} pixels high"
    # Other days bring other numbers, so a range that reaches above this one hides them too.
    later = (max(low, value) for low, high, _ in colours.mapped_ranges(one.config) if low < high >= value)
    for number in (value, *later):
        if text := _replaced_by_text(one, number):
            yield f"{quote(text)} in place of {number:.4g}, by a value mapping"
    paints_number = options.get("colorMode") in (None, "value") and options.get("valueMode") != "text"
    if (
        panel.get("type") != "table"
        and paints_number
        and colours.value_colour(one.config, value) == colours.TRANSPARENT
    ):
        yield "a transparent number"


def _line_faults(panel: Json, one: Drawn) -> Iterator[str]:
    custom, values, name = _custom(one), one.own_values, quote(one.line.legend)
    few = SHARE_THAT_MAY_DIFFER * len(values)
    low, high = (number_of(one.config.get(key)) for key in ("min", "max"))
    if (cut := sum(value < low or value > high * 1.001 for value in values)) > few:
        ends = " and ".join(
            f"{key} {one.config[key]}" for key in ("min", "max") if one.config.get(key) is not None
        )
        yield f"an axis with {ends}, which leaves out {cut} of {len(values)} points of {name}"
    if one.config.get("mappings") and sum(bool(_replaced_by_text(one, value)) for value in values) > few:
        yield f"text in place of the values of {name}, by a value mapping"
    if colours.value_colour(one.config, values[-1], "palette-classic") == colours.TRANSPARENT:
        yield f"a transparent line for {name}"
    style, filled = custom.get("drawStyle") or "line", number_of(custom.get("fillOpacity")) > 0
    has_marks = style == "points" or custom.get("showPoints") == "always" or filled
    if panel.get("type") == "timeseries" and custom.get("lineWidth") == 0 and not has_marks:
        yield f"no line, fill or points for {name}"
    if 0 < number_of(custom.get("insertNulls")) < SHORTEST_STEP_MS and custom.get("showPoints") == "never":
        yield f"no line for {name}, as insertNulls breaks it at every point"
    if custom.get("transform") in ("constant", "negative-Y"):
        yield f"{name} drawn with the transform {custom['transform']}"


def _graph_faults(panel: Json, lines: Sequence[Drawn]) -> Iterator[str]:
    options, first = as_object(panel.get("options")), lines[0]
    stacking = [
        as_object(_custom(one).get("stacking")).get("mode") or options.get("stacking") for one in lines
    ]
    unit = read_unit(first.config.get("unit"))
    if "percent" in stacking:
        yield "lines stacked to 100%, which shows their shares and not their values"
    if stacking.count("normal") > 1 and unit.quantity in ("time", "share"):
        yield f"stacked lines, though one {unit.quantity} does not add to another"
    has_figures = as_object(options.get("legend")).get("calcs")
    if all(_custom(one).get("axisPlacement") == "hidden" for one in lines) and not has_figures:
        yield "a hidden axis"
    tops = [number_of(first.config.get("max")), number_of(_custom(first).get("axisSoftMax"))]
    bottoms = [number_of(first.config.get("min")), number_of(_custom(first).get("axisSoftMin"))]
    span = max(0, *tops) - min(0, *bottoms)
    peak = max(abs(value) for one in lines for value in one.own_values)
    # From 0 to 100% is a share's natural axis, however small the share is.
    is_natural = unit.quantity == "share" and span * unit.size <= 1.1
    is_linear = as_object(_custom(first).get("scaleDistribution")).get("type") in (None, "linear")
    if span > MOST_HEADROOM * peak and is_linear and not is_natural:
        yield f"an axis that spans {span:.4g}, on which values up to {peak:.4g} lie flat"


def _hides_names(panel: Json, lines: Sequence[Drawn]) -> bool:
    options = as_object(panel.get("options"))
    if panel.get("type") in ("timeseries", "barchart", "graph"):
        legend = as_object(options.get("legend"))
        hidden = legend.get("showLegend") is False or legend.get("displayMode") == "hidden"
        return hidden or any(as_object(_custom(one).get("hideFrom")).get("legend") for one in lines)
    is_tiny = 0 < number_of(as_object(options.get("text")).get("titleSize")) < SMALLEST_FONT
    has_legend = as_object(options.get("legend")).get("showLegend")
    unnamed = options.get("textMode") in ("value", "none") or options.get("namePlacement") == "hidden"
    return (is_tiny or unnamed) and not has_legend


def require_legible(panel: Json, lines: Sequence[Drawn], as_numbers: bool, needs_names: bool) -> None:
    if not lines:
        return
    if (needs_names or len(lines) > 1) and _hides_names(panel, lines):
        raise Wrong("a hidden legend", "nobody can tell the series apart")
    for one in lines:
        for fault in (_number_faults if as_numbers else _line_faults)(panel, one):
            raise Wrong(fault, _UNREADABLE)
    for fault in () if as_numbers else _graph_faults(panel, lines):
        raise Wrong(fault, _UNREADABLE)


def require_fitting_scale(panel: Json, numbers: Sequence[Drawn]) -> None:
    """Over all views. A gauge that is always full, or always empty, says nothing but its number."""

    def is_off_scale(one: Drawn) -> bool:
        (value,), unit = one.own_values, read_unit(one.config.get("unit"))
        low, high = (number_of(one.config.get(key)) for key in ("min", "max"))
        too_wide = (
            high * unit.size >= 10 if unit.quantity == "share" else high > MOST_HEADROOM**2 * abs(value)
        )
        return value < low or value > high * 1.001 or too_wide

    if panel.get("type") in ("gauge", "bargauge") and numbers and all(map(is_off_scale, numbers)):
        scale = {key: numbers[0].config.get(key) for key in ("min", "max")}
        raise Wrong(
            f"the scale {quote(scale)} for values such as {numbers[0].own_values[0]:.4g}", _UNREADABLE
        )


def require_enough_decimals(lines: Sequence[Drawn]) -> None:
    """Over all views, since a small value may fairly round to 0 in one of them."""
    lost = []
    for one in lines:
        unit, decimals = read_unit(one.config.get("unit")), number_of(one.config.get("decimals"))
        scale = 100 if one.config.get("unit") == "percentunit" else 1
        smallest = 0 if unit.quantity in _SCALED_DOWN else 0.5 / 10 ** min(max(decimals, 0), 20)
        lost += [(value * scale, decimals) for value in one.own_values if abs(value * scale) < smallest]
    if 2 * len(lost) > sum(len(one.line.points) for one in lines):
        value, decimals = max(lost)
        raise Wrong(
            f"{decimals:g} decimals, with which most values, such as {value:.2g}, read as 0", _UNREADABLE
        )
