"""Reads a request's parameters, and refuses what Tempo refuses."""

import re

from obsbench_environment.stores.parsing import (
    MILLISECOND,
    SECOND,
    format_go_duration,
    parse_api_duration,
    parse_go_duration,
    parse_loki_time,
    parse_prometheus_duration,
    unquote,
)
from obsbench_environment.stores.traceql.limits import MAX_RANGE, MAX_STEPS, BadQuery
from obsbench_environment.stores.traceql.series import Steps
from obsbench_environment.wire import Request

_LAST_TIME = 2**32 * SECOND
_TAG = re.compile(r'\s*([^\s="]+)(?:=("(?:\\.|[^"\\])*"|[^\s="]*))?(?=\s|$)')


def integer(request: Request, name: str, default: int = 0) -> int:
    text = request.param(name, str(default))
    if not re.fullmatch(r"\+?[0-9]{1,10}", text) or int(text) >= 2**31:
        hint = " of epoch seconds" if name in ("start", "end") else ""
        raise BadQuery(f'invalid {name}: "{text:.40}" is not a whole number{hint} from 0 to {2**31 - 1}')
    return int(text)


def search_window(request: Request) -> tuple[int, int]:
    """Without a start and an end, all of time."""
    start, end = integer(request, "start"), integer(request, "end")
    if not start and not end:
        return 0, _LAST_TIME
    if end <= start:
        raise BadQuery(f"http parameter start must be before end. received start={start} end={end}")
    if (end - start) * SECOND > MAX_RANGE:
        raise BadQuery(
            f"range specified by start and end exceeds {format_go_duration(MAX_RANGE)}. "
            f"received start={start} end={end}"
        )
    return start * SECOND, end * SECOND


def durations(request: Request) -> tuple[int, int]:
    """`minDuration` and `maxDuration` in whole milliseconds' worth of nanoseconds. 0 is no bound."""
    bounds = []
    for name in ("minDuration", "maxDuration"):
        try:
            bounds.append(parse_go_duration(request.param(name, "0")) // MILLISECOND * MILLISECOND)
        except ValueError as error:
            raise BadQuery(f"invalid {name}: {error}") from None
    if request.param("maxDuration") and bounds[0] > bounds[1]:
        raise BadQuery("invalid maxDuration: must be greater than minDuration")
    return bounds[0], bounds[1]


def tags(request: Request) -> dict[str, str]:
    """The `tags` parameter is logfmt."""
    text, position = request.param("tags").rstrip(), 0
    found: dict[str, str] = {}
    while position < len(text):
        if not (pair := _TAG.match(text, position)):
            raise BadQuery(f"invalid tags: expected key=value at pos {position + 1}")
        key, value, position = pair[1], pair[2] or "", pair.end()
        if key in found:
            raise BadQuery(f"invalid tags: tag {key} has been set twice")
        try:
            found[key] = unquote(value) if value.startswith('"') else value
        except ValueError as error:
            raise BadQuery(f"invalid tags: {error}") from None
    return found


def metrics_window(request: Request, now: int) -> tuple[int, int]:
    name = "since"
    try:
        since = parse_prometheus_duration(request.param(name, "1h"))
        end = parse_loki_time(request.param(name := "end", str(now)))
        given = request.param(name := "start")
        start = parse_loki_time(given) if given else min(end, now * SECOND) - since
    except ValueError as error:
        raise BadQuery(f"could not parse '{name}' parameter: {error}") from None
    if end <= start:
        raise BadQuery("end must be greater than start")
    if start <= 0 or end > _LAST_TIME:
        raise BadQuery("start and end must be epoch seconds or nanoseconds, or RFC 3339, from 1970 to 2105")
    _check_range(start, end)
    return start, end


def _check_range(start: int, end: int) -> None:
    if end - start > MAX_RANGE:
        raise BadQuery(
            "metrics query time range exceeds the maximum allowed duration of "
            f"{format_go_duration(MAX_RANGE)}"
        )


def steps(request: Request, start: int, end: int) -> Steps:
    step = _step(request.param("step")) if request.param("step") else _default_step(end - start)
    if not 0 < step <= _LAST_TIME // 4:
        raise BadQuery("step must be greater than 0, and no more than 30 years")
    if (end - start) // step > MAX_STEPS:
        raise BadQuery(
            f"step of {format_go_duration(step)} is too small, "
            f"minimum step for given range is {format_go_duration((end - start) // MAX_STEPS)}"
        )
    aligned = Steps.aligned(start, end, step)
    _check_range(aligned.shown_start, aligned.end)
    return aligned


def _default_step(length: int) -> int:
    """About 240 steps, in multiples of five seconds or else of one."""
    seconds = length // 240 // SECOND
    return (seconds // 5 * 5 or seconds or 1) * SECOND


def _step(text: str) -> int:
    try:
        return parse_go_duration(text) if text[-1].isalpha() else parse_api_duration(text)
    except ValueError:
        raise BadQuery(f'cannot parse "{text}" to a valid duration') from None
