"""Pairs what a panel draws with what it should, by the numbers and then by the legend."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.saved import Wrong

# Equivalent queries may part for a moment, as where a series starts or a counter resets.
SHARE_THAT_MAY_DIFFER = 0.03

# Time → value. Zeros are left out, since a gap and a zero say the same of a rate or a count.
type Points = Mapping[int, float]
# Everything that a legend must say, each with `|` between the ways to say it.
type Names = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Line:
    """A line on a graph, or with one point, a number. Its values are in the reference's unit."""

    legend: str
    points: Points
    # What the title of a repeated panel adds to the legend.
    caption: str = ""

    @property
    def name(self) -> str:
        return f"{self.legend} {self.caption}".strip()


def points_of(times: Sequence[int], values: Sequence[float | None]) -> Points:
    pairs = zip(times, values, strict=True)
    return {time: value for time, value in pairs if value and math.isfinite(value)}


def _differences(shown: Points, wanted: Points, within: float) -> list[int]:
    return sorted(
        time
        for time in {*shown, *wanted}
        if not math.isclose(shown.get(time, 0), wanted.get(time, 0), rel_tol=within, abs_tol=1e-9)
    )


def _agree(shown: Points, wanted: Points, within: float) -> bool:
    return len(_differences(shown, wanted, within)) <= SHARE_THAT_MAY_DIFFER * len({*shown, *wanted})


def says(legend: str, names: Names) -> bool:
    def has(name: str) -> bool:
        # As a word of its own, though a version may get a `v`.
        return bool(re.search(rf"(?<![^\W_])v?{re.escape(name)}(?![^\W_])", legend, re.IGNORECASE))

    return all(any(map(has, name.split("|"))) for name in names)


def pair_up(
    shown: Sequence[Line], wanted: Mapping[Names, Sequence[Points]], within: float
) -> dict[Names, Line]:
    """`wanted` has each line's fair readings. A line that is blank in one of them may be left out."""
    spare = [line for line in shown if line.points]
    paired = {}
    # Longest first, since the legend `/products/{id}` also says `/products`.
    for names in sorted(wanted, key=lambda names: -len("".join(names))):
        readings = wanted[names]
        alike = [line for line in spare if any(_agree(line.points, one, within) for one in readings)]
        named = [line for line in alike if says(line.name, names)]
        if named:
            paired[names] = min(named, key=lambda line: len(line.name))
            spare.remove(paired[names])
        elif all(readings):
            raise _missing(names, readings[0], alike, spare, within)
    for line in spare[:1]:
        for names in (names for names in wanted if names not in paired and says(line.name, names)):
            raise _missing(names, wanted[names][0], [], [line], within)
        raise Wrong(f"a series {quote(line.legend)}", "it is not one that was asked for")
    if len({line.name for line in paired.values()}) < len(paired):
        ((shared, _),) = Counter(line.name for line in paired.values()).most_common(1)
        raise Wrong(f"series that share the legend {quote(shared)}", "nobody can tell them apart")
    return paired


def _missing(
    names: Names, wanted: Points, alike: Sequence[Line], spare: Sequence[Line], within: float
) -> Wrong:
    subject = f" for {' '.join(names)}" if names else ""
    nearest = next((line for line in spare if says(line.name, names)), None)
    if alike and nearest is None:
        return Wrong(f"the legend {quote(alike[0].legend)}{subject}", "it does not say which series that is")
    if nearest is None:
        others = f", only {quote([line.name for line in spare])}" if spare else ""
        return Wrong(f"no series{subject}{others}", "the data has one")
    times = _differences(nearest.points, wanted, within)
    if not times:
        return Wrong(f"a series {quote(nearest.legend)}", "it is not one that was asked for")
    time = times[len(times) // 2]
    got = f"{nearest.points[time]:.4g}" if time in nearest.points else "nothing or 0"
    others = f", and {len(times) - 1} more points differ" if len(times) > 1 else ""
    return Wrong(f"{got}{subject}", f"the data says {wanted.get(time, 0):.4g}{others}")
