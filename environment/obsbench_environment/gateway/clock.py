"""The frozen clock: a request gives the same answer at any moment of any year."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import orjson

from obsbench_environment.grafana.times import resolve_ms
from obsbench_environment.stores.parsing import SECOND, format_rfc3339, parse_rfc3339
from obsbench_environment.wire import FORM, HttpError, Request

# A client's `now-1h` reaches us a little more than an hour old: it was cut to the second, and spent
# time on the way. Ages are rounded down to this, after a second's allowance for rounding up.
AGE_STEP = 15 * SECOND

TIME_PARAMS = {"start", "end", "time", "from", "to"}
QUERY_PATH = re.compile(r"/api/ds/query|/apis/query\.grafana\.app/.+/query")
EVAL_PATH = "/api/v1/eval"
SILENCE_PATH = re.compile(r"/api/alertmanager/[^/]+/api/v2/silences")
GO_ZERO_TIME = "0001-01-01T00:00:00Z"
EPOCH = re.compile(r"(\d{9,19})(\.\d+)?", re.ASCII)


class FrozenClock:
    def __init__(self, now: int, wall_ns: Callable[[], int] = time.time_ns) -> None:
        self._now = now * SECOND
        self._wall_ns = wall_ns

    def freeze(self, request: Request) -> Request:
        """Moves wall-clock timestamps onto `now`, and settles those that Grafana would take from its own."""
        wall = self._wall_ns()
        params = tuple(
            (key, self._shift(value, wall) if key in TIME_PARAMS else value) for key, value in request.params
        )
        body = request.body
        if request.headers.get("content-type", "").startswith(FORM):
            body = b""  # its fields are in `params`, and must not go on unshifted as well
        elif body:
            body = self._freeze_body(request, wall)
        return replace(request, params=params, body=body)

    def moved(self, stamp: str) -> str:
        """A client's wall-clock time, as `freeze` passes it on."""
        return str(self._shift(stamp, self._wall_ns()))

    def _freeze_body(self, request: Request, wall: int) -> bytes:
        path = request.path
        is_query = QUERY_PATH.fullmatch(path)
        if not (
            is_query
            or path == EVAL_PATH
            or path.startswith("/api/annotations")
            or SILENCE_PATH.fullmatch(path)
        ):
            return request.body
        try:
            body = orjson.loads(request.body)
        except orjson.JSONDecodeError:
            return request.body
        if not isinstance(body, dict):
            return request.body

        holders: list[Any] = [body]
        if is_query and isinstance(body.get("queries"), list):
            holders += [query.get("timeRange") for query in body["queries"] if isinstance(query, dict)]
        for holder in holders:
            for key in ("from", "to", "time", "timeEnd", "when", "startsAt", "endsAt", "now"):
                if isinstance(holder, dict) and key in holder:
                    holder[key] = self._shift(self._resolve(holder[key], key), wall)

        if request.method == "POST" and path == "/api/annotations" and not body.get("time"):
            body["time"] = self._now // 10**6
        if request.method == "POST" and path == "/api/annotations/graphite" and not body.get("when"):
            body["when"] = self._now // SECOND
        if path == EVAL_PATH and body.get("now") in (None, "", GO_ZERO_TIME):
            body["now"] = format_rfc3339(self._now)
        try:
            return orjson.dumps(body)
        except orjson.JSONEncodeError:  # nested too deeply, which is for Grafana to refuse
            return request.body

    def _resolve(self, value: Any, key: str) -> Any:
        if key not in ("from", "to") or not isinstance(value, str) or not value.startswith("now"):
            return value
        try:
            return str(resolve_ms(value, self._now // 10**6, round_up=key == "to"))
        except HttpError:  # Grafana refuses it in its own words
            return value

    def _shift(self, value: Any, wall: int) -> Any:
        """Keeps the value's type and unit. Anything that is not a wall-clock time stays as it is."""
        if not isinstance(value, str | int | float):
            return value
        if epoch := EPOCH.fullmatch(str(value)):
            unit = 10 ** (9 - 3 * ((len(epoch[1]) - 9) // 3))  # s, ms, µs or ns, told by the digits
            moved = self._move(int(epoch[1]) * unit + int(float(epoch[2] or 0) * unit), wall)
            return value if moved is None else type(value)(moved // unit)
        try:
            moved = self._move(parse_rfc3339(str(value)), wall)
        except ValueError:
            return value
        return value if moved is None else format_rfc3339(moved)

    def _move(self, instant: int, wall: int) -> int | None:
        if abs(instant - wall) >= abs(instant - self._now):
            return None
        return self._now - (wall - instant + SECOND) // AGE_STEP * AGE_STEP


class UnshiftedClock(FrozenClock):
    """For a real incident, which may be so recent that its times cannot be told from the wall clock's."""

    def _move(self, instant: int, wall: int) -> None:
        return None
