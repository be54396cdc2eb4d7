"""Aggregation across series."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from obsbench_environment.stores.vectors import reductions
from obsbench_environment.stores.vectors.grid import (
    Floats,
    Grid,
    Grouping,
    Mask,
    Rows,
    TooLarge,
    batches,
    check_size,
)
from obsbench_environment.stores.vectors.render import format_float

MAX_COUNTED_VALUES = 500_000
# Below this, the number of numpy calls costs more than the cells do.
SMALL_GRID_CELLS = 30_000


def aggregate(operator: str, grid: Grid, grouping: Grouping) -> Grid:
    """`operator` is sum, avg, count, min, max, stddev, stdvar or group."""
    return _reduce(reductions.REDUCTIONS[operator], grid, grouping)


def quantile(phi: Floats | float, grid: Grid, grouping: Grouping) -> Grid:
    return _reduce(partial(reductions.quantile, phi=phi), grid, grouping)


@np.errstate(all="ignore")
def _reduce(reduction: reductions.Reduction, grid: Grid, grouping: Grouping) -> Grid:
    group, labels = grouping.split(grid.labels)
    values = np.empty((len(labels), grid.steps))
    present = np.empty(values.shape, bool)
    for ids, members, real in _blocks(group, grid.steps):
        found = grid.present[members] & real
        values[ids] = reduction(grid.values[members], found)
        present[ids] = found.any(axis=1)
    return Grid(labels, values, present)


def _blocks(group: Rows, steps: int) -> Iterable[tuple[Rows | slice, Rows, Mask | bool]]:
    """`batches`, or for a small grid one batch padded to the largest group, with a mask of the real rows."""
    sizes = np.bincount(group)
    largest = max(sizes.tolist(), default=0)
    if not 0 < len(sizes) * largest * steps <= SMALL_GRID_CELLS:
        return ((ids, members, True) for ids, members in batches(group))
    real = np.arange(largest) < sizes[:, None]
    members = np.zeros(real.shape, np.intp)
    members[real] = group.argsort(kind="stable")
    return [(slice(None), members, real[:, :, None])]


def top(k: Floats | float, grid: Grid, grouping: Grouping, *, largest: bool) -> Grid:
    """topk or bottomk. NaN comes last, and the earlier series wins a tie. One step gives rank order."""
    group, _ = grouping.split(grid.labels)
    keys = -grid.filled(np.nan) if largest else grid.filled(np.nan)
    ranks = np.empty(keys.shape, np.int32)
    for _, members in batches(group):
        block, absent = keys[members], ~grid.present[members]
        order = np.lexsort((block, absent), axis=1)
        placed = np.empty(order.shape, np.int32)
        np.put_along_axis(placed, order, np.arange(members.shape[1])[:, None], axis=1)
        ranks[members] = placed
    chosen = Grid(grid.labels, grid.values, grid.present & (ranks < np.trunc(k)))
    if grid.steps == 1:
        chosen = chosen.take(np.lexsort((ranks[:, 0], group)))
    return chosen.compact()


def sort(grid: Grid, *, descending: bool) -> Grid:
    """By value, with NaN last. Order has no meaning over several steps."""
    if grid.steps != 1:
        return grid
    return grid.take(np.argsort(-grid.values[:, 0] if descending else grid.values[:, 0], kind="stable"))


def count_values(label: str, grid: Grid, grouping: Grouping) -> Grid:
    if grouping.without:
        kept, others = label not in grouping.names, Grouping((*grouping.names, label), without=True)
    else:
        kept, others = True, Grouping(tuple(name for name in grouping.names if name != label))
    if not kept or (grouping.without and label == "__name__"):
        return aggregate("count", grid, others)
    group, groups = others.split(grid.labels)
    rows, steps = np.nonzero(grid.present)
    samples = grid.values[rows, steps]
    # Compared as bits, since 0 and -0 are spelled differently.
    bits = np.where(np.isnan(samples), np.nan, samples).view(np.int64)
    distinct, value = np.unique(bits, return_inverse=True)
    pairs, series = np.unique(group[rows] * len(distinct) + value, return_inverse=True)
    check_size(len(pairs), grid.steps)
    if len(pairs) > MAX_COUNTED_VALUES:
        raise TooLarge
    cells = np.bincount(series * grid.steps + steps, minlength=len(pairs) * grid.steps)
    counts = cells.reshape(len(pairs), grid.steps)
    spelled = [format_float(each) for each in distinct.view(np.float64).tolist()]
    labels = [
        {**groups[pair // len(distinct)], label: spelled[pair % len(distinct)]} for pair in pairs.tolist()
    ]
    return Grid(labels, counts.astype(float), counts > 0)
