"""`POST /api/ds/query`."""

from collections.abc import Mapping, Sequence

from obsbench_environment.grafana import datasources
from obsbench_environment.grafana.bodies import Fields, Json, Refusal, as_object, as_text
from obsbench_environment.grafana.query.frames import check_points, frame, item_frames
from obsbench_environment.grafana.query.model import EXPRESSION_UIDS, MAX_QUERIES, Query, Record, Sources
from obsbench_environment.grafana.query.pipeline import Pipeline, as_input, try_query
from obsbench_environment.grafana.query.sql.expression import SqlExpression, as_numbers, table_of
from obsbench_environment.grafana.state import RouteTable, State
from obsbench_environment.grafana.times import resolve_ms
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.wire import HttpError, Request, Response

type Frames = list[Json] | HttpError


def sources_of(state: State) -> Sources:
    return Sources(state.stores, list(state.datasources.values()))


def _source(state: State, model: Fields) -> Record | None:
    reference = model.any("datasource")
    uid = as_text(reference) or as_text(as_object(reference).get("uid"))
    if uid in EXPRESSION_UIDS:
        return None
    if uid:
        return datasources.find(state, uid=uid)
    if number := model.integer("datasourceId"):
        return datasources.find(state, id=str(number))
    message = "Query does not contain a valid data source identifier"
    raise Refusal(400, message, messageId="query.invalidDatasourceId", statusCode=400)


def _queries(state: State, body: Fields) -> list[Query]:
    models = body.objects("queries")
    if not models:
        raise Refusal(400, "No queries found", messageId="query.noQueries", statusCode=400)
    if len(models) > MAX_QUERIES:
        raise HttpError(400, f"a request may hold at most {MAX_QUERIES} queries")
    queries = []
    for model in models:
        window = model.object("timeRange") if "timeRange" in model else body
        start = resolve_ms(window.text("from", "now-1h"), state.now * 1000)
        end = resolve_ms(window.text("to", "now"), state.now * 1000, round_up=True)
        queries.append(Query(model.text("refId", "A"), _source(state, model), model, start, end))
    if len({query.ref_id for query in queries}) < len(queries):
        message = "Multiple queries using the same RefId is not allowed"
        raise Refusal(400, message, messageId="query.duplicateRefId", statusCode=400)
    return queries


def _sql_frames(sql: SqlExpression, found: Mapping[str, Frames], deadline: Deadline) -> dict[str, Frames]:
    """The expression's result, and its inputs as the tables that it saw."""
    ref_id, tables = sql.query.ref_id, {}
    try:
        for name in sql.inputs:
            if isinstance(frames := found[name], HttpError):
                raise frames
            tables[name] = table_of(name, frames)
        table = sql.run(tables, deadline)
        for_alerting = sql.query.model.any("format") == "alerting"
        result = (
            item_frames(ref_id, as_numbers(table)) if for_alerting else [frame(ref_id, table, {}, ref_id)]
        )
    except HttpError as error:
        return {ref_id: error}
    return {**{name: [frame(name, one, {})] for name, one in tables.items()}, ref_id: result}


def respond(sources: Sources, queries: Sequence[Query]) -> Response:
    deadline, pipeline = Deadline(400, "the request's queries took too long"), Pipeline(queries)
    found: dict[str, Frames] = {}
    rows = 0
    for query in pipeline.datasource_queries:
        found[query.ref_id] = frames = try_query(sources, query, deadline)
        if not isinstance(frames, HttpError):
            rows += sum(len(column) for one in frames for column in one["data"]["values"][:1])
            check_points(rows)
    if len(found) < len(queries):
        inputs = {ref_id: as_input(ref_id, frames) for ref_id, frames in found.items()}
        tables = {
            ref_id: frames
            for sql in pipeline.sql.values()
            for ref_id, frames in _sql_frames(sql, found, deadline).items()
        }
        for ref_id, outcome in pipeline.evaluate(inputs, deadline, with_sql=False).items():
            if isinstance(outcome, HttpError):
                found[ref_id] = outcome
            elif ref_id not in found:
                found[ref_id] = item_frames(ref_id, outcome)
        found |= tables
        # Only a request with expressions hides anything.
        found = {
            query.ref_id: found[query.ref_id] for query in queries if query.model.any("hide") is not True
        }
    results = {
        ref_id: {"error": frames.message, "errorSource": "downstream", "status": frames.status}
        if isinstance(frames, HttpError)
        else {"status": 200, "frames": frames}
        for ref_id, frames in found.items()
    }
    failures = {frames.status for frames in found.values() if isinstance(frames, HttpError)}
    return Response.of_json({"results": results}, 501 if 501 in failures else 400 if failures else 200)


def _query(state: State, request: Request) -> Response:
    return respond(sources_of(state), _queries(state, Fields.of(request)))


QUERY_ROUTES: RouteTable = [("POST", "/api/ds/query", _query)]
