"""A query's stages, compiled, in the order in which Loki runs them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from obsbench_environment.stores.logql import filters, rewriting
from obsbench_environment.stores.logql.batch import Batch, Wanted
from obsbench_environment.stores.logql.conversions import convert
from obsbench_environment.stores.logql.extract.stages import compile_parser
from obsbench_environment.stores.logql.limits import ParseError
from obsbench_environment.stores.logql.rewriting import Step
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.syntax.printer import stage_text
from obsbench_environment.stores.logql.template import Template, TemplateError
from obsbench_environment.stores.parsing import SECOND

_LABEL_FILTERS = (n.Matcher, n.Comparison, n.IpMatcher, n.Logical)


class Pipeline:
    """`grouping` is how a metric query groups its samples, if it does so as it reads them."""

    def __init__(self, stages: Sequence[n.Stage], now: int, grouping: n.Grouping | None = None) -> None:
        self._stages = [stage for stage in _line_filters_first(stages) if not filters.does_nothing(stage)]
        self._now = now
        self._grouped_by = grouping.names if grouping and not grouping.without else ()
        self.wanted: Wanted = _wanted(stages, grouping) if grouping and not grouping.without else None
        self._steps = [self._compile_or_explain(position) for position in range(len(self._stages))]
        drops = [isinstance(stage, (n.LineFilter, n.Unwrap, *_LABEL_FILTERS)) for stage in self._stages]
        drops_early = any(self._early_filters(position) for position in range(len(drops)))
        # From this step on no line is dropped, so a log query can stop at its limit there.
        self._settled = len(drops) - (0 if drops_early else [*drops[::-1], True].index(True))

    @property
    def drops_lines(self) -> bool:
        return self._settled > 0

    def run(self, batch: Batch, limit: int | None = None, newest: bool = False) -> None:
        batch.deleted = {name: np.zeros(len(batch), bool) for name in self._grouped_by}
        for step in self._steps[: self._settled]:
            if len(batch):
                step(batch)
        if limit is not None and len(batch) > limit:
            order = np.arange(len(batch))
            batch.keep((order[::-1] if newest else order) < limit)
        for step in self._steps[self._settled :]:
            if len(batch):
                step(batch)
        # Grouping leaves out a label that was once deleted, even if it was set again.
        for name, deleted in batch.deleted.items():
            if deleted.any():
                batch.delete(name, deleted.take(batch.alive) & ~batch.failed())

    def _compile_or_explain(self, position: int) -> Step:
        try:
            return self._compile(position)
        except ValueError as error:
            raise ParseError(f"stage '{stage_text(self._stages[position])}' : {error}") from None

    def _compile(self, position: int) -> Step:
        match stage := self._stages[position]:
            case n.LineFilter():
                line_test = filters.line_filter(stage)
                return lambda batch: batch.keep_lines(line_test)
            case n.Parser():
                early = self._early_filters(position)
                tests = {name: filters.label_filter(node) for name, node in early.items()}
                return compile_parser(stage, self.wanted, tests)
            case n.LineFormat():
                return rewriting.line_format(stage, self._now)
            case n.LabelFormat():
                return rewriting.label_format(stage, self._now)
            case n.Decolorize():
                return rewriting.decolorize
            case n.Prune():
                return rewriting.prune(stage)
            case n.Unwrap():
                return partial(_unwrap, stage)
            case _:
                label_test = filters.label_filter(stage)
                return lambda batch: batch.keep(label_test(batch, np.ones(len(batch), bool)))

    def _early_filters(self, position: int) -> dict[str, n.LabelFilter]:
        """Loki tries a label's first plain filter the moment a parser extracts it, wherever the filter is.

        These are the filters for which that can differ from running them in their place.
        """
        parser = self._stages[position]
        if self._grouped_by or not isinstance(parser, n.Parser) or parser.fields:
            return {}
        first: dict[str, n.LabelFilter] = {}
        moved: set[str] = set()
        in_place = errors_in_place = True
        for place, stage in enumerate(self._stages):
            # Several filters after unwrap are joined, and are then no longer plain.
            if isinstance(stage, n.Unwrap) and self._stages[place + 2 :]:
                break
            if isinstance(stage, n.Matcher | n.Comparison | n.IpMatcher) and stage.name not in first:
                first[stage.name] = stage
                same = isinstance(stage, n.Matcher) or (isinstance(stage, n.Comparison) and errors_in_place)
                if not (place > position and in_place and same):
                    moved.add(stage.name)
            if place > position:
                in_place &= isinstance(stage, (n.LineFilter, n.Unwrap, *_LABEL_FILTERS))
                is_plain = isinstance(stage, n.Matcher) and stage.name != n.ERROR
                errors_in_place &= is_plain or isinstance(stage, n.LineFilter)
        # The order of the line's fields decides which of several comparisons reports its error.
        comparisons = {name for name, stage in first.items() if isinstance(stage, n.Comparison)}
        return {name: first[name] for name in (moved | comparisons if moved & comparisons else moved)}


def _unwrap(stage: n.Unwrap, batch: Batch) -> None:
    kind = stage.conversion.removesuffix("_seconds") or "number"
    column = batch.label(stage.name)
    filled = column.filled
    batch.keep(filled)
    values, reasons = convert(column.at(filled), kind, batch.deadline)
    batch.fail("SampleExtractionErr", reasons)
    batch.samples[batch.alive] = values / SECOND if kind == "duration" else values


def _line_filters_first(stages: Sequence[n.Stage]) -> list[n.Stage]:
    """Loki moves them ahead of most stages. That includes decolorize, so they see the colour codes."""
    ordered: list[n.Stage] = []
    front = 0
    for stage in stages:
        if isinstance(stage, n.LineFilter):
            ordered.insert(front, stage)
            front += 1
        else:
            ordered.append(stage)
            if isinstance(stage, (n.LineFormat, *_LABEL_FILTERS)) or stage == n.Parser("unpack"):
                front = len(ordered)
    return ordered


def _wanted(stages: Sequence[n.Stage], grouping: n.Grouping) -> frozenset[str]:
    names = set(grouping.names)
    for node, _ in n.walk(n.LogQuery((), tuple(stages))):
        match node:
            case n.Matcher() | n.Comparison() | n.IpMatcher() | n.Unwrap() if not filters.does_nothing(node):
                names.add(node.name)
            case n.LineFormat():
                names |= _template_fields(node.template)
            case n.LabelFormat():
                for each in node.assignments:
                    names |= {each.source} if each.renames else _template_fields(each.source)
    return frozenset(names | {name.removesuffix("_extracted") for name in names})


def _template_fields(text: str) -> set[str]:
    try:
        return Template("", text).declared_fields
    except TemplateError:
        # Compiling its stage reports this.
        return set()
