"""Turns a planned call into a request, and its reply into jq's input."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson

from obsbench_environment.wire import Request, Response, to_params


def to_request(planned: Mapping[str, Any]) -> Request:
    method, path, body = planned["method"], planned["path"], planned["body"]
    request = Request(method, path) if body is None else Request.with_json(method, path, body)
    return replace(request, params=to_params(planned["params"]))


def as_json(reply: Response) -> bytes:
    """The body for jq: text that is not JSON becomes a string."""
    return reply.body if reply.body.lstrip()[:1] in (b"{", b"[") else orjson.dumps(reply.text)
