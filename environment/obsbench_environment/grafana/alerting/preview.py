"""The rule editor's preview of a rule's queries."""

from dataclasses import replace

from obsbench_environment.grafana.alerting import rules
from obsbench_environment.grafana.alerting.inputs import queries_at
from obsbench_environment.grafana.bodies import Fields
from obsbench_environment.grafana.query.endpoint import respond, sources_of
from obsbench_environment.grafana.state import RouteTable, State
from obsbench_environment.grafana.times import resolve_ms
from obsbench_environment.wire import Request, Response


def _try_queries(state: State, request: Request) -> Response:
    """It answers 200 even when a query fails."""
    body = Fields.of(request)
    time = resolve_ms(body.text("now", "now"), state.now * 1000) // 1000
    sources = sources_of(state)
    reply = respond(sources, queries_at(sources, rules.queries(body), time))
    return replace(reply, status=200) if reply.status == 400 else reply


QUERY_ROUTES: RouteTable = [("POST", "/api/v1/eval", _try_queries)]
