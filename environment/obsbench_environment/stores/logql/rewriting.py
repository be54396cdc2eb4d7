"""The stages that change lines and labels: line_format, label_format, decolorize, drop and keep."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import strings
from obsbench_environment.stores.logql import limits, regexes
from obsbench_environment.stores.logql.batch import Batch, to_dicts
from obsbench_environment.stores.logql.columns import Column, Ints, Mask, group_rows
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.template import Entry, Template, TemplateError

type Step = Callable[[Batch], None]

_TERMINAL_ESCAPE = (
    r"[\x1b\x9b][\[\]()#;?]*"
    r"(?:[a-zA-Z0-9;]*\x07|(?:[0-9]{1,4}(?:;[0-9]{0,4})*)?[0-9A-PRZcf-ntqry=><~])"
)
_ALWAYS_KEPT = (n.ERROR, n.ERROR_DETAILS, n.PRESERVE_ERROR)


def line_format(stage: n.LineFormat, now: int) -> Step:
    try:
        template = Template("line", stage.template)
    except TemplateError as error:
        raise ValueError(f"invalid line template: {error}") from None
    if template.only_field in (n.ERROR, n.ERROR_DETAILS):
        # Loki looks a lone label up directly, and does not find these two that way.
        template = Template("line", "")
    return lambda batch: batch.set_lines(_render(template, batch, _inputs([template], batch), now))


def label_format(stage: n.LabelFormat, now: int) -> Step:
    templates: dict[str, Template] = {}
    names = [assignment.name for assignment in stage.assignments]
    for assignment in stage.assignments:
        if assignment.name == n.ERROR:
            raise ValueError(f"{n.ERROR} cannot be formatted")
        if names.count(assignment.name) > 1:
            raise ValueError(
                f"multiple label name '{assignment.name}' not allowed in a single format operation"
            )
        try:
            if not assignment.renames:
                templates[assignment.name] = Template("label", assignment.source)
        except TemplateError as error:
            raise ValueError(f"invalid template for label '{assignment.name}': {error}") from None

    def run(batch: Batch) -> None:
        # Every template of the stage sees the labels as they were before the first one ran.
        inputs = None
        for assignment in stage.assignments:
            if not assignment.renames:
                inputs = _inputs(templates.values(), batch) if inputs is None else inputs
                batch.set_column(assignment.name, _render(templates[assignment.name], batch, inputs, now))
            elif assignment.source not in (n.ERROR, n.ERROR_DETAILS):
                batch.set_column(assignment.name, batch.label(assignment.source))
                batch.delete(assignment.source)

    return run


def _inputs(templates: Iterable[Template], batch: Batch) -> dict[str, Column]:
    known = set(batch.names())
    names = {
        name for template in templates for name in (known if template.reads_all else template.fields & known)
    }
    limits.check_cells(len(names) * len(batch))
    return {name: batch.label(name) for name in names}


def _render(template: Template, batch: Batch, inputs: dict[str, Column], now: int) -> Column:
    """Runs the template once for each distinct input. Rows where it fails are absent, and get an error."""
    inputs = {
        name: column for name, column in inputs.items() if template.reads_all or name in template.fields
    }
    groups: Ints
    examples: Ints
    if template.reads_entry:
        groups = examples = np.arange(len(batch))
        lines, times = batch.lines.to_pylist(), batch.times.tolist()
    else:
        groups, examples = group_rows(len(batch), inputs.values())
        lines, times = [""] * len(examples), [0] * len(examples)
    label_sets = to_dicts(len(examples), ((name, column.at(examples)) for name, column in inputs.items()))
    outputs, failed = [], np.zeros(len(examples), bool)
    for row, labels in enumerate(label_sets):
        try:
            outputs.append(template.render(Entry(labels, lines[row], times[row], now), batch.deadline))
        except TemplateError as error:
            outputs.append(str(error))
            failed[row] = True
        batch.charge(len(outputs[-1]))
    texts = Column(groups, strings(outputs))
    batch.fail("TemplateFormatErr", texts.only(failed[groups]))
    return texts.only(~failed[groups])


def decolorize(batch: Batch) -> None:
    pieces = regexes.slices(batch.lines, _TERMINAL_ESCAPE, batch.deadline)
    plain = [pc.replace_substring_regex(piece, _TERMINAL_ESCAPE, "") for piece in pieces]
    batch.set_lines(Column.of(pa.concat_arrays(plain)))


def prune(stage: n.Prune) -> Step:
    for item in stage.labels:
        if isinstance(item, n.Matcher) and "~" in item.op:
            regexes.checked_regex(_anchored(item))

    def drop(batch: Batch) -> None:
        for item in stage.labels:
            if isinstance(item, str):
                batch.delete(item)
            else:
                batch.delete(item.name, _matching(batch, item))

    def keep(batch: Batch) -> None:
        for name in set(batch.names()) - {*stage.labels, *_ALWAYS_KEPT}:
            matchers = [item for item in stage.labels if isinstance(item, n.Matcher) and item.name == name]
            kept = [_matching(batch, matcher) for matcher in matchers]
            batch.delete(name, ~np.any(kept, axis=0) if kept else None)

    return drop if stage.op == "drop" else keep


def _anchored(matcher: n.Matcher) -> str:
    return f"^(?s:{matcher.value})$"


def _matching(batch: Batch, matcher: n.Matcher) -> Mask:
    column = batch.label(matcher.name)
    if "~" in matcher.op:
        found = column.test(lambda values: regexes.search(values, _anchored(matcher), batch.deadline))
    else:
        found = column.equals(matcher.value)
    matching: Mask = found != matcher.op.startswith("!")
    return matching
