"""`| logfmt a, b="c"`, which Loki reads by other rules than plain logfmt.

It first sets each label to the empty string, and counts it as extracted. So a grouped metric query, which
stops reading a line when it has its labels, may stop after the first. Which pairs count therefore depends on
what a line was given by earlier stages.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from obsbench_environment.arrays import take
from obsbench_environment.stores.logql import regexes
from obsbench_environment.stores.logql.batch import Batch, Wanted
from obsbench_environment.stores.logql.columns import Column, Mask, group_masks
from obsbench_environment.stores.logql.extract.logfmt_lines import scan_pairs
from obsbench_environment.stores.logql.extract.shapes import Fields, Format, Scan
from obsbench_environment.stores.logql.index import EXTRACTED

_EXPRESSION = re.compile(r'\s*(?:([a-zA-Z_][a-zA-Z0-9_]*)|"([^"]*)")\s*')


@dataclass(frozen=True, slots=True)
class _Situation:
    """What some lines have in common. `keeps_empty` says that a key may lack its value."""

    wanted: Wanted
    in_stream: set[str]
    extracted: set[str]
    keeps_empty: bool


class LogfmtFields:
    def __init__(self, fields: Sequence[tuple[str, str]], strict: bool) -> None:
        self._keys = {name: _parse_key(expression) for name, expression in fields}
        self._names = {name: name for name in self._keys} | {key: name for name, key in self._keys.items()}
        self._strict = strict
        # Most words without a value mean nothing, and lines are parsed faster if those can be ignored.
        keys = "|".join(regexes.escape(key).replace("_", "[^a-zA-Z0-9]") for key in self._names)
        self._key_without_value = rf'(?:^|[\x00- "])(?:{keys})(?:=|="")?(?:[\x00- ]|$)'

    def run(self, batch: Batch, wanted: Wanted, active: Mask) -> Column:
        """Sets the labels of the active rows, and gives their errors."""
        in_stream = {name: batch.stream_has(name, batch.alive) for name in self._keys}
        for name, clashes in in_stream.items():
            batch.set_column(name, Column.constant("", active & ~clashes))
        relevant = {*(wanted or ()), *self._names, *(name + EXTRACTED for name in self._keys)}
        extracted = {name: batch.was_extracted(name) for name in relevant}
        keeps_empty = regexes.search(batch.lines, self._key_without_value, batch.deadline)
        errors = Column.absent(len(batch))
        for rows in group_masks([active, keeps_empty, *in_stream.values(), *extracted.values()]):
            if active[row := rows[0]]:
                names = (
                    {name for name, mask in masks.items() if mask[row]} for masks in (in_stream, extracted)
                )
                situation = _Situation(wanted, next(names), next(names), bool(keeps_empty[row]))
                form = Format(b"=", partial(self._scan, situation), lambda _, equals: equals < 0)
                lines = batch.lines if len(rows) == len(batch) else take(batch.lines, rows)
                fields = Fields(lines, form, batch.deadline)
                for name in fields.names:
                    batch.set_column(name, fields.column(name, np.arange(len(rows))).placed(rows, len(batch)))
                errors = errors.otherwise(fields.errors.placed(rows, len(batch)))
        return errors

    def _scan(self, situation: _Situation, line: bytes) -> Scan:
        scan, pairs = scan_pairs(line, self._strict, situation.keeps_empty)
        wanted, extracted = situation.wanted, set(situation.extracted)

        def is_needed(name: str) -> bool:
            return name not in extracted and (wanted is None or name in wanted)

        for key, span in pairs:
            if key not in self._names or not (key in self._keys or is_needed(key)):
                continue
            name = self._names[key]
            if name in situation.in_stream and not is_needed(name := name + EXTRACTED):
                break
            scan.fields[name] = span
            extracted.add(name)
            if wanted and wanted <= extracted:
                break
        else:
            return scan
        scan.error = None  # it lies past the last pair that was read
        return scan


def _parse_key(expression: str) -> str:
    if not (match := _EXPRESSION.fullmatch(expression)):
        raise ValueError(f"cannot parse expression [{expression}]: expected the name of one key")
    return match[1] or match[2]
