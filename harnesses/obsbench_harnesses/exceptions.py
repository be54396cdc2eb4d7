"""Finds the failed call to a model behind the exception of an agent that is not ours.

Types and statuses count. A name or a message does not: the model may have written it.
"""

import errno
import socket
import traceback
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from obsbench_harnesses.blame import Refusal

MODEL_CLIENTS = {
    *("openai", "anthropic", "litellm", "google", "botocore", "groq", "mistralai", "cohere", "ollama"),
    *("together", "cerebras", "huggingface_hub", "pydantic_ai", "azure"),
}
HTTP_CLIENTS = {"requests", "httpx", "httpx2", "httpcore", "aiohttp", "urllib", "urllib3", "http"}
# Among those libraries' classes, the ones that mean that no reply came.
NO_REPLY = {
    *("APIConnectionError", "ConnectionError", "TransportError", "ClientConnectionError", "NetworkError"),
    *("Timeout", "TimeoutError", "ReadTimeoutError", "ChunkedEncodingError", "ClientPayloadError"),
    *("URLError", "MaxRetryError", "RetryError", "ProtocolError", "RemoteDisconnected", "IncompleteRead"),
}
UNREACHABLE = (errno.ECONNREFUSED, errno.ECONNRESET, errno.EHOSTUNREACH, errno.ENETUNREACH)
GRAFANA_PATHS = ("/api/ds/", "/api/datasources", "/api/dashboards", "/api/v1/provisioning", "/apis/", "/mcp")
# What reading a model's output raises. An outage that was being handled at the time did not cause it.
MISREADINGS = (ValueError, LookupError, TypeError, AttributeError, AssertionError)
LONGEST_CHAIN = 50


def refusal_behind(error: BaseException) -> Refusal | None:
    for link in _chain(error):
        classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(link).__mro__}
        libraries = {library for library, _ in classes} & (MODEL_CLIENTS | HTTP_CLIENTS)
        if libraries and not libraries & MODEL_CLIENTS and not _may_be_to_a_model(link):
            return None
        if libraries and (status := status_of(link)):
            return Refusal(status, f"{type(link).__name__}: {link} {_body(link)}".strip())
        no_reply = any(library in libraries and name in NO_REPLY for library, name in classes)
        if no_reply or _is_network_trouble(link):
            return Refusal(None, f"{type(link).__name__}: {link}")
    return None


def _chain(error: BaseException) -> Iterator[BaseException]:
    """Outermost first."""
    waiting = [error]
    for _ in range(LONGEST_CHAIN):
        if not waiting:
            return
        yield (link := waiting.pop(0))
        if isinstance(link, BaseExceptionGroup):
            waiting += link.exceptions
        elif behind := link.__cause__ or (None if isinstance(link, MISREADINGS) else link.__context__):
            waiting.append(behind)


def _at(value: Any, *names: str) -> Any:
    """Some libraries' properties raise when they have nothing to give."""
    with suppress(Exception):
        for name in names:
            value = value[name] if isinstance(value, dict) else getattr(value, name)
        return value
    return None


def status_of(error: BaseException) -> int | None:
    """The status that the server sent. LiteLLM changes it by words in the text, such as "rate limit"."""
    links = (link for link in _chain(error) if type(link).__module__ != "litellm.exceptions")
    sent = _status(next(links, error))
    return sent or _status(error)


def _status(error: BaseException) -> int | None:
    places = (
        *(("status_code",), ("response", "status_code"), ("status",), ("code",)),
        ("response", "ResponseMetadata", "HTTPStatusCode"),
    )
    found = (_at(error, *place) for place in places)
    return next((int(one) for one in found if isinstance(one, int) and 400 <= one < 600), None)


def _body(error: BaseException) -> str:
    with suppress(Exception):
        return str(_at(error, "response", "text") or _at(error, "read")(2_000))[:2_000]
    return ""


def _may_be_to_a_model(error: BaseException) -> bool:
    """Not a page that a tool fetched, nor Grafana, whose datasources some tasks break on purpose."""
    request = _at(error, "request") or _at(error, "request_info")
    method, url = _at(request, "method"), _at(request, "url")
    for frame, _ in traceback.walk_tb(error.__traceback__):  # urllib's errors do not keep their request
        if frame.f_globals.get("__name__") == "urllib.request" and _at(frame.f_locals, "req", "full_url"):
            method, url = frame.f_locals["req"].get_method(), frame.f_locals["req"].full_url
    return method in (None, "POST") and not any(path in str(url) for path in GRAFANA_PATHS)


def _is_network_trouble(error: BaseException) -> bool:
    if isinstance(error, socket.gaierror) or (isinstance(error, OSError) and error.errno in UNREACHABLE):
        return True
    modules = [frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)]
    return isinstance(error, TimeoutError) and "http.client" in modules
