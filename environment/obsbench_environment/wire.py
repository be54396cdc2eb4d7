"""HTTP as plain values.

Every part of a stack, embedded or real, is a `Handler`: a blocking function from a request to a
response. Parts call each other without a socket, and a real server can stand in for any of them.
Handlers are called from several threads at once.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from re import Pattern
from typing import Any

import orjson
from starlette.routing import compile_path

JSON = "application/json"
TEXT = "text/plain; charset=utf-8"
FORM = "application/x-www-form-urlencoded"
UNSUPPORTED = "not supported by the embedded stack"

type Params = tuple[tuple[str, str], ...]


@dataclass(frozen=True, slots=True)
class Request:
    """`path` is percent-decoded. `params` holds a form body's fields, then the query string's.

    Header names are in lower case.
    """

    method: str
    path: str
    params: Params = ()
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""

    @classmethod
    def get(cls, path: str, params: Mapping[str, object] | None = None) -> "Request":
        return cls("GET", path, to_params(params or {}))

    @classmethod
    def with_json(cls, method: str, path: str, body: object) -> "Request":
        return cls(method, path, headers={"content-type": JSON}, body=orjson.dumps(body))

    def param(self, name: str, default: str = "") -> str:
        """The first value. As in Go's servers, an empty value counts as absent."""
        return next((value for key, value in self.params if key == name), "") or default

    def param_list(self, name: str) -> list[str]:
        return [value for key, value in self.params if key == name]


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: bytes = b""
    content_type: str = JSON

    @classmethod
    def of_json(cls, body: object, status: int = 200) -> "Response":
        return cls(status, orjson.dumps(body, option=orjson.OPT_SERIALIZE_NUMPY))

    @classmethod
    def of_text(cls, text: str, status: int = 200) -> "Response":
        return cls(status, text.encode(errors="replace"), TEXT)

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    def json(self) -> Any:
        return orjson.loads(self.body)


type Handler = Callable[[Request], Response]


class HttpError(Exception):
    """A refusal. Each server renders it in its own error format."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message


class Unsupported(HttpError):
    """Valid on the real server but missing here. Saying so is fair; a guessed answer is not."""

    def __init__(self, construct: str) -> None:
        super().__init__(501, f"{UNSUPPORTED}: {construct}")


def to_params(values: Mapping[str, object]) -> Params:
    """A list becomes a repeated key, and None is left out."""
    return tuple(
        (key, str(item).lower() if isinstance(item, bool) else str(item))
        for key, value in values.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
    )


class Routes[Endpoint]:
    """A table of `("GET POST", "/things/{uid}/{rest:path}", endpoint)`. The first match wins."""

    def __init__(self, table: Iterable[tuple[str, str, Endpoint]]) -> None:
        self._table: list[tuple[list[str], Pattern[str], Endpoint]] = [
            (methods.split(), compile_path(path)[0], endpoint) for methods, path, endpoint in table
        ]

    def find(self, request: Request) -> tuple[Endpoint, dict[str, str]] | None:
        for methods, pattern, endpoint in self._table:
            if request.method in methods and (match := pattern.match(request.path)):
                return endpoint, match.groupdict()
        return None
