"""The door between Grafana and a store: reads only, times filled in, and outages."""

import re
import threading
from dataclasses import dataclass, replace
from typing import Literal

from obsbench_environment.stores.parsing import parse_prometheus_duration
from obsbench_environment.wire import Handler, Request, Response, to_params

type StoreName = Literal["prometheus", "loki", "tempo"]

READ_PATHS = {
    "prometheus": re.compile(
        r"/-/(ready|healthy)|/api/v1/(query|query_range|query_exemplars|format_query|parse_query|labels"
        r"|label/[^/]+/values|series|metadata|rules|alerts|alertmanagers|targets|targets/metadata"
        r"|status/buildinfo)"
    ),
    "loki": re.compile(
        r"/ready|/loki/api/v1/(query|query_range|format_query|labels?|label/[^/]+/values|series|patterns"
        r"|index/(stats|volume|volume_range)|detected_(labels|fields)|detected_field/[^/]+/values"
        r"|status/buildinfo)"
    ),
    "tempo": re.compile(
        r"/ready|/api/(echo|status/buildinfo|metrics/query(_range)?"
        r"|search|(v2/)?(traces/[^/]+|search/tags|search/tag/.+/values))"
    ),
}


@dataclass(frozen=True)
class Outage:
    """A broken datasource. With `clears_after`, only that many requests meet the fault."""

    datasource: StoreName
    mode: Literal["errors", "empty"] = "errors"
    clears_after: int | None = None


class StoreDoor:
    def __init__(self, name: str, store: Handler, start: int, now: int) -> None:
        self._name = name
        self._store = store
        self._start = start
        self._now = now
        self._lock = threading.Lock()
        self._stand_in: Handler = store
        self._broken_for: float = 0

    def break_down(self, outage: Outage, empty_store: Handler) -> None:
        self._stand_in = empty_store if outage.mode == "empty" else _unavailable
        self._broken_for = float("inf") if outage.clears_after is None else outage.clears_after

    def repair(self) -> None:
        self._broken_for = 0

    def __call__(self, request: Request) -> Response:
        is_read = READ_PATHS[self._name].fullmatch(request.path)
        if request.method == "GET" and not is_read:
            return Response.of_text("404 page not found\n", 404)
        if request.method not in ("GET", "POST") or not is_read:
            return Response.of_json({"message": f"{self._name} is read-only here"}, 403)
        with self._lock:
            store = self._stand_in if self._broken_for > 0 else self._store
            self._broken_for -= 1
        if missing := self._missing_times(request):
            given = tuple(pair for pair in request.params if pair[0] not in missing)
            request = replace(request, params=given + to_params(missing))
        return store(request)

    def _missing_times(self, request: Request) -> dict[str, int]:
        """What a real store would otherwise take from the wall clock."""
        path, has_end = request.path, bool(request.param("end"))
        if self._name != "tempo" and path.endswith("/v1/query"):
            return {} if request.param("time") else {"time": self._now}
        if self._name == "loki":
            return {} if has_end else {"end": self._now}  # Loki counts a missing start back from the end
        if self._name == "tempo" and not has_end and not request.param("start"):
            if "/search" in path:
                return {"start": self._start, "end": self._now}
            if "/metrics" in path:
                return {"start": self._now - _seconds_since(request), "end": self._now}
        return {}


def _seconds_since(request: Request) -> int:
    try:
        return parse_prometheus_duration(request.param("since", "1h")) // 10**9
    except ValueError:
        return 3600  # Tempo refuses the parameter itself


def _unavailable(request: Request) -> Response:
    return Response.of_text("upstream connect error: connection refused\n", 503)
