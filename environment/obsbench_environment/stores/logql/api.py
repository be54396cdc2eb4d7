"""Loki's HTTP API, read-only."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import orjson
from numpy.typing import NDArray

from obsbench_environment.stores import vectors
from obsbench_environment.stores.build_info import build_info
from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.discovery import Discovery
from obsbench_environment.stores.logql.entries import LogEntry, LogReader, Page
from obsbench_environment.stores.logql.index import LogIndex
from obsbench_environment.stores.logql.metrics import MetricEvaluator
from obsbench_environment.stores.logql.params import Params
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.syntax.parser import parse
from obsbench_environment.stores.logql.syntax.printer import pretty
from obsbench_environment.stores.logql.windows import Steps
from obsbench_environment.stores.parsing import MILLISECOND, SECOND
from obsbench_environment.telemetry.columns import Logs
from obsbench_environment.wire import HttpError, Request, Response, Routes

_API = "/loki/api/v1"
_CATEGORIZE = "categorize-labels"


class Loki:
    """A handler that many threads may call. `now`, in epoch seconds, stands in for missing times."""

    def __init__(self, logs: Logs, now: int) -> None:
        self._index = LogIndex(logs)
        self._now = now * SECOND

    def __call__(self, request: Request) -> Response:
        if not (route := _ROUTES.find(request)):
            return Response.of_text("404 page not found\n", 404)
        endpoint, arguments = route
        try:
            return endpoint(self._index, Params(request, self._now), self._now, **arguments)
        except HttpError as error:
            return Response.of_text(error.message, error.status)


def _query(index: LogIndex, params: Params, now: int) -> Response:
    time = params.time("time")
    # Neither changes the answer, but Loki checks both.
    params.limit(100)
    params.newest_first()
    query = parse(params.request.param("query"))
    if isinstance(query, n.LogQuery):
        raise limits.BadQuery(
            "log queries are not supported as an instant query type, "
            "please change your query to a range query type"
        )
    evaluator = MetricEvaluator(index, Steps(time, 1, 1), now, limits.new_deadline())
    if isinstance(query, n.Constant) and not query.is_vector:
        return _result("scalar", vectors.scalar_json(query.value, time // MILLISECOND), evaluator, 1)
    grid = evaluator.evaluate(query)
    if not any(
        isinstance(node, n.VectorAggregation) and node.op.startswith("sort") for node, _ in n.walk(query)
    ):
        grid = grid.take(
            np.array(sorted(range(len(grid.labels)), key=lambda i: sorted(grid.labels[i].items())), int)
        )
    return _result(
        "vector", vectors.vector_json(grid, time // MILLISECOND, False), evaluator, len(grid.labels)
    )


def _query_range(index: LogIndex, params: Params, now: int) -> Response:
    steps = params.steps()
    page = Page(*params.bounds(), params.limit(100), params.newest_first(), params.duration("interval", 0))
    if page.interval < 0:
        raise limits.BadQuery("interval must be >= 0")
    query = parse(params.request.param("query"))
    if isinstance(query, n.LogQuery):
        reader = LogReader(index, now, limits.new_deadline())
        entries = reader.read(query, page)
        categorize = _CATEGORIZE in params.request.headers.get("x-loki-response-encoding-flags", "")
        return _result("streams", _streams_json(entries, categorize), reader, len(entries), categorize)
    evaluator = MetricEvaluator(index, steps, now, limits.new_deadline())
    grid = evaluator.evaluate(query)
    times = (steps.start + np.arange(steps.count) * steps.step) // MILLISECOND
    return _result("matrix", _matrix_json(grid, times), evaluator, len(grid.labels))


def _matrix_json(grid: vectors.Grid, times_ms: NDArray[np.int64]) -> bytes:
    """label_replace can give series equal labels. Loki lists their points as one series."""
    places: dict[frozenset[tuple[str, str]], int] = {}
    merged = np.array([places.setdefault(frozenset(each.items()), len(places)) for each in grid.labels], int)
    if len(places) == len(merged):
        return vectors.matrix_json(grid, times_ms, False)
    rows, steps = np.nonzero(grid.present)
    order = np.lexsort((steps, merged[rows]))
    labels, counts = [dict(key) for key in places], np.bincount(merged[rows])
    return vectors.series_json(labels, counts, times_ms, steps[order], grid.values[rows, steps][order], False)


def _streams_json(entries: list[LogEntry], categorize: bool) -> bytes:
    streams: defaultdict[tuple[tuple[str, str], ...], list[object]] = defaultdict(list)
    for entry in entries:
        if categorize:
            kinds = {"structuredMetadata": entry.metadata, "parsed": entry.parsed}
            extra = {kind: labels for kind, labels in kinds.items() if labels}
            streams[tuple(entry.stream.items())].append((str(entry.time), entry.line, extra))
        else:
            labels = entry.stream | entry.metadata | entry.parsed
            streams[tuple(sorted(labels.items()))].append((str(entry.time), entry.line))
    return orjson.dumps([{"stream": dict(key), "values": streams[key]} for key in sorted(streams)])


def _result(
    kind: str, result: bytes, work: LogReader | MetricEvaluator, returned: int, categorize: bool = False
) -> Response:
    summary = {
        "totalBytesProcessed": work.bytes_read,
        "totalLinesProcessed": work.lines_read,
        "totalEntriesReturned": returned,
    }
    # Grafana reads the reply as a stream, and needs the flags before the result.
    flags = {"encodingFlags": [_CATEGORIZE]} if categorize else {}
    data = {"resultType": kind, **flags, "result": orjson.Fragment(result), "stats": {"summary": summary}}
    return Response.of_json({"status": "success", "data": data})


def _format_query(_index: LogIndex, params: Params, _now: int) -> Response:
    try:
        return Response.of_json({"status": "success", "data": pretty(parse(params.request.param("query")))})
    except limits.BadQuery as error:
        return Response.of_json({"status": "invalid-query", "error": error.message}, 400)


def _describe(method: Callable[..., Response]) -> Callable[..., Response]:
    return lambda index, params, now, **arguments: method(Discovery(index, params, now), **arguments)


_ROUTES: Routes[Callable[..., Response]] = Routes(
    [
        ("GET POST", f"{_API}/query_range", _query_range),
        ("GET POST", f"{_API}/query", _query),
        ("GET POST", f"{_API}/labels", _describe(Discovery.labels)),
        ("GET POST", f"{_API}/label", _describe(Discovery.labels)),
        ("GET POST", f"{_API}/label/{{name}}/values", _describe(Discovery.label_values)),
        ("GET POST", f"{_API}/series", _describe(Discovery.series)),
        ("GET POST", f"{_API}/index/stats", _describe(Discovery.stats)),
        ("GET POST", f"{_API}/index/volume", _describe(Discovery.volume)),
        ("GET POST", f"{_API}/index/volume_range", _describe(Discovery.volume_range)),
        ("GET POST", f"{_API}/detected_labels", _describe(Discovery.detected_labels)),
        ("GET POST", f"{_API}/detected_fields", _describe(Discovery.detected_fields)),
        ("GET POST", f"{_API}/detected_field/{{name}}/values", _describe(Discovery.detected_field_values)),
        ("GET POST", f"{_API}/patterns", _describe(Discovery.patterns)),
        ("GET POST", f"{_API}/format_query", _format_query),
        ("GET", f"{_API}/status/buildinfo", lambda *_: Response.of_json(build_info("loki"))),
        ("GET", "/ready", lambda *_: Response.of_text("ready\n")),
    ]
)
