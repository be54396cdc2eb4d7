"""The client: Grafana's HTTP API, and the three stores behind it."""

import json
from collections.abc import Mapping
from typing import Any

from obsbench_client.stores import Loki, Prometheus, Tempo
from obsbench_client.transport import Request, RequestError, Send


class Client:
    """Times are epoch seconds. A reply with an error status raises `RequestError`."""

    def __init__(self, send: Send, now: int, retries: int = 0) -> None:
        self._send = send
        self._retries = retries
        # The frozen time, which the instruction states.
        self.now = now
        self.prometheus = Prometheus(self.get, now)
        self.loki = Loki(self.get, now)
        self.tempo = Tempo(self.get, now)

    def ago(self, *, days: float = 0, hours: float = 0, minutes: float = 0, seconds: float = 0) -> int:
        return round(self.now - ((days * 24 + hours) * 60 + minutes) * 60 - seconds)

    def retrying(self, times: int) -> "Client":
        """A client that tries again after a server error."""
        return Client(self._send, self.now, times)

    def get(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return self.request("GET", path, params)

    def post(self, path: str, body: Any = None, params: Mapping[str, Any] | None = None) -> Any:
        return self.request("POST", path, params, body)

    def put(self, path: str, body: Any = None, params: Mapping[str, Any] | None = None) -> Any:
        return self.request("PUT", path, params, body)

    def patch(self, path: str, body: Any = None, params: Mapping[str, Any] | None = None) -> Any:
        return self.request("PATCH", path, params, body)

    def delete(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return self.request("DELETE", path, params)

    def request(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        """Every request goes through here. Returns the reply's JSON, or else its text.

        Among `params`, a list repeats its key and None is left out.
        """
        if not path.startswith("/") or "?" in path:
            raise ValueError(f"give a path in Grafana, with its query string as `params`, not {path!r}")
        named = {name.lower(): value for name, value in (headers or {}).items()}
        request = Request(
            method.upper(),
            path,
            _pairs(params or {}),
            named if body is None else {"content-type": "application/json", **named},
            b"" if body is None else json.dumps(body, allow_nan=False).encode(),
        )
        for _ in range(1 + self._retries):
            if (reply := self._send(request)).status < 500:
                break
        if reply.status >= 300:
            raise RequestError(request, reply)
        return reply.content()


def _pairs(params: Mapping[str, Any]) -> tuple[tuple[str, str], ...]:
    return tuple(
        (key, _spelled(item))
        for key, value in params.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
    )


def _spelled(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
