"""The endpoints that describe the logs: labels, series, sizes, fields and patterns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow.compute as pc

from obsbench_environment.stores import vectors
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.batch import BATCH_ROWS, Batch
from obsbench_environment.stores.logql.columns import Ints, Mask
from obsbench_environment.stores.logql.conversions import parse_bytes, parse_float
from obsbench_environment.stores.logql.entries import LogEntry, LogReader, Page
from obsbench_environment.stores.logql.extract.json_lines import JSON
from obsbench_environment.stores.logql.extract.logfmt_lines import logfmt
from obsbench_environment.stores.logql.extract.shapes import unescape
from obsbench_environment.stores.logql.index import EXTRACTED, LogIndex
from obsbench_environment.stores.logql.params import Params
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.syntax.parser import parse, parse_selector
from obsbench_environment.stores.logql.syntax.printer import size_text
from obsbench_environment.stores.parsing import MILLISECOND, SECOND, parse_go_duration
from obsbench_environment.stores.vectors.grid import describe
from obsbench_environment.telemetry.columns import Labels
from obsbench_environment.wire import Response

_VARIABLE_WORD = r"[\w.:+-]*[0-9][\w.:+-]*"
_MOST_PATTERNS = 300
_ALWAYS_DETECTED = ("cluster", "namespace", "instance", "pod")
_UUID = re.compile(r"[0-9a-f]{32}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BOOLEANS = ("t", "T", "true", "True", "TRUE", "f", "F", "false", "False", "FALSE")


@dataclass(slots=True)
class _Field:
    values: dict[str, None] = field(default_factory=dict)
    last: str = ""
    parsers: list[str] = field(default_factory=list)
    json_path: list[str] | None = None

    def add(self, value: str) -> None:
        self.values[value] = None
        self.last = value


class Discovery:
    """Answers one request."""

    def __init__(self, index: LogIndex, params: Params, now: int) -> None:
        self._index = index
        self._params = params
        self._now = now
        self._query = params.request.param("query")
        self._start, self._end = params.bounds()
        self._deadline = limits.new_deadline()

    def labels(self) -> Response:
        # Loki does not narrow labels or their values by time while the lines are in its memory.
        return _listing({name for labels in self._label_sets(self._optional_streams()) for name in labels})

    def label_values(self, name: str) -> Response:
        return _listing(
            {labels[name] for labels in self._label_sets(self._optional_streams()) if name in labels}
        )

    def series(self) -> Response:
        request = self._params.request
        texts = {*request.param_list("match[]"), *request.param_list("match")}
        is_all = len(texts) <= 1 and all(text.replace(" ", "") == "{}" for text in texts)
        selectors = [()] if is_all else list(map(parse_selector, texts))
        streams = np.any([self._living_streams(matchers) for matchers in selectors], axis=0)
        return Response.of_json({"status": "success", "data": list(map(dict, self._label_sets(streams)))})

    def stats(self) -> Response:
        matchers = parse_selector(self._query)
        rows, streams = self._rows(matchers), int(self._living_streams(matchers).sum())
        size = int(self._index.line_sizes[rows].sum())
        return Response.of_json({"streams": streams, "chunks": streams, "bytes": size, "entries": len(rows)})

    def volume(self) -> Response:
        grid = self._volumes(self._end - self._start + 1, 1)
        return Response(
            200, vectors.success_json("vector", vectors.vector_json(grid, self._end // MILLISECOND, False))
        )

    def volume_range(self) -> Response:
        steps = self._params.steps()
        count = max(-((self._start - self._end) // steps.step), 1)
        ends = np.minimum(np.arange(1, count + 1) * steps.step, self._end - self._start) + self._start
        matrix = vectors.matrix_json(self._volumes(steps.step, count), ends // MILLISECOND, False)
        return Response(200, vectors.success_json("matrix", matrix))

    def detected_labels(self) -> Response:
        values = defaultdict(set)
        for labels in self._label_sets(self._optional_streams()):
            for name, value in labels.items():
                values[name].add(value)
        names = [name for name in sorted(values) if name in _ALWAYS_DETECTED or not _are_ids(values[name])]
        found = [{"label": name, "cardinality": len(values[name])} for name in names]
        return Response.of_json({"detectedLabels": found} if found else {})

    def detected_fields(self) -> Response:
        limit = self._field_limit()
        fields = [
            {
                "label": name,
                "type": _type_of(found.last),
                "cardinality": len(found.values),
                "parsers": found.parsers or None,
                **({"jsonPath": found.json_path} if found.json_path else {}),
            }
            for name, found in list(self._fields().items())[:limit]
        ]
        return Response.of_json({"fields": fields, "limit": limit} if fields else {})

    def detected_field_values(self, name: str) -> Response:
        limit = self._field_limit()
        found = self._fields().get(name, _Field())
        values = list(dict.fromkeys(map(_rounded_size, found.values) if found.parsers else found.values))[
            :limit
        ]
        return Response.of_json({"values": values, "limit": limit} if values else {})

    def patterns(self) -> Response:
        """Lines that differ only in words with digits share a pattern."""
        step = max(self._params.steps().step // SECOND, 10)
        rows = self._rows(parse_selector(self._query))
        counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for start in range(0, len(rows), BATCH_ROWS):
            self._deadline.check()
            batch = Batch(self._index, rows[start : start + BATCH_ROWS], self._deadline)
            masked = pc.replace_substring_regex(batch.lines, _VARIABLE_WORD, "<_>").to_pylist()
            for pattern, time in zip(masked, (batch.times // SECOND // step * step).tolist(), strict=True):
                counts[pattern][time] += 1
        commonest = sorted(counts, key=lambda pattern: -counts[pattern].total())[:_MOST_PATTERNS]
        data = [{"pattern": pattern, "samples": sorted(counts[pattern].items())} for pattern in commonest]
        return Response.of_json({"status": "success", "data": data})

    def _log_query(self) -> n.LogQuery:
        if not isinstance(query := parse(self._query), n.LogQuery):
            raise limits.BadQuery("only log selector is supported")
        return query

    def _optional_streams(self) -> Mask:
        return self._index.streams(parse_selector(self._query) if self._query else (), self._deadline)

    def _living_streams(self, matchers: tuple[n.Matcher, ...]) -> Mask:
        first, last = self._index.lifetimes
        living: Mask = (first < self._end) & (last >= self._start)
        return self._index.streams(matchers, self._deadline) & living

    def _label_sets(self, streams: Mask) -> list[Labels]:
        return [self._index.logs.streams[stream] for stream in np.flatnonzero(streams).tolist()]

    def _rows(self, matchers: tuple[n.Matcher, ...]) -> Ints:
        return self._index.rows(self._index.streams(matchers, self._deadline), self._start, self._end)

    def _volumes(self, step: int, count: int) -> vectors.Grid:
        """Bytes for each set of labels, or each label name, largest first."""
        request = self._params.request
        by = request.param("aggregateBy", "series")
        if by not in ("series", "labels"):
            raise limits.BadQuery("invalid aggregation option")
        matchers = () if self._query == "{}" else parse_selector(self._query)
        targets = [name for name in request.param("targetLabels").split(",") if name]
        names = targets or ([matcher.name for matcher in matchers] if by == "series" else [])
        matchers = (*matchers, *(n.Matcher(name, "!=", "") for name in targets))
        rows = self._rows(matchers)
        logs = self._index.logs
        limits.check_cells(len(logs.streams) * count)
        cells = logs.stream[rows].astype(np.int64) * count + (logs.times_ns[rows] - self._start) // step
        sizes = np.bincount(cells, self._index.line_sizes[rows], len(logs.streams) * count).reshape(-1, count)
        totals: dict[tuple[tuple[str, str], ...], Any] = {}
        for stream in np.flatnonzero(self._living_streams(matchers)).tolist():
            pairs = sorted(pair for pair in logs.streams[stream].items() if not names or pair[0] in names)
            for key in [tuple(pairs)] if by == "series" else [((name, ""),) for name, _ in pairs]:
                totals[key] = totals.get(key, 0) + sizes[stream]
        largest = sorted(totals, key=lambda key: (-totals[key].sum(), key))
        largest = largest[: self._params.limit(100, zero_is_default=True)]
        values = np.array([totals[key] for key in largest]).reshape(-1, count)
        return vectors.Grid(
            [dict(key) for key in largest], values, np.ones(values.shape, bool) if count == 1 else values > 0
        )

    def _field_limit(self) -> int:
        return self._params.limit(self._params.limit(1000, "field_limit"))

    def _fields(self) -> dict[str, _Field]:
        page = Page(self._start, self._end, self._params.limit(100, "line_limit"))
        fields: defaultdict[str, _Field] = defaultdict(_Field)
        entries = LogReader(self._index, self._now, self._deadline).read(self._log_query(), page)
        # In Loki's order, since the last value gives a field its type.
        for entry in sorted(entries, key=lambda entry: describe(entry.stream)):
            self._deadline.check()
            for name, value in entry.metadata.items():
                fields[name].add(value)
            for parser, name, value, path in _line_fields(entry):
                fields[name].add(value)
                if parser == "json":
                    fields[name].json_path = path
                if parser not in fields[name].parsers:
                    fields[name].parsers.append(parser)
        return fields


def _listing(names: Iterable[str]) -> Response:
    return Response.of_json({"status": "success", "data": sorted(names)} if names else {"status": "success"})


def _line_fields(entry: LogEntry) -> Iterable[tuple[str, str, str, list[str] | None]]:
    line = entry.line.encode()
    parser, scan = "json", JSON.scan(line)
    if scan.error is not None:
        parser, scan = "logfmt", logfmt().scan(line)
    for name, value in entry.parsed.items():
        if name not in (n.ERROR, n.ERROR_DETAILS):
            yield parser, name, value, None
    for name, span in scan.fields.items():
        text = line[span.start : span.end].decode()
        value = unescape(text) or "" if span.quoted else text
        yield parser, name + EXTRACTED * (name in entry.stream), value, scan.paths.get(name)


def _rounded_size(value: str) -> str:
    with suppress(ValueError):
        return size_text(parse_bytes(value), rounded=True) if value[-1:].isalpha() else value
    return value


def _are_ids(values: set[str]) -> bool:
    return not values <= {"0", "1"} and all(
        _type_of(value) in ("int", "float") or _UUID.fullmatch(value) for value in values
    )


def _type_of(value: str) -> str:
    if re.fullmatch(r"[+-]?[0-9]{1,18}", value):
        return "int"
    readers: dict[str, Callable[[str], object]] = {
        "float": parse_float,
        "boolean": _BOOLEANS.index,
        "duration": parse_go_duration,
        "bytes": parse_bytes,
    }
    for kind, read in readers.items():
        with suppress(ValueError):
            read(value)
            return kind
    return "string"
