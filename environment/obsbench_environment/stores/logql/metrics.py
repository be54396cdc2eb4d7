"""Evaluates a metric query at every step."""

from collections import Counter
from dataclasses import replace

import numpy as np

from obsbench_environment.stores import vectors
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import limits, operators
from obsbench_environment.stores.logql.columns import Floats, Ints
from obsbench_environment.stores.logql.index import LogIndex
from obsbench_environment.stores.logql.pipeline import Pipeline
from obsbench_environment.stores.logql.samples import SeriesTable, read_samples, stages_of
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.windows import Points, Steps, aggregate_windows
from obsbench_environment.stores.vectors import Grid
from obsbench_environment.wire import HttpError

# A sum of one of these is the same as one of these over the merged series, and Loki computes it so.
_ADDITIVE = {"count_over_time", "rate", "bytes_over_time", "bytes_rate", "sum_over_time"}
_SELECTING = {"topk", "bottomk", "approx_topk", "sort", "sort_desc"}
# Two of these and a time still fit in 64 bits.
_LONGEST_WINDOW = 2**61


class MetricEvaluator:
    def __init__(self, index: LogIndex, steps: Steps, now: int, deadline: Deadline) -> None:
        self.lines_read = self.bytes_read = 0
        self._index = index
        self._steps = steps
        self._now = now
        self._deadline = deadline

    def evaluate(self, node: n.Metric) -> Grid:
        try:
            if isinstance(node, n.RangeAggregation) and node.op != "absent_over_time":
                points, table = self._points(node, node.grouping)
                limits.check_series(table.size)
                return self._grid(points, table.labels())
            grid = self._vector(node).compact()
        except vectors.EvaluationError as error:
            # Loki takes an ambiguous vector match for a fault of its own.
            is_ambiguous = str(error).startswith(("multiple matches", "found duplicate series"))
            raise HttpError(500 if is_ambiguous else 400, str(error)) from None
        limits.check_series(len(grid.labels))
        return grid

    def _vector(self, node: n.Metric) -> Grid:
        self._deadline.check()
        match node:
            case n.Constant():
                return Grid.of_scalar(np.full(self._steps.count, node.value))
            case n.RangeAggregation("absent_over_time"):
                points, table = self._points(node, n.Grouping())
                return Grid.absent(_absent_labels(node.logs), self._grid(points, table.labels()))
            case n.RangeAggregation():
                points, table = self._points(node, node.grouping)
                return self._grid(points, table.labels())
            case n.VectorAggregation():
                return self._aggregation(node)
            case n.Binary():
                return operators.binary(node, self._operand(node.left), self._operand(node.right))
            case n.LabelReplace():
                _check_vector("label_replace", node.operand)
                return operators.label_replace(node, self._vector(node.operand))

    def _operand(self, node: n.Metric) -> Grid | Floats:
        if isinstance(node, n.Constant) and not node.is_vector:
            return np.full(self._steps.count, node.value)
        return self._vector(node)

    def _aggregation(self, node: n.VectorAggregation) -> Grid:
        inner, grouping = node.operand, vectors.Grouping(node.grouping.names, node.grouping.without)
        _check_vector(node.op, inner)
        if node.op == "approx_topk" and not self._steps.is_instant:
            raise limits.BadQuery("count min sketches are only supported on instant queries")
        if (
            isinstance(inner, n.RangeAggregation)
            and inner.op != "absent_over_time"
            and node.op not in _SELECTING
        ):
            early = node.grouping if node.op == "sum" and inner.op in _ADDITIVE else inner.grouping
            same_extreme = node.op in ("min", "max") and inner.op.startswith(node.op)
            merging = node.grouping if same_extreme and not _groups_by_value(node.grouping, inner) else None
            grid = self._packed(*self._points(inner, early, merging), node.grouping)
        else:
            grid = self._vector(inner)
        if node.op.startswith("sort"):
            return vectors.sort(grid, descending=node.op == "sort_desc")
        if node.k:
            return vectors.top(float(node.k), grid, grouping, largest=node.op != "bottomk")
        return vectors.aggregate(
            node.op, operators.without_empty_labels(grid) if grouping.without else grid, grouping
        )

    def _points(
        self, node: n.RangeAggregation, grouping: n.Grouping | None, merging: n.Grouping | None = None
    ) -> tuple[Points, SeriesTable]:
        """Either merges series as they are read. Only `grouping` also changes what parsers extract."""
        if max(node.window, abs(node.offset)) > _LONGEST_WINDOW:
            raise limits.BadQuery("a range or offset may be at most 73 years")
        length = self._steps.end - self._steps.start + node.window
        limits.check_length(length, 400 if self._steps.is_instant else 500)
        steps, times = replace(self._steps, start=self._steps.start - node.offset), self._index.logs.times_ns
        streams = self._index.streams(node.logs.matchers, self._deadline)
        rows = self._index.rows(streams, steps.start - node.window + 1, steps.end + 1)
        if node.window < steps.step and len(rows):
            first, last = steps.covering(times.take(rows), node.window)
            rows = rows[first <= last]
        self.lines_read += len(rows)
        self.bytes_read += int(self._index.line_sizes.take(rows).sum())
        pipeline = Pipeline(stages_of(node), self._now, grouping)
        samples = read_samples(self._index, rows, node, pipeline, grouping or merging, self._deadline)
        points = aggregate_windows(
            node, steps, samples.series, times.take(samples.rows), samples.values, self._deadline
        )
        return points, samples.table

    def _grid(self, points: Points, labels: list[dict[str, str]]) -> Grid:
        limits.check_cells(len(labels) * self._steps.count)
        values = np.zeros((len(labels), self._steps.count))
        present = np.zeros(values.shape, bool)
        values[points.series, points.step], present[points.series, points.step] = points.values, True
        return Grid(labels, values, present)

    def _packed(self, points: Points, table: SeriesTable, grouping: n.Grouping) -> Grid:
        """A grid for aggregating by `grouping`. Series of a group that never meet at a step share a row."""
        group_of, groups = table.grouped(grouping)
        group = group_of.take(points.series)
        lane = _occurrence(group * self._steps.count + points.step) if groups.size < table.size else 0 * group
        lanes = np.zeros(groups.size, np.int64)
        np.maximum.at(lanes, group, lane + 1)
        rows = (np.cumsum(lanes) - lanes).take(group) + lane
        labels = [
            each for each, count in zip(groups.labels(), lanes.tolist(), strict=True) for _ in range(count)
        ]
        return self._grid(replace(points, series=rows), labels)


def _check_vector(function: str, operand: n.Metric) -> None:
    if isinstance(operand, n.Constant) and not operand.is_vector:
        raise HttpError(500, f"{function} needs a vector, not a number")


def _groups_by_value(grouping: n.Grouping, node: n.RangeAggregation) -> bool:
    return any(isinstance(stage, n.Unwrap) and stage.name in grouping.names for stage in node.logs.stages)


def _occurrence(keys: Ints) -> Ints:
    """How many equal keys come before each."""
    order = np.argsort(keys, kind="stable")
    ordered, counts = keys.take(order), np.empty(len(keys), np.int64)
    counts[order] = np.arange(len(keys)) - np.searchsorted(ordered, ordered)
    return counts


def _absent_labels(query: n.LogQuery) -> dict[str, str]:
    names = Counter(matcher.name for matcher in query.matchers)
    return {m.name: m.value for m in query.matchers if m.op == "=" and m.value and names[m.name] == 1}
