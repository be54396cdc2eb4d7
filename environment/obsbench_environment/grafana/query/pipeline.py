"""Running a set of queries, and then the expressions that depend on them."""

from collections.abc import Container, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter

import numpy as np

from obsbench_environment.grafana.bodies import Json
from obsbench_environment.grafana.query import expressions, loki, prometheus, tempo
from obsbench_environment.grafana.query.frames import Item, LabelSet, check_points, count_points, to_items
from obsbench_environment.grafana.query.metrics import Fetch
from obsbench_environment.grafana.query.model import Query, Sources, no_plugin
from obsbench_environment.grafana.query.sql.expression import SqlExpression, as_numbers, long_table
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import HttpError

type Outcome = Sequence[Item] | HttpError

_PLUGINS = {"prometheus": prometheus.run, "loki": loki.run, "tempo": tempo.run}
_STANDS_ALONE = {"classic_conditions": "classic condition", "sql": "SQL expression"}
_PLANNERS = {"prometheus": prometheus.plan, "loki": loki.plan}
_LEGENDS = {"prometheus": prometheus.legend, "loki": loki.legend}


def plan(query: Query) -> list[Fetch]:
    """The requests that a Prometheus or Loki query makes. Empty for any other."""
    planner = _PLANNERS.get(query.source["type"]) if query.source else None
    return planner(query) if planner else []


def run_query(sources: Sources, query: Query) -> list[Json]:
    assert query.source is not None, "expressions run in a Pipeline"
    if query.source["type"] not in _PLUGINS:
        raise no_plugin(query.source["type"])
    return _PLUGINS[query.source["type"]](query, sources.store(query.source))


def try_query(sources: Sources, query: Query, deadline: Deadline) -> list[Json] | HttpError:
    try:
        deadline.check()
        return run_query(sources, query)
    except HttpError as error:
        return error


def as_input(ref_id: str, frames: list[Json] | HttpError) -> Outcome:
    try:
        return frames if isinstance(frames, HttpError) else to_items(ref_id, frames)
    except HttpError as error:
        return error


def _sql_node(sql: SqlExpression, queries: Mapping[str, Query]) -> expressions.Expression:
    """As an alert rule runs it, which is for numbers."""

    def legend(query: Query, labels: dict[str, str]) -> str:
        kind = query.source["type"] if query.source else ""
        return _LEGENDS[kind](query, plan(query)[0], labels) if kind in _LEGENDS else ""

    def evaluate(context: expressions.Context) -> list[Item]:
        tables = {key: long_table(context.results[key], partial(legend, queries[key])) for key in sql.inputs}
        # A table with no data has no columns to select, and the rule is then in NoData.
        if not all(tables.values()):
            return []
        return as_numbers(sql.run(tables, context.deadline, context.shift_ms))

    return expressions.Expression("sql", sql.inputs, evaluate)


class Pipeline:
    """The expressions among some queries, parsed once and put in the order in which they can run."""

    def __init__(self, queries: Sequence[Query]) -> None:
        self.datasource_queries = [query for query in queries if query.source is not None]
        known = {query.ref_id: query for query in queries}
        self.sql = {
            query.ref_id: SqlExpression.parse(query)
            for query in queries
            if query.source is None and query.model.any("type") == "sql"
        }
        parsed = {
            ref_id: _sql_node(self.sql[ref_id], known) if ref_id in self.sql else expressions.parse(query)
            for ref_id, query in known.items()
            if query.source is None
        }
        for ref_id, expression in parsed.items():
            for name in expression.inputs:
                if name not in known:
                    raise HttpError(400, f"unable to find dependent node '{name}' of expression '{ref_id}'")
                if name in parsed and (kind := _STANDS_ALONE.get(expression.kind)):
                    raise HttpError(400, f"only data source queries may be inputs to {kind} {ref_id}")
                if name in parsed and (kind := _STANDS_ALONE.get(parsed[name].kind)):
                    raise HttpError(400, f"{kind} {name} may not be the input for other expressions")
        try:
            order = list(TopologicalSorter({key: node.inputs for key, node in parsed.items()}).static_order())
        except CycleError as error:
            raise HttpError(
                400, f"expressions cannot depend on themselves: {' -> '.join(error.args[1])}"
            ) from None
        self._expressions = [(ref_id, parsed[ref_id]) for ref_id in order if ref_id in parsed]

    def evaluate(
        self,
        fetched: Mapping[str, Outcome],
        deadline: Deadline,
        shift_ms: int = 0,
        active: Container[LabelSet] = (),
        with_sql: bool = True,
    ) -> dict[str, Outcome]:
        """Every node's outcome, given the datasource queries'. An error passes on to what depends on it."""
        outcomes = dict(fetched)
        results = {key: items for key, items in fetched.items() if not isinstance(items, HttpError)}
        context = expressions.Context(results, deadline, shift_ms, active)
        points = 0
        with np.errstate(all="ignore"):
            for ref_id, expression in self._expressions:
                if ref_id in self.sql and not with_sql:
                    continue
                if failed := [name for name in expression.inputs if name not in results]:
                    outcomes[ref_id] = outcomes[failed[0]]
                    continue
                try:
                    deadline.check()
                    items = expression.evaluate(context)
                    check_points(points := points + count_points(items))
                    outcomes[ref_id] = results[ref_id] = items
                except HttpError as error:
                    outcomes[ref_id] = error
        return outcomes
