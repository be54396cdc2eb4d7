"""PromQL over recorded metrics. Each part of a query that reads none is still answered by the store."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from typing import override

import numpy as np

from obsbench_environment.grafana.alerting.inputs import fetch_range
from obsbench_environment.grafana.query.frames import Series
from obsbench_environment.grafana.query.metrics import Fetch, series_of
from obsbench_environment.grafana.recording.samples import as_metrics
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.promql.evaluate import Evaluation, Value
from obsbench_environment.stores.promql.pretty import pretty
from obsbench_environment.stores.promql.storage import Index, Samples, Times
from obsbench_environment.stores.promql.syntax import MATRIX, VECTOR, Expression, Selector, Timed
from obsbench_environment.stores.vectors import Grid, check_size
from obsbench_environment.stores.vectors.grid import NAME
from obsbench_environment.wire import Handler

# A recorded metric's series from one time to another, in milliseconds.
type Reader = Callable[[str, int, int], list[Series]]


def nodes_of(node: Expression) -> Iterator[Expression]:
    yield node
    for value in vars(node).values():
        for child in value if isinstance(value, tuple) else (value,):
            if isinstance(child, Expression):
                yield from nodes_of(child)


def metric_of(node: Expression) -> str:
    """The one metric that a selector names, if any."""
    matchers = node.matchers if isinstance(node, Selector) else ()
    return next((one.value for one in matchers if (one.name, one.operator) == (NAME, "=")), "")


class RecordedEvaluation(Evaluation):
    def __init__(
        self,
        store: Handler,
        recorded: Container[str],
        read: Reader,
        steps: Times,
        end: int,
        lookback: int,
        deadline: Deadline,
    ) -> None:
        super().__init__(Index(as_metrics([])), steps, end, lookback, deadline)
        self._store, self._recorded, self._read = store, recorded, read

    @override
    def _evaluate(self, node: Expression, steps: Times) -> Value:
        if node.type != VECTOR or any(map(self._stays_here, nodes_of(node))):
            return super()._evaluate(node, steps)
        step = int(steps[1] - steps[0]) if len(steps) > 1 else 1000
        fetch = Fetch("prometheus", pretty(node), int(steps[0]), int(steps[-1]), step, instant=False)
        found = fetch_range(self._store, fetch, self._deadline) or []
        check_size(len(found), len(steps))
        values, present = np.zeros((len(found), len(steps))), np.zeros((len(found), len(steps)), bool)
        for row, series in enumerate(found):
            columns = (series.times_ms - steps[0]) // step
            values[row, columns], present[row, columns] = series.values, True
        return Grid([dict(sorted(series.labels)) for series in found], values, present)

    def _stays_here(self, node: Expression) -> bool:
        """In a request of its own, `@ start()` would mean another time."""
        return metric_of(node) in self._recorded or (isinstance(node, Timed) and isinstance(node.at, str))

    @override
    def _stored(self, node: Selector, ends: Times, reach: int) -> Samples:
        start, end = int(ends[0]) - reach, int(ends[-1])
        if metric_of(node) in self._recorded:
            found = self._read(metric_of(node), start, end)
        else:
            raw = pretty(replace(node, range=end - start, offset=0, at=None, type=MATRIX))
            found = series_of(Fetch("prometheus", raw, end, end, 0, instant=True).send(self._store))
        self._index = Index(as_metrics(found))
        return super()._stored(node, ends, reach)
