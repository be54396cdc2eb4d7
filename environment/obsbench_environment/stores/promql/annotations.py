"""The warnings and hints that Prometheus sends with a result. Agents read them to mend their queries."""

import math

from obsbench_environment.stores.promql.histograms import upper_bound
from obsbench_environment.stores.promql.syntax import Expression, locate
from obsbench_environment.stores.vectors import Floats, Grid, format_float
from obsbench_environment.stores.vectors.grid import NAME

MAX_OF_A_KIND = 10
COUNTER_SUFFIXES = ("_total", "_sum", "_count", "_bucket")


class Annotations:
    def __init__(self) -> None:
        self._positions: dict[str, dict[str, int]] = {"warning": {}, "info": {}}

    def check_counters(self, grid: Grid, argument: Expression) -> None:
        for name in sorted({labels.get(NAME, "") for labels in grid.labels}):
            if name and not name.endswith(COUNTER_SUFFIXES):
                endings = "/".join(COUNTER_SUFFIXES)
                text = f'metric might not be a counter, name does not end in {endings}: "{name}"'
                self._positions["info"][text] = argument.position

    def check_quantile(self, phi: Floats, argument: Expression) -> None:
        for value in phi[~((phi >= 0) & (phi <= 1))][:1].tolist():
            text = f"quantile value should be between 0 and 1, got {format_float(value, True)}"
            self._positions["warning"][text] = argument.position

    def check_bounds(self, grid: Grid, argument: Expression) -> None:
        for bound, name in sorted({(labels.get("le", ""), labels.get(NAME, "")) for labels in grid.labels}):
            if math.isnan(upper_bound(bound)):
                text = f'bucket label "le" is missing or has a malformed value of "{bound}"'
                self._positions["warning"][text + f' for metric name "{name}"' * bool(name)] = (
                    argument.position
                )

    def note_repaired_buckets(self, argument: Expression) -> None:
        manual = "https://prometheus.io/docs/prometheus/latest/querying/functions/#histogram_quantile"
        text = f"input to histogram_quantile needed to be fixed for monotonicity (see {manual})"
        self._positions["info"][text] = argument.position

    def fields(self, query: str) -> dict[str, list[str]]:
        """The reply's `warnings` and `infos`, where there are any."""
        fields = {}
        for kind, positions in self._positions.items():
            shown = list(positions.items())[:MAX_OF_A_KIND]
            lines = [f"PromQL {kind}: {text} ({locate(query, position)})" for text, position in shown]
            if len(positions) > len(shown):
                lines.append(f"{len(positions) - len(shown)} more {kind} annotations omitted")
            if lines:
                fields[f"{kind}s"] = lines
        return fields
