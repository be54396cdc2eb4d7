"""Binary operators between scalars and vectors, with vector matching."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.stores.vectors.grid import (
    NAME,
    SAME_LABELS,
    EvaluationError,
    Floats,
    Grid,
    Grouping,
    Mask,
    Rows,
    batches,
    check_size,
    describe,
    number,
    omit,
)
from obsbench_environment.telemetry.columns import Labels

ARITHMETIC: dict[str, Callable[[Floats, Floats], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.fmod,
    "^": np.power,
    "atan2": np.arctan2,
}
COMPARISONS: dict[str, Callable[[Floats, Floats], Any]] = {
    "==": np.equal,
    "!=": np.not_equal,
    ">": np.greater,
    "<": np.less,
    ">=": np.greater_equal,
    "<=": np.less_equal,
}
SET_OPERATORS = ("and", "or", "unless")


@dataclass(frozen=True, slots=True)
class Matching:
    """`on` or `ignoring`; and for `group_left` or `group_right`, the many side and the labels it gains."""

    grouping: Grouping = Grouping(without=True)  # noqa: RUF009 - frozen, so safe to share
    many: Literal["left", "right"] | None = None
    include: tuple[str, ...] = ()


@np.errstate(all="ignore")
def binary(
    operator: str,
    left: Grid | Floats,
    right: Grid | Floats,
    matching: Matching | None = None,
    *,
    as_bool: bool = False,
) -> Grid | Floats:
    """`operator` is spelled as in a query, in lower case. Comparing two scalars gives 0 or 1."""
    if isinstance(left, Grid) and isinstance(right, Grid):
        if operator in SET_OPERATORS:
            return _set_operation(operator, left, right, (matching or Matching()).grouping)
        return _join(operator, left.compact(), right.compact(), matching or Matching(), as_bool)
    if operator in SET_OPERATORS:
        raise EvaluationError(f'set operator "{operator}" not allowed in binary scalar expression')
    operands = [side.values if isinstance(side, Grid) else side for side in (left, right)]
    outcome = (ARITHMETIC.get(operator) or COMPARISONS[operator])(*operands)
    vector = left if isinstance(left, Grid) else right
    if not isinstance(vector, Grid):
        return np.asarray(outcome, float)
    if operator in COMPARISONS and not as_bool:
        return vector.where(outcome)
    return vector.with_values(np.asarray(outcome, float)).drop_name()


def _signatures(first: Grid, second: Grid, grouping: Grouping) -> tuple[Rows, Rows, int]:
    signature, firsts = number(grouping.keys([*first.labels, *second.labels]))
    return signature[: len(first.labels)], signature[len(first.labels) :], len(firsts)


def _occupancy(present: Mask, signature: Rows, signatures: int) -> NDArray[np.int32]:
    """How many series have each signature at each step."""
    counts = np.zeros((signatures, present.shape[1]), np.int32)
    for ids, members in batches(signature):
        counts[ids] = present[members].sum(axis=1, dtype=np.int32)
    return counts


def _set_operation(operator: str, left: Grid, right: Grid, grouping: Grouping) -> Grid:
    of_left, of_right, signatures = _signatures(left, right, grouping)
    if operator != "or":
        matched = (_occupancy(right.present, of_right, signatures) > 0)[of_left]
        return left.where(matched if operator == "and" else ~matched)
    extra = right.where((_occupancy(left.present, of_left, signatures) == 0)[of_right])
    if not extra.labels:
        return left
    labels = [*left.labels, *extra.labels]
    check_size(len(labels), left.steps)
    both = Grid(labels, np.vstack([left.values, extra.values]), np.vstack([left.present, extra.present]))
    return both.relabel(labels)


def _join(operator: str, left: Grid, right: Grid, matching: Matching, as_bool: bool) -> Grid:
    if not left.labels or not right.labels:
        return Grid.empty(left.steps)
    many, one = (right, left) if matching.many == "right" else (left, right)
    # A step at which either side is empty matches nothing, and so cannot be ambiguous.
    one = one.where(many.present.any(axis=0))
    of_many, of_one, signatures = _signatures(many, one, matching.grouping)
    if len(set(of_one.tolist())) < len(of_one):
        one, of_one = _merge_one_side(one, of_one, signatures, matching)
    matched = of_many
    if of_many.tolist() != of_one.tolist() or len(of_one) != signatures:
        many_rows, one_rows = _pairs(of_many, of_one, signatures, left.steps)
        many, one, matched = many.take(many_rows), one.take(one_rows), of_many[many_rows]
    present = many.present & one.present

    clash = "multiple matches for labels: grouping labels must ensure unique matches"
    if matching.many is None:
        if len(set(matched.tolist())) < len(matched) and _occupancy(present, matched, signatures).max() > 1:
            raise EvaluationError(
                "multiple matches for labels: many-to-one matching must be explicit (group_left/group_right)"
            )
        clash = SAME_LABELS

    operands = (one.values, many.values) if matching.many == "right" else (many.values, one.values)
    outcome = (ARITHMETIC.get(operator) or COMPARISONS[operator])(*operands)
    filters = operator in COMPARISONS and not as_bool
    labels = [
        _result_labels(ours, theirs, matching, filters)
        for ours, theirs in zip(many.labels, one.labels, strict=True)
    ]
    joined = Grid(labels, operands[0] if filters else np.asarray(outcome, float), present).compact()
    # Ambiguous matches are an error even where a comparison would filter them out.
    unique = joined.relabel(joined.labels, clash)
    if filters:
        kept = Grid(labels, operands[0], present & outcome).compact()
        return kept if len(unique.labels) == len(joined.labels) else kept.relabel(kept.labels)
    return unique.drop_name() if as_bool and NAME in matching.include else unique


def _merge_one_side(one: Grid, signature: Rows, signatures: int, matching: Matching) -> tuple[Grid, Rows]:
    """Series may share a signature if they take turns. Those that give the same labels become one."""
    crowded = np.argwhere(_occupancy(one.present, signature, signatures).T > 1)
    if len(crowded):
        step, shared = crowded[0]
        first, second = (
            one.labels[row]
            for row in np.flatnonzero(one.present[:, step] & (signature == shared))[:2].tolist()
        )
        raise EvaluationError(
            f"found duplicate series for the match group {describe(matching.grouping.project(first))} on the "
            f"{'left' if matching.many == 'right' else 'right'} hand-side of the operation: "
            f"[{describe(second)}, {describe(first)}];many-to-many matching not allowed: "
            "matching labels must be unique on one side"
        )
    group, firsts = number(zip(signature.tolist(), Grouping(matching.include).keys(one.labels), strict=True))
    values, counts = one.overlay(group, len(firsts))
    return Grid([one.labels[row] for row in firsts], values, counts > 0), signature[firsts]


def _pairs(of_many: Rows, of_one: Rows, signatures: int, steps: int) -> tuple[Rows, Rows]:
    """Every pair of rows with the same signature, in the order of the many side."""
    sizes = np.bincount(of_one, minlength=signatures)
    partners = sizes[of_many]
    check_size(int(partners.sum()), steps)
    many_rows = np.repeat(np.arange(len(of_many)), partners)
    nth = np.arange(len(many_rows)) - (np.cumsum(partners) - partners)[many_rows]
    starts = np.cumsum(sizes) - sizes
    return many_rows, np.argsort(of_one, kind="stable")[starts[of_many[many_rows]] + nth]


def _result_labels(many: Labels, one: Labels, matching: Matching, keep_name: bool) -> Labels:
    grouping = matching.grouping
    if matching.many is not None:
        labels = dict(many)
    else:
        labels = omit(many, grouping.names) if grouping.without else grouping.project(many)
    if not keep_name:
        labels.pop(NAME, None)
    for name in matching.include:
        if name in one:
            labels[name] = one[name]
        else:
            labels.pop(name, None)
    return labels
