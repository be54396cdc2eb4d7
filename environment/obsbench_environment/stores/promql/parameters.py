"""Reads the parameters of Prometheus's HTTP API. A bad one is a 400 that names it."""

import re
from collections.abc import Callable

import numpy as np

from obsbench_environment.stores.deadline import QUERY_SECONDS, Deadline
from obsbench_environment.stores.parsing import MILLISECOND, SECOND, parse_api_duration, parse_prometheus_time
from obsbench_environment.stores.promql.evaluate import LOOKBACK_MS
from obsbench_environment.stores.promql.parse import parse
from obsbench_environment.stores.promql.storage import Times
from obsbench_environment.stores.promql.syntax import MAX_TIME_MS, Expression, Matcher, Selector
from obsbench_environment.wire import HttpError, Request

MAX_STEPS = 11_000

# How Go clients spell "no bound".
_ENDLESS = {"-292273086-05-16T16:47:06Z": -MAX_TIME_MS, "292277025-08-18T07:12:54.999999999Z": MAX_TIME_MS}


def invalid(name: str, reason: object) -> HttpError:
    return HttpError(400, f'invalid parameter "{name}": {reason}')


def _read[Value](name: str, text: str, reader: Callable[[str], Value]) -> Value:
    try:
        return reader(text)
    except ValueError as error:
        raise invalid(name, error) from None


def integer(text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]{1,19}", text):
        raise ValueError(f'cannot parse "{text}" to an integer')
    return int(text)


def _milliseconds(text: str) -> int:
    return _ENDLESS.get(text) or max(
        -MAX_TIME_MS, min(parse_prometheus_time(text) // MILLISECOND, MAX_TIME_MS)
    )


def moment(request: Request, name: str, default: int) -> int:
    return _read(name, request.param(name), _milliseconds) if request.param(name) else default


def steps(request: Request) -> Times:
    start, end = (_read(name, request.param(name), _milliseconds) for name in ("start", "end"))
    if end < start:
        raise invalid("end", "end timestamp must not be before start time")
    step = _read("step", request.param("step"), parse_api_duration)
    if step <= 0:
        raise invalid(
            "step", "zero or negative query resolution step widths are not accepted. Try a positive integer"
        )
    step = max(step // MILLISECOND, 1)
    if (end - start) // step > MAX_STEPS:
        raise HttpError(
            400,
            f"exceeded maximum resolution of {MAX_STEPS:,} points per timeseries. "
            "Try decreasing the query resolution (?step=XX)",
        )
    return start + np.arange((end - start) // step + 1) * step


def limit(request: Request) -> int | None:
    count = _read("limit", request.param("limit", "0"), integer)
    if count < 0:
        raise invalid("limit", "limit must be non-negative")
    return count or None


def lookback(request: Request) -> int:
    delta = _read("lookback_delta", request.param("lookback_delta", "0"), parse_api_duration) // MILLISECOND
    return delta if delta > 0 else LOOKBACK_MS


def deadline(request: Request) -> Deadline:
    asked = _read("timeout", request.param("timeout", str(QUERY_SECONDS)), parse_api_duration) / SECOND
    return Deadline(503, "query timed out in expression evaluation", min(asked, QUERY_SECONDS))


def expression(request: Request, deadline: Deadline) -> Expression:
    return _read("query", request.param("query"), lambda query: parse(query, deadline))


def selectors(request: Request, deadline: Deadline) -> list[tuple[Matcher, ...]]:
    def matchers(text: str) -> tuple[Matcher, ...]:
        deadline.check()
        node = parse(text, deadline)
        if not isinstance(node, Selector) or node.range or node.offset or node.at is not None:
            raise ValueError(f'expected a series selector such as up{{job="api"}}, got {text}')
        return node.matchers

    return [_read("match[]", text, matchers) for text in request.param_list("match[]")]
