"""The shape of each trace as nested sets, and the structural relations that follow from them."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from obsbench_environment.arrays import array_of, numbers_of, to_mask
from obsbench_environment.stores.traceql.values import Mask, Rows
from obsbench_environment.telemetry.columns import Traces

_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Tree:
    """A span's descendants lie between its `left` and `right`. `parent` is its parent's `left`.

    `parent` is -1 for a root. All three are 0 for a span that no root leads to, which relates to nothing.
    """

    left: Rows
    right: Rows
    parent: Rows
    width: int


def build_tree(traces: Traces, trace: Rows, places: Rows) -> Tree:
    """Siblings are numbered in the order of their `places`."""
    parent = _parent_rows(traces, trace)
    levels = _levels(parent, traces.parent_id == 0)
    size = np.ones(len(trace), np.intp)
    for rows in reversed(levels[1:]):
        np.add.at(size, parent[rows], size[rows])
    left, right, above = np.zeros((3, len(trace)), np.intp)
    for depth, rows in enumerate(levels):
        family = parent[rows] if depth else trace[rows]
        order = np.argsort(family * len(trace) + places[rows], kind="stable")
        rows, family = rows[order], family[order]
        before = np.cumsum(size[rows]) - size[rows]
        eldest = np.maximum.accumulate(np.where(np.diff(family, prepend=-1), before, 0))
        above[rows] = left[family] if depth else -1
        left[rows] = np.maximum(above[rows], 0) + 1 + 2 * (before - eldest)
        right[rows] = left[rows] + 2 * size[rows] - 1
    return Tree(left, right, above, int(right.max(initial=0)) + 2)


def _parent_rows(traces: Traces, trace: Rows) -> Rows:
    """-1 where the parent is missing."""
    salt = trace.astype(np.uint64) * _MIXER
    found = pc.index_in(array_of(traces.parent_id + salt), value_set=array_of(traces.span_id + salt))
    rows = np.where(to_mask(found.is_valid()), numbers_of(found, np.int32), -1).astype(np.intp)
    parents: Rows = np.where((traces.parent_id != 0) & (trace[rows] == trace), rows, -1)
    return parents


def _levels(parent: Rows, is_root: Mask) -> list[Rows]:
    """The rows at each depth. Each round doubles the distance climbed, so a cycle ends too."""
    top = np.where(parent >= 0, parent, np.arange(len(parent)))
    depth = (parent >= 0).astype(np.intp)
    for _ in range(len(parent).bit_length()):
        if not (climb := depth[top]).any():
            break
        depth, top = depth + climb, top[top]
    rows = np.flatnonzero(is_root[top])
    return np.split(rows[np.argsort(depth[rows], kind="stable")], np.cumsum(np.bincount(depth[rows]))[:-1])


def related(tree: Tree, op: str, left: Rows, left_sets: Rows, right: Rows, right_sets: Rows) -> Mask:
    """Which spans on the right stand in the relation `op` to a span of their own spanset on the left."""
    placed = tree.left.take(left) > 0
    left, left_base, base = left[placed], left_sets[placed] * tree.width, right_sets * tree.width
    if not len(left):
        return np.zeros(len(right), np.bool_)
    own, others = base + tree.left.take(right), left_base + tree.left.take(left)
    match op:
        case ">":
            found = _count(others, base + tree.parent.take(right)) > 0
        case "<":
            found = _count(left_base + tree.parent.take(left), own) > 0
        case "~":
            family = _count(left_base + tree.parent.take(left), base + tree.parent.take(right))
            found = family > _count(others, own)
        case "<<":
            others = np.sort(others)
            following = np.append(others, np.iinfo(np.intp).max)[np.searchsorted(others, own, "right")]
            found = following < base + tree.right.take(right)
        case _:
            order = np.argsort(others, kind="stable")
            reach = np.maximum.accumulate((left_base + tree.right.take(left))[order])
            found = np.append(0, reach)[np.searchsorted(others[order], own)] > own
    mask: Mask = found & (own > base)
    return mask


def _count(keys: Rows, wanted: Rows) -> Rows:
    keys = np.sort(keys)
    return np.searchsorted(keys, wanted, "right") - np.searchsorted(keys, wanted)
