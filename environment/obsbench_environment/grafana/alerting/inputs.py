"""The results of a rule's queries at many evaluation times, in as few requests as is exact.

A range query evaluates each step alone, so the steps that evaluations share can be fetched once.
"""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np

from obsbench_environment.grafana.bodies import Fields, Json
from obsbench_environment.grafana.query.frames import Item, LabelSet, Number, Series
from obsbench_environment.grafana.query.metrics import Fetch, series_of
from obsbench_environment.grafana.query.model import Query, Sources
from obsbench_environment.grafana.query.pipeline import Outcome, Pipeline, as_input, plan, try_query
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import Handler, HttpError

# Under the stores' limit of 11,000.
POINTS_PER_REQUEST = 10_000
# With these, a step's value depends on the request that it is part of.
_NEEDS_OWN_REQUEST = re.compile(r"\b(?:start|end|step|range)(?:\s|#[^\n]*+)*+\(", re.IGNORECASE)


def queries_at(sources: Sources, data: Sequence[Json], time: int) -> list[Query]:
    return [
        Query(
            item["refId"],
            sources.find(item["datasourceUid"]),
            Fields(item["model"]),
            (time - item["relativeTimeRange"]["from"]) * 1000,
            (time - item["relativeTimeRange"]["to"]) * 1000,
        )
        for item in data
    ]


def node_outcomes(
    sources: Sources, rule: Json, times: range, deadline: Deadline, active: Container[LabelSet] = ()
) -> Iterator[tuple[Mapping[str, Outcome], Mapping[str, Outcome]]]:
    """The datasource queries' outcomes, then every node's. Lazy, since a threshold may read `active`."""
    try:
        pipeline = Pipeline(queries_at(sources, rule["data"], times.start))
    except HttpError as error:
        failure = HttpError(error.status, f"failed to build query: {error.message}")
        yield from repeat(({}, {item["refId"]: failure for item in rule["data"]}), len(times))
        return
    shifts = range(0, len(times) * times.step * 1000, times.step * 1000)
    streams = {one.ref_id: outcomes(sources, one, shifts, deadline) for one in pipeline.datasource_queries}
    for shift in shifts:
        fetched = {ref_id: next(stream) for ref_id, stream in streams.items()}
        yield fetched, pipeline.evaluate(fetched, deadline, shift, active)


def recordable(outcome: Outcome) -> list[Number]:
    if isinstance(outcome, HttpError):
        raise HttpError(outcome.status, outcome.message)
    numbers = [item for item in outcome if isinstance(item, Number)]
    if len(numbers) < len(outcome):
        raise HttpError(400, "only numbers can be recorded: use an instant query, or reduce the series")
    return numbers


def needs_own_request(expr: str) -> bool:
    return bool(_NEEDS_OWN_REQUEST.search(expr))


def outcomes(sources: Sources, query: Query, shifts_ms: range, deadline: Deadline) -> Iterator[Outcome]:
    """The query's outcome with its time range moved by each of the shifts."""
    try:
        shared = _shared(sources, query, shifts_ms, deadline)
    except HttpError:
        # The error may belong to one evaluation, or to the wider request alone.
        shared = None
    if shared is not None:
        return shared
    return (as_input(query.ref_id, try_query(sources, _moved(query, shift), deadline)) for shift in shifts_ms)


def _moved(query: Query, shift_ms: int) -> Query:
    return replace(query, start_ms=query.start_ms + shift_ms, end_ms=query.end_ms + shift_ms)


def _shared(sources: Sources, query: Query, shifts_ms: range, deadline: Deadline) -> Iterator[Outcome] | None:
    fetches = plan(query)
    if len(fetches) != 1 or len(shifts_ms) < 2 or needs_own_request(fetches[0].expr):
        return None
    (fetch,) = fetches
    step = shifts_ms.step if fetch.instant else fetch.step_ms
    shifts = np.array(shifts_ms)
    starts, ends = fetch.start_ms + shifts, fetch.end_ms + shifts
    if (shifts % step).any() and not fetch.instant:
        own = [plan(_moved(query, shift))[0] for shift in shifts_ms]
        starts, ends = np.array([one.start_ms for one in own]), np.array([one.end_ms for one in own])
    # Loki moves a range onto multiples of the step. Prometheus keeps whatever grid it is given.
    off_grid = np.concatenate([starts, ends]) - (0 if fetch.store_type == "loki" else starts[0])
    if (off_grid % step).any() or ends[-1] - starts[0] > 4 * (ends - starts + step).sum():
        return None
    assert query.source is not None, "only datasource queries have a plan"
    whole = replace(fetch, start_ms=int(starts[0]), end_ms=int(ends[-1]), step_ms=step, instant=False)
    found = fetch_range(sources.store(query.source), whole, deadline)
    if found is None:
        return None
    cuts = [
        (
            series,
            series.times_ms.searchsorted(starts).tolist(),
            series.times_ms.searchsorted(ends, "right").tolist(),
        )
        for series in found
    ]

    def cut(series: Series, first: int, last: int) -> Item:
        if fetch.instant:
            return Number(series.labels, series.values.item(first))
        return Series(series.labels, series.times_ms[first:last], series.values[first:last])

    return (
        [cut(series, first[index], last[index]) for series, first, last in cuts if last[index] > first[index]]
        for index in range(len(shifts_ms))
    )


def fetch_range(store: Handler, fetch: Fetch, deadline: Deadline) -> list[Series] | None:
    """None when the query gives log lines."""
    pieces: dict[LabelSet, list[Series]] = {}
    span = POINTS_PER_REQUEST * fetch.step_ms
    for start in range(fetch.start_ms, fetch.end_ms + 1, span):
        deadline.check()
        data = replace(fetch, start_ms=start, end_ms=min(start + span - fetch.step_ms, fetch.end_ms)).send(
            store
        )
        if data.get("resultType") != "matrix":
            return None
        for series in series_of(data):
            pieces.setdefault(series.labels, []).append(series)
    return [
        Series(labels, np.concatenate([p.times_ms for p in parts]), np.concatenate([p.values for p in parts]))
        for labels, parts in pieces.items()
    ]
