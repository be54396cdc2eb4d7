"""Vector operations where Loki differs from Prometheus."""

import numpy as np

from obsbench_environment.stores import vectors
from obsbench_environment.stores.logql.syntax.nodes import Binary, LabelReplace
from obsbench_environment.stores.parsing import compile_regex
from obsbench_environment.stores.vectors import Floats, Grid
from obsbench_environment.stores.vectors.operators import SET_OPERATORS

# No label can have this name.
_ROW = "#"


def fold(op: str, left: float, right: float) -> float:
    """An operation on two numbers."""
    return float(np.asarray(vectors.binary(op, np.array([left]), _divisor(op, np.array([right]))))[0])


def binary(node: Binary, left: Grid | Floats, right: Grid | Floats) -> Grid:
    modifier = node.modifier
    if isinstance(left, Grid) and isinstance(right, Grid) and node.op not in SET_OPERATORS:
        left, right = without_empty_labels(left), without_empty_labels(right)
    right = (
        right.with_values(_divisor(node.op, right.values))
        if isinstance(right, Grid)
        else _divisor(node.op, right)
    )
    matching = vectors.Matching(
        vectors.Grouping(modifier.names, without=modifier.match != "on"),
        "left" if modifier.group == "group_left" else "right" if modifier.group else None,
        modifier.include,
    )
    result = vectors.binary(node.op, left, right, matching, as_bool=modifier.as_bool)
    assert isinstance(result, Grid), "the parser folds operations on two numbers"
    return result


def label_replace(node: LabelReplace, grid: Grid) -> Grid:
    """Loki lets series end up with equal labels, so a label of their own keeps them apart meanwhile."""
    apart = Grid(
        [{**labels, _ROW: str(row)} for row, labels in enumerate(grid.labels)], grid.values, grid.present
    )
    regex = compile_regex(node.regex)
    replaced = vectors.label_replace(apart, node.target, node.replacement, node.source, regex)
    labels = [{name: value for name, value in each.items() if name != _ROW} for each in replaced.labels]
    for row, before in enumerate(grid.labels):
        if "" in before.values() and regex.fullmatch(before.get(node.source, "")):
            labels[row] = {name: value for name, value in labels[row].items() if value}
    try:
        return replaced.relabel(labels)
    except vectors.EvaluationError:
        return Grid(labels, replaced.values, replaced.present)


def without_empty_labels(grid: Grid) -> Grid:
    """Parsers can give a label an empty value, which `by` keeps but other operations drop."""
    if not any("" in labels.values() for labels in grid.labels):
        return grid
    labels = [{name: value for name, value in each.items() if value} for each in grid.labels]
    return Grid(labels, grid.values, grid.present)


def _divisor(op: str, values: Floats) -> Floats:
    """Dividing by zero gives NaN, never an infinity."""
    return np.where(values == 0, np.nan, values) if op == "/" else values
