"""The lines or numbers that a viewer reads off a panel."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from obsbench_environment.grafana.bodies import Json, as_list, as_object
from obsbench_environment.grafana.panels import PanelResult, PanelSeries, Stat
from obsbench_environment.grafana.panels.display import is_hidden
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.dashboards.lines import Line, Names, Points, points_of, says
from obsbench_verifiers.checks.dashboards.sights import Sight, targets_of
from obsbench_verifiers.checks.dashboards.units import conversion
from obsbench_verifiers.checks.saved import Wrong

# The one time under which numbers are compared.
NUMBER = 0


@dataclass(frozen=True)
class Drawn:
    line: Line
    config: Json
    conversion: float

    @property
    def own_values(self) -> list[float]:
        """In the panel's unit, as its axis, mappings and decimals see them."""
        return [value / self.conversion for value in self.line.points.values()]


def _visible[T: (PanelSeries, Stat)](panel: Json, shown: Sequence[T]) -> list[T]:
    if any(target.get("instant") and target.get("range") for target in targets_of(panel)):
        # Such a target gives each series twice, and the range's comes last.
        keys = [(one.ref_id, one.legend, tuple(one.labels.items())) for one in shown]
        shown = list(dict(zip(keys, shown, strict=True)).values())
    return [one for one in shown if not is_hidden(one.config)]


def _line_points(series: PanelSeries) -> Points:
    times, values = series.times_ms.tolist(), series.values.tolist()
    if len(set(times)) < len(points := {(t, v) for t, v in zip(times, values, strict=True) if v == v}):
        why = f"it has {len(points)} values at {len(set(times))} times, as a table of several series does"
        raise Wrong(f"the one line {quote(series.legend)}", why)
    return points_of(times, values)


def _drawn_on(panel: Json, copy: PanelResult, caption: str, unit: str, as_numbers: bool) -> Iterator[Drawn]:
    if as_numbers:
        found = [
            (one.legend, one.config, points_of([NUMBER], [one.value])) for one in _visible(panel, copy.stats)
        ]
    else:
        found = [(one.legend, one.config, _line_points(one)) for one in _visible(panel, copy.series)]
    for legend, config, points in found:
        if not points:
            continue
        written = config.get("unit")
        if (factor := conversion(written, unit)) is None:
            got = f"the unit {quote(written)}" if written else "no unit"
            raise Wrong(got, f"the values must read as {unit or 'plain numbers'}, or the like")
        converted = {time: value * factor for time, value in points.items()}
        yield Drawn(Line(legend, converted, caption), config, factor)


def _caption(sight: Sight, copy: PanelResult) -> str:
    """What tells this copy from the others in the sight."""
    return " ".join(sight.titled_values(copy).values())


def drawn(sight: Sight, unit: str, as_numbers: bool) -> list[list[Drawn]]:
    """For each copy. Those of a repeated row that take no notice of its variable count once."""
    copies = {}
    for copy in sight.copies:
        own = list(_drawn_on(sight.panel, copy, _caption(sight, copy), unit, as_numbers))
        copies[repr([(one.line.legend, one.line.points) for one in own])] = own
    return list(copies.values())


def require_zero(sight: Sight, names: Names) -> None:
    """Any other number under that name has been refused already, so a missing one is all that is left."""
    defaults, shown = as_object(as_object(sight.panel.get("fieldConfig")).get("defaults")), []
    for copy in sight.copies:
        stats, caption = _visible(sight.panel, copy.stats), _caption(sight, copy)
        named = (one for one in stats if says(f"{one.legend} {caption}", names))
        shown += [one.value is not None or _blank_reads_as_zero(one.config) for one in named]
        if not stats and says(caption, names):
            shown.append(_blank_reads_as_zero(defaults))
    if not any(shown):
        raise Wrong(f"no number{' for ' * bool(names)}{' '.join(names)}", "it must show 0")


def _blank_reads_as_zero(config: Json) -> bool:
    mappings = (as_object(as_object(one).get("options")) for one in as_list(config.get("mappings")))
    texts = [
        as_object(one.get("result")).get("text")
        for one in mappings
        if one.get("match") in ("null", "nan", "null+nan")
    ]
    return any(re.fullmatch(r"0(\.0+)? ?%?", str(text)) for text in (config.get("noValue"), *texts))
