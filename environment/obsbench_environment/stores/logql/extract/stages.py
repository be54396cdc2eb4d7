"""Turns what a parser finds into labels."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import to_mask
from obsbench_environment.stores.logql import limits, regexes
from obsbench_environment.stores.logql.batch import Batch, Source, Wanted
from obsbench_environment.stores.logql.columns import Column, Ints, Mask
from obsbench_environment.stores.logql.extract.json_lines import JSON, PACKED, PACKED_LINE, json_paths
from obsbench_environment.stores.logql.extract.line_pattern import LinePattern
from obsbench_environment.stores.logql.extract.logfmt_fields import LogfmtFields
from obsbench_environment.stores.logql.extract.logfmt_lines import logfmt
from obsbench_environment.stores.logql.extract.shapes import Fields, Format, label_name
from obsbench_environment.stores.logql.filters import LabelTest
from obsbench_environment.stores.logql.index import EXTRACTED
from obsbench_environment.stores.logql.syntax.nodes import ERROR, PRESERVE_ERROR, Parser
from obsbench_environment.stores.logql.text import Text

type Read = Callable[[str, Ints], Column]


@dataclass(frozen=True, slots=True)
class _Found:
    """`read` takes a name and ascending rows of the lines that were parsed."""

    names: Sequence[str]
    read: Read
    errors: Column | None = None


def compile_parser(stage: Parser, wanted: Wanted, early: Mapping[str, LabelTest]) -> Callable[[Batch], None]:
    """`early` has the filters that are tried the moment their label is extracted."""
    parse: Callable[[Batch, Mask], None]
    if not stage.fields:
        parse = partial(_every_field, stage, _finder(stage), wanted, early)
    elif stage.kind == "json":
        parse = partial(_json_fields, stage, _finder(stage), wanted)
    else:
        parse = partial(_logfmt_fields, stage, LogfmtFields(stage.fields, "--strict" in stage.flags), wanted)

    def run(batch: Batch) -> None:
        active = np.ones(len(batch), bool) if wanted is None else ~batch.has_extracted(wanted)
        if active.any():
            parse(batch, active)

    return run


def _logfmt_fields(stage: Parser, fields: LogfmtFields, wanted: Wanted, batch: Batch, active: Mask) -> None:
    _fail(batch, stage, fields.run(batch, wanted, active), wanted)


def _json_fields(
    stage: Parser, find: Callable[[Batch], _Found], wanted: Wanted, batch: Batch, active: Mask
) -> None:
    found = find(batch)
    _add_labels(batch, found, None, overwrite=active)
    assert found.errors is not None
    _fail(batch, stage, found.errors.only(active), wanted)
    is_json = active & (batch.line_sizes() > 0) & (~found.errors.present | found.errors.filled)
    for name, _ in stage.fields:
        batch.set_column(name, Column.constant("", is_json & ~batch.label(name).present))


def _every_field(
    stage: Parser,
    find: Callable[[Batch], _Found],
    wanted: Wanted,
    early: Mapping[str, LabelTest],
    batch: Batch,
    active: Mask,
) -> None:
    found = find(batch)
    if stage.kind == "unpack":
        batch.set_lines(found.read(PACKED_LINE, np.arange(len(batch))).only(active))
    before = {name: batch.was_extracted(name) for name in early}
    names = _add_labels(batch, found, wanted)
    passed = np.ones(len(batch), bool)
    for name in (name for name in names if name in early):
        fresh = batch.was_extracted(name) & ~before[name] & passed
        fails = fresh & ~early[name](batch, fresh)
        if wanted and stage.kind == "json" and name == names[-1]:
            fails &= ~batch.has_extracted(wanted)  # reading stops there, and the verdict is lost
        passed &= ~fails
    if (errors := found.errors) is not None and errors.present.any():
        errors = errors.only(~batch.has_extracted(wanted)) if wanted else errors
        _fail(batch, stage, errors, wanted)
        if stage.kind == "logfmt" and ERROR in early:
            passed &= ~errors.present | early[ERROR](batch, errors.present)
    batch.keep(passed)


def _fail(batch: Batch, stage: Parser, errors: Column, wanted: Wanted) -> None:
    batch.fail("LogfmtParserErr" if stage.kind == "logfmt" else "JSONParserErr", errors)
    if wanted and ERROR in wanted:
        batch.set_column(PRESERVE_ERROR, Column.constant("true", errors.present))


def _finder(stage: Parser) -> Callable[[Batch], _Found]:
    match stage.kind:
        case "json":
            return partial(_find_fields, json_paths(stage.fields) if stage.fields else JSON)
        case "unpack":
            return partial(_find_fields, PACKED)
        case "logfmt":
            form = logfmt("--strict" in stage.flags, "--keep-empty" in stage.flags)
            return partial(_find_fields, form)
        case "pattern":
            pattern = LinePattern(stage.pattern)
            if not pattern.names:
                raise ValueError("at least one capture is required")
            return partial(_find_captures, pattern)
        case _:
            regex = regexes.checked_regex(named := regexes.only_named_groups(stage.pattern))
            if not regex.groups:
                raise ValueError("at least one named capture must be supplied")
            if len(regex.groupindex) < regex.groups:
                raise ValueError("duplicate extracted label name")
            if regex.groups > limits.MAX_NAMED_LABELS:
                raise ValueError(f"more than {limits.MAX_NAMED_LABELS} named captures")
            return partial(_find_groups, named)


def _find_fields(form: Format, batch: Batch) -> _Found:
    fields = Fields(batch.lines, form, batch.deadline)
    names = [name for name in fields.names if form is not PACKED or name != PACKED_LINE]
    return _Found(names, fields.column, fields.errors)


def _find_captures(pattern: LinePattern, batch: Batch) -> _Found:
    limits.check_cells(len(pattern.names) * len(batch))
    text = Text(batch.lines)
    spans = pattern.spans(text, batch.deadline)
    return _Found(list(spans), lambda name, rows: text.cut(spans[name][0][rows], spans[name][1][rows]))


def _find_groups(pattern: str, batch: Batch) -> _Found:
    pieces = regexes.slices(batch.lines, pattern, batch.deadline)
    groups = pa.concat_arrays([pc.extract_regex(piece, pattern) for piece in pieces])
    matched = to_mask(groups.is_valid())
    columns = {label_name(f.name): Column.of(groups.field(f.name)).only(matched) for f in groups.type}
    return _Found(list(columns), lambda name, rows: columns[name].at(rows))


def _add_labels(batch: Batch, found: _Found, wanted: Wanted, overwrite: Mask | None = None) -> list[str]:
    """Gives their names. With `overwrite`, those rows alone get them, even if they were extracted before."""
    parsed_positions = batch.alive
    row_of = np.zeros(parsed_positions[-1] + 1, np.int64)
    row_of[parsed_positions] = np.arange(len(parsed_positions))

    def source(key: str, clashing: bool) -> Source:
        def read(positions: Ints) -> Column:
            column = found.read(key, row_of.take(positions))
            if key in batch.index.stream_labels:
                column = column.only(batch.stream_has(key, positions) == clashing)
            return column if overwrite is None else column.only(overwrite.take(row_of.take(positions)))

        return read

    names = []
    for key in found.names:
        for clashing in (False, True) if key in batch.index.stream_labels else (False,):
            name = key + EXTRACTED if clashing else key
            if wanted is None or name in wanted:
                batch.extract(name, source(key, clashing), overwrite is not None)
                names.append(name)
    return names
