"""The embedded Grafana as a handler: routing, locking and error replies."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from obsbench_environment.grafana import annotations, dashboards, datasources, folders, instance, search
from obsbench_environment.grafana.alerting import (
    contact_points,
    exports,
    mute_timings,
    policies,
    preview,
    provisioning,
    ruler,
    silences,
    status,
    templates,
)
from obsbench_environment.grafana.bodies import error_response, say
from obsbench_environment.grafana.library_panels import LIBRARY_ROUTES, Library
from obsbench_environment.grafana.query import endpoint as ds_query
from obsbench_environment.grafana.resources import apis
from obsbench_environment.grafana.state import Endpoint, State
from obsbench_environment.wire import Handler, HttpError, Request, Response, Routes

# These wait on a store, so they run outside the lock, and they save nothing.
_QUERIES = Routes[Endpoint](
    [*datasources.QUERY_ROUTES, *ds_query.QUERY_ROUTES, *status.QUERY_ROUTES, *preview.QUERY_ROUTES]
)
_OBJECTS = Routes[Endpoint](
    [
        *dashboards.ROUTES,
        *search.ROUTES,
        *datasources.ROUTES,
        *folders.ROUTES,
        *annotations.ROUTES,
        *exports.ROUTES,
        *provisioning.ROUTES,
        *ruler.ROUTES,
        *contact_points.ROUTES,
        *policies.ROUTES,
        *mute_timings.ROUTES,
        *templates.ROUTES,
        *silences.ROUTES,
        *apis.ROUTES,
        *instance.ROUTES,
    ]
)
_LIBRARY = Routes[Endpoint](LIBRARY_ROUTES)


class Grafana:
    """`stores` maps the datasource uids to their servers. `now`, in epoch seconds, is the only clock."""

    def __init__(self, stores: Mapping[str, Handler], now: int) -> None:
        self._state = State(stores, now, {record["uid"]: dict(record) for record in datasources.DATASOURCES})
        self._library: Library = {}

    def __call__(self, request: Request) -> Response:
        if (path := "/" + request.path.strip("/")) != request.path:
            request = replace(request, path=path)
        try:
            if found := _QUERIES.find(request):
                return found[0](self._state, request, **found[1])
            if found := _OBJECTS.find(request):
                with self._state.lock:
                    return self._read_or_write(request, *found)
            if found := _LIBRARY.find(request):
                with self._state.lock:
                    return self._read_or_write(request, partial(found[0], self._library), found[1])
        except HttpError as error:
            return error_response(error)
        return say("Not found", 404)

    def _read_or_write(self, request: Request, endpoint: Endpoint, path: dict[str, str]) -> Response:
        state = self._state
        if request.method in ("GET", "HEAD", "DELETE"):
            return endpoint(state, request, **path)
        state.check_write(len(request.body))
        response = endpoint(state, request, **path)
        if response.ok:
            state.writes += 1
            state.written_bytes += len(request.body)
        return response
