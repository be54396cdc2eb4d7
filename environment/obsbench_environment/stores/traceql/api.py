"""Tempo's HTTP API."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from obsbench_environment.stores.build_info import build_info
from obsbench_environment.stores.traceql import limits, lookup, metrics, params, search, series_json, tags
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.limits import BadQuery
from obsbench_environment.stores.traceql.series import Steps
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.syntax import parse
from obsbench_environment.telemetry.columns import Traces
from obsbench_environment.wire import HttpError, Request, Response, Routes

_COMPACT = "application/vnd.grafana.llm"
_PROTOBUF = "application/protobuf"
_ONE_JOB = {"totalBlocks": 1, "completedJobs": 1, "totalJobs": 1}
_MAX_EXEMPLARS = 100


class Tempo:
    """A `Handler` for one set of traces. `now`, in epoch seconds, stands in for the wall clock."""

    def __init__(self, traces: Traces, now: int) -> None:
        self._index = Index(traces)
        self._now = now

    def __call__(self, request: Request) -> Response:
        if not (found := _ROUTES.find(request)):
            return Response.of_text("404 page not found\n", 404)
        try:
            with np.errstate(all="ignore"):
                return found[0](self, request, **found[1])
        except HttpError as error:
            return Response.of_text(error.message, error.status)

    def _search(self, request: Request) -> Response:
        text, wanted, durations = request.param("q"), params.tags(request), params.durations(request)
        if text and wanted:
            raise BadQuery("invalid request: can't specify tags and q in the same query")
        query = _parse(text, "invalid TraceQL query") if text else None
        limit = params.integer(request, "limit", 20)
        spans_per_set = params.integer(request, "spss") or 3
        if not limit:
            raise BadQuery("invalid limit: must be a positive number")
        if limit > limits.MAX_TRACES:
            raise BadQuery(f"limit {limit} exceeds max limit {limits.MAX_TRACES}")
        if spans_per_set > limits.MAX_SPANS_PER_SET:
            raise BadQuery(f"spans per span set exceeds {limits.MAX_SPANS_PER_SET}. received {spans_per_set}")
        window = params.search_window(request)
        if query:
            found = search.search(self._index, query, window, limit, spans_per_set)
        else:
            found = search.search_tags(self._index, wanted, durations, window, limit)
        return Response.of_json({"traces": found, "metrics": _ONE_JOB})

    def _instant(self, request: Request) -> Response:
        query, (start, end) = _metrics_query(request), params.metrics_window(request, self._now)
        series = metrics.measure(self._index, query, Steps(start, end - start, 1), 0)
        return _series_reply(series_json.render_instant(series))

    def _range(self, request: Request) -> Response:
        query = _metrics_query(request)
        steps = params.steps(request, *params.metrics_window(request, self._now))
        exemplars = params.integer(request, "exemplars") or _MAX_EXEMPLARS
        match query.hints.get("exemplars"):
            case n.Static("int", count) | n.Static("bool", False as count):
                exemplars = int(count)
        series = metrics.measure(self._index, query, steps, min(exemplars, _MAX_EXEMPLARS))
        return _series_reply(series_json.render_range(self._index, series, steps))

    def _trace(self, request: Request, trace_id: str, v2: bool = False) -> Response:
        groups = lookup.find_trace(self._index.traces, trace_id)
        accept = request.headers.get("accept", "")
        if not groups and not v2:
            return Response.of_text("", 404)
        if _PROTOBUF in accept:
            return Response(200, lookup.as_protobuf(groups, wrapped=v2), _PROTOBUF)
        if not v2:
            return Response.of_json({"batches": lookup.as_protobuf_json(groups)})
        if _COMPACT in accept:
            return Response.of_json({"trace": lookup.as_compact(groups)} if groups else {})
        trace = {"resourceSpans": lookup.as_protobuf_json(groups)} if groups else {}
        return Response.of_json({"trace": trace, "metrics": {}})

    def _finder(self, request: Request, is_narrowed: bool = True) -> tags.Finder:
        return tags.Finder(
            self._index, request.param("q") if is_narrowed else "", params.search_window(request)
        )

    def _tag_names(self, request: Request, v2: bool = False) -> Response:
        scope, limit = request.param("scope", "none"), params.integer(request, "limit") or None
        if scope not in (*n.SCOPES, "intrinsic", "none"):
            raise BadQuery(f"invalid scope: {scope}")
        finder = self._finder(request)
        found = {own: finder.names(own, scope == "none") for own in n.SCOPES if scope in (own, "none")}
        if scope == "intrinsic" or (v2 and scope == "none"):
            found["intrinsic"] = tags.INTRINSICS
        if v2:
            scopes = [{"name": own, "tags": names[:limit]} for own, names in found.items() if names]
            return Response.of_json({"scopes": scopes, "metrics": {}})
        merged = sorted({name for names in found.values() for name in names})
        return Response.of_json({"tagNames": merged[:limit], "metrics": {}})

    def _tag_values(self, request: Request, tag: str, v2: bool = False) -> Response:
        finder, limit = self._finder(request, v2), params.integer(request, "limit")
        values: Any
        if not v2:
            values = finder.plain_values(tag, limit)
        elif _COMPACT in request.headers.get("accept", ""):
            values = {}
            for kind, text in finder.typed_values(tags.identify(tag), limit):
                values.setdefault(kind, []).append(text)
        else:
            pairs = finder.typed_values(tags.identify(tag), limit)
            values = [
                {key: own for key, own in zip(("type", "value"), pair, strict=True) if own} for pair in pairs
            ]
        return Response.of_json({"tagValues": values, "metrics": {}})


def _series_reply(series: list[series_json.Json]) -> Response:
    return Response.of_json({"series": series, "metrics": _ONE_JOB} if series else {"metrics": _ONE_JOB})


def _parse(text: str, context: str) -> n.Query:
    try:
        return parse(text)
    except ValueError as error:
        raise BadQuery(f"{context}: {error}") from None


def _metrics_query(request: Request) -> n.Query:
    query = _parse(request.param("q") or request.param("query"), "compiling query")
    if not query.metric:
        raise BadQuery("not a metrics query: end it with a function such as | rate()")
    return query


_ROUTES = Routes[Callable[..., Response]](
    ("GET POST", path, endpoint)
    for path, endpoint in dict[str, Callable[..., Response]](
        {
            "/api/search": Tempo._search,
            "/api/metrics/query": Tempo._instant,
            "/api/metrics/query_range": Tempo._range,
            "/api/traces/{trace_id}": Tempo._trace,
            "/api/v2/traces/{trace_id}": partial(Tempo._trace, v2=True),
            "/api/search/tags": Tempo._tag_names,
            "/api/v2/search/tags": partial(Tempo._tag_names, v2=True),
            "/api/search/tag/{tag:path}/values": Tempo._tag_values,
            "/api/v2/search/tag/{tag:path}/values": partial(Tempo._tag_values, v2=True),
            "/api/echo": lambda *_: Response.of_text("echo"),
            "/api/status/buildinfo": lambda *_: Response.of_json(build_info("tempo", "HEAD")),
            "/ready": lambda *_: Response.of_text("ready\n"),
        }
    ).items()
)
