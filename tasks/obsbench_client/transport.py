"""A request and its reply as plain values. A `Send` is a solution's only way out."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from typing import Any
from urllib.parse import quote, urlencode, urlsplit


@dataclass(frozen=True)
class Request:
    """`path` is not percent-encoded, and header names are in lower case."""

    method: str
    path: str
    params: tuple[tuple[str, str], ...] = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def content(self) -> Any:
        """JSON, or else the text."""
        try:
            return json.loads(self.body)
        except ValueError:
            return self.text


Send = Callable[[Request], Reply]


class RequestError(Exception):
    """The reply had an error status."""

    def __init__(self, request: Request, reply: Reply) -> None:
        asked = " ".join([request.method, request.path, *(f"{key}={value}" for key, value in request.params)])
        super().__init__(f"HTTP {reply.status} for {asked:.600}: {reply.text[:400].strip()}")
        self.status = reply.status
        self.text = reply.text


def over_http(url: str) -> Send:
    def send(request: Request) -> Reply:
        target = quote(request.path) + (f"?{urlencode(request.params)}" if request.params else "")
        with closing(HTTPConnection(urlsplit(url).netloc)) as connection:
            connection.request(request.method, target, request.body or None, dict(request.headers))
            response = connection.getresponse()
            return Reply(response.status, response.read())

    return send
