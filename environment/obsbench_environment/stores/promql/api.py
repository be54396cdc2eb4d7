"""Prometheus's HTTP API."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import orjson

from obsbench_environment.arrays import runs
from obsbench_environment.stores import vectors
from obsbench_environment.stores.build_info import build_info
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.promql import parameters
from obsbench_environment.stores.promql.evaluate import Evaluation
from obsbench_environment.stores.promql.pretty import pretty
from obsbench_environment.stores.promql.storage import Index, Samples, Times
from obsbench_environment.stores.promql.syntax import MATRIX, MAX_TIME_MS, SCALAR, VECTOR, Expression
from obsbench_environment.stores.promql.tree_json import tree_json
from obsbench_environment.stores.vectors import EvaluationError, Grid
from obsbench_environment.stores.vectors.grid import Rows
from obsbench_environment.telemetry.columns import MetricInfo, Metrics
from obsbench_environment.wire import HttpError, Request, Response, Routes

MAX_RESULT_SAMPLES = 5_000_000
TRUNCATED = "results truncated due to limit"

_ERROR_TYPES = {400: "bad_data", 422: "execution", 503: "timeout"}

type Endpoint = Callable[..., Response]


class Prometheus:
    """A `Handler` that answers as a server does that was backfilled with `metrics` and scrapes nothing."""

    def __init__(self, metrics: Metrics, now: int) -> None:
        self._metrics = metrics
        self._now_ms = now * 1000

    @cached_property
    def _index(self) -> Index:
        return Index(self._metrics)

    def __call__(self, request: Request) -> Response:
        found = _ROUTES.find(request)
        if found is None:
            if _ROUTES.find(replace(request, method="GET")):
                return Response.of_text("Method Not Allowed\n", 405)
            return Response.of_text("404 page not found\n", 404)
        endpoint, path_values = found
        try:
            return endpoint(self, request, **path_values)
        except HttpError as error:
            return _failure(error.status, error.message)
        except EvaluationError as error:
            return _failure(422, str(error))

    def _query(self, request: Request) -> Response:
        time = parameters.moment(request, "time", self._now_ms)
        deadline = parameters.deadline(request)
        node = parameters.expression(request, deadline)
        return self._answer(request, node, np.array([time]), deadline, instant=True)

    def _query_range(self, request: Request) -> Response:
        steps, deadline = parameters.steps(request), parameters.deadline(request)
        node = parameters.expression(request, deadline)
        if node.type not in (SCALAR, VECTOR):
            reason = (
                f'invalid expression type "{node.type}" for range query, must be Scalar or instant Vector'
            )
            raise parameters.invalid("query", reason)
        return self._answer(request, node, steps, deadline, instant=False)

    def _answer(
        self, request: Request, node: Expression, steps: Times, deadline: Deadline, *, instant: bool
    ) -> Response:
        limit, time = parameters.limit(request), int(steps[0])
        end = time if instant else parameters.moment(request, "end", time)
        evaluation = Evaluation(self._index, steps, end, parameters.lookback(request), deadline)
        if node.type == MATRIX:
            kind, (result, series) = "matrix", _raw_samples(*evaluation.range_vector(node), limit)
        elif isinstance(value := evaluation.value(node), str):
            kind, result, series = (
                "string",
                orjson.dumps([time / 1000 if time % 1000 else time // 1000, value]),
                1,
            )
        elif instant and not isinstance(value, Grid):
            kind, result, series = "scalar", vectors.scalar_json(value[0], time), 1
        else:
            grid = value.compact() if isinstance(value, Grid) else Grid.of_scalar(value)
            series = len(grid.labels)
            if limit and series > limit:
                order = sorted(
                    range(series), key=lambda row: [] if instant else sorted(grid.labels[row].items())
                )
                grid = grid.take(np.array(order[:limit]))
            _check_result_size(int(np.count_nonzero(grid.present)))
            kind = "vector" if instant else "matrix"
            result = vectors.vector_json(grid, time) if instant else vectors.matrix_json(grid, steps)
        notes = evaluation.annotations.fields(request.param("query"))
        if limit and series > limit:
            notes.setdefault("warnings", []).append(TRUNCATED)
        return Response(200, vectors.success_json(kind, result, notes))

    def _format_query(self, request: Request) -> Response:
        return _success(pretty(parameters.expression(request, parameters.deadline(request))))

    def _parse_query(self, request: Request) -> Response:
        return _success(tree_json(parameters.expression(request, parameters.deadline(request))))

    def _query_exemplars(self, request: Request) -> Response:
        if parameters.moment(request, "start", -MAX_TIME_MS) > parameters.moment(request, "end", MAX_TIME_MS):
            raise HttpError(400, "end timestamp must not be before start timestamp")
        parameters.expression(request, parameters.deadline(request))
        return _success([])

    def _matching(self, request: Request, by_block: bool = False) -> Rows:
        """Prometheus lists labels by block, whenever in it a series lived. A world is one block."""
        start = parameters.moment(request, "start", -MAX_TIME_MS)
        end = parameters.moment(request, "end", MAX_TIME_MS)
        if by_block and self._index.has_data(start, end):
            start, end = -MAX_TIME_MS, MAX_TIME_MS
        deadline = parameters.deadline(request)
        found = np.zeros(len(self._index.labels), bool)
        for matchers in parameters.selectors(request, deadline) or [()]:
            found[self._index.find(matchers, start, end, deadline)] = True
        return np.flatnonzero(found)

    def _labels(self, request: Request) -> Response:
        return _limited(self._index.label_names(self._matching(request, by_block=True)), request)

    def _label_values(self, request: Request, name: str) -> Response:
        return _limited(
            self._index.label_values(_unescape(name), self._matching(request, by_block=True)), request
        )

    def _series(self, request: Request) -> Response:
        if not request.param_list("match[]"):
            raise HttpError(400, "no match[] parameter provided")
        return _limited([self._index.labels[row] for row in self._matching(request).tolist()], request)

    def _metadata(self, request: Request) -> Response:
        return metadata_response(self._metrics.metadata, request)


def metadata_response(metadata: Mapping[str, MetricInfo], request: Request) -> Response:
    """`/api/v1/metadata`. Unlike elsewhere, `limit=0` means none here, and a negative limit means all."""
    limits = {}
    for name in ("limit", "limit_per_metric"):
        try:
            limits[name] = parameters.integer(request.param(name, "-1"))
        except ValueError:
            return _failure(400, f"{name} must be a number")
    names = [name for name in sorted(metadata) if request.param("metric", name) == name]
    return _success(
        {name: [metadata[name]] for name in (names if limits["limit"] < 0 else names[: limits["limit"]])}
    )


def _raw_samples(samples: Samples, start: int, end: int, limit: int | None) -> tuple[bytes, int]:
    """A range vector as JSON, and how many series it had before the limit."""
    clock, _, bounds = samples.search(np.arange(len(samples.labels)), np.array([start, end]))
    low, counts = bounds[clock, 0], np.diff(bounds)[clock, 0]
    filled = np.flatnonzero(counts)
    rows = filled[:limit]
    counts = counts[rows]
    _check_result_size(int(counts.sum()))
    index = runs((samples.starts + low)[rows], counts)
    times, time_index = np.unique(samples.times[index], return_inverse=True)
    labels = [samples.labels[row] for row in rows.tolist()]
    return vectors.series_json(labels, counts, times, time_index, samples.values[index]), len(filled)


def _check_result_size(samples: int) -> None:
    if samples > MAX_RESULT_SAMPLES:
        raise EvaluationError(
            f"the result would hold {samples} samples, and the limit is {MAX_RESULT_SAMPLES}: "
            "select fewer series, aggregate them or use a longer step"
        )


def _unescape(name: str) -> str:
    """In a path, the label `a.b` may be spelled `U__a_2e_b`."""

    def character(match: re.Match[str]) -> str:
        return "_" if not match[1] else chr(min(int(match[1], 16), sys.maxunicode))

    return re.sub(r"_([0-9a-fA-F]{0,6})_", character, name[3:]) if name.startswith("U__") else name


def _success(data: object, **others: object) -> Response:
    return Response.of_json({"status": "success", "data": data, **others})


def _limited(items: Sequence[object], request: Request) -> Response:
    shown = items[: parameters.limit(request)]
    return _success(shown, warnings=[TRUNCATED]) if len(shown) < len(items) else _success(shown)


def _failure(status: int, message: str) -> Response:
    return Response.of_json({"status": "error", "errorType": _ERROR_TYPES[status], "error": message}, status)


def _fixed(response: Response) -> Endpoint:
    return lambda prometheus, request: response


# These statistics describe the head block, which a backfill leaves empty.
_EMPTY_HEAD = {
    "headStats": {
        "numSeries": 0,
        "numLabelPairs": 0,
        "chunkCount": 0,
        "minTime": 2**63 - 1,
        "maxTime": -(2**63),
    },
    "seriesCountByMetricName": [],
    "labelValueCountByLabelName": [],
    "memoryInBytesByLabelName": [],
    "seriesCountByLabelValuePair": [],
}
_WITHOUT_SCRAPES_OR_RULES = {
    "alertmanagers": {"activeAlertmanagers": [], "droppedAlertmanagers": []},
    "alerts": {"alerts": []},
    "notifications": [],
    "rules": {"groups": []},
    "scrape_pools": {"scrapePools": []},
    "status/buildinfo": build_info("prometheus"),
    "status/tsdb": _EMPTY_HEAD,
    "targets": {"activeTargets": [], "droppedTargets": [], "droppedTargetCounts": {}},
    "targets/metadata": [],
}
_ROUTES = Routes[Endpoint](
    [
        ("GET POST", "/api/v1/query", Prometheus._query),
        ("GET POST", "/api/v1/query_range", Prometheus._query_range),
        ("GET POST", "/api/v1/labels", Prometheus._labels),
        ("GET", "/api/v1/label/{name}/values", Prometheus._label_values),
        ("GET POST", "/api/v1/series", Prometheus._series),
        ("GET", "/api/v1/metadata", Prometheus._metadata),
        ("GET POST", "/api/v1/format_query", Prometheus._format_query),
        ("GET POST", "/api/v1/parse_query", Prometheus._parse_query),
        ("GET POST", "/api/v1/query_exemplars", Prometheus._query_exemplars),
        ("GET HEAD", "/-/ready", _fixed(Response.of_text("Prometheus Server is Ready.\n"))),
        ("GET HEAD", "/-/healthy", _fixed(Response.of_text("Prometheus Server is Healthy.\n"))),
        *(
            ("GET", f"/api/v1/{path}", _fixed(_success(data)))
            for path, data in _WITHOUT_SCRAPES_OR_RULES.items()
        ),
    ]
)
