"""Functions that write a label."""

import re
from collections.abc import Sequence
from typing import Any

from obsbench_environment.stores.vectors.grid import EvaluationError, Grid, omit
from obsbench_environment.telemetry.columns import Labels

# Nested calls can multiply a value's length, so what one call writes is bounded.
MAX_WRITTEN_CHARACTERS = 16 * 2**20
# At worst, RE2 takes a step for each instruction of a pattern and each character of a text.
MAX_MATCHING_WORK = 500_000_000

_REFERENCE = re.compile(r"\$(?:(\$)|\{(\w+)\}|(\w+))")


def label_replace(grid: Grid, target: str, replacement: str, source: str, pattern: Any) -> Grid:
    """`pattern` is a compiled RE2 expression, which must match the whole of the source label."""
    budget = _Budget()
    written: dict[str, str | None] = {}
    distinct = {labels.get(source, "") for labels in grid.labels}
    if pattern.programsize * sum(map(len, distinct)) > MAX_MATCHING_WORK:
        raise EvaluationError("the regular expression in label_replace() is too large for these label values")
    for value in distinct:
        match = pattern.fullmatch(value)
        if match:
            budget.spend(len(replacement) + replacement.count("$") * len(value))
        written[value] = expand_groups(replacement, match, pattern) if match else None
    values = [written[labels.get(source, "")] for labels in grid.labels]
    _Budget().spend(sum(len(value) for value in values if value))
    return grid.relabel(
        [_set(labels, target, value) for labels, value in zip(grid.labels, values, strict=True)]
    )


def label_join(grid: Grid, target: str, separator: str, sources: Sequence[str]) -> Grid:
    budget = _Budget()
    relabelled = []
    for labels in grid.labels:
        parts = [labels.get(source, "") for source in sources]
        budget.spend(sum(map(len, parts)) + (len(separator) + 1) * len(parts))
        relabelled.append(_set(labels, target, separator.join(parts)))
    return grid.relabel(relabelled)


class _Budget:
    def __init__(self) -> None:
        self._left = MAX_WRITTEN_CHARACTERS

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise EvaluationError(f"the new label values would exceed {MAX_WRITTEN_CHARACTERS} characters")


def _set(labels: Labels, name: str, value: str | None) -> Labels:
    if value is None:
        return labels
    return {**labels, name: value} if value else omit(labels, (name,))


def expand_groups(template: str, match: Any, pattern: Any) -> str:
    """Go's `Regexp.Expand`: `$1x` names the group `1x`, and an unknown group is empty."""

    def group(reference: re.Match[str]) -> str:
        if reference[1]:
            return "$"
        name = reference[2] or reference[3]
        numbered = re.fullmatch(r"0|[1-9][0-9]{0,7}", name)
        index = int(name) if numbered else pattern.groupindex.get(name)
        return "" if index is None or index > pattern.groups else match.group(index) or ""

    return _REFERENCE.sub(group, template)
