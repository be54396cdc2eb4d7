"""Durations, times, quoted strings and regular expressions, spelled as the Go servers spell them.

Durations and times are whole nanoseconds. Bad text raises ValueError with the servers' own wording.
"""

import math
import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import re2

MILLISECOND = 10**6
SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MAX_INT64 = 2**63 - 1

_PROMETHEUS_UNITS = {
    "y": 365 * DAY,
    "w": 7 * DAY,
    "d": DAY,
    "h": HOUR,
    "m": MINUTE,
    "s": SECOND,
    "ms": MILLISECOND,
}
_PROMETHEUS_DURATION = re.compile("".join(f"(?:([0-9]{{1,20}}){unit})?" for unit in _PROMETHEUS_UNITS))
_GO_UNITS = {
    "ns": 1,
    "us": 1000,
    "\N{MICRO SIGN}s": 1000,
    "\N{GREEK SMALL LETTER MU}s": 1000,
    "ms": MILLISECOND,
    "s": SECOND,
    "m": MINUTE,
    "h": HOUR,
}
_GO_DURATION_PART = re.compile(r"([0-9]*)(?:\.([0-9]*))?([^0-9.]*)")
_RFC3339 = re.compile(
    r"(\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:\d\d)(?:[.,](\d+))?(Z|[+-]\d\d:[0-5]\d)", re.ASCII
)
_DECIMAL = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?")
_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|[0-3][0-7]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.?)", re.DOTALL)
_SIMPLE_ESCAPES = dict(zip(b"abfnrtv\\", b"\a\b\f\n\r\t\v\\", strict=True))
_EPOCH = datetime.fromisoformat("1970-01-01T00:00:00Z")


def parse_prometheus_duration(text: str) -> int:
    """`1d12h`, `500ms` or `0`: whole numbers, the largest unit first."""
    if text == "0":
        return 0
    if not text:
        raise ValueError("empty duration string")
    match = _PROMETHEUS_DURATION.fullmatch(text)
    if not match:
        raise ValueError(f'not a valid duration string: "{text}"')
    units = _PROMETHEUS_UNITS.values()
    total = sum(int(count or 0) * unit for count, unit in zip(match.groups(), units, strict=True))
    if total > MAX_INT64:
        raise ValueError("duration out of range")
    return total


def format_prometheus_duration(ns: int) -> str:
    """`1h30m`. Years and weeks appear only when they leave no remainder, so 90 days is `90d`."""
    left, text = abs(ns) // MILLISECOND * MILLISECOND, ""
    for name, unit in _PROMETHEUS_UNITS.items():
        if left >= unit and not (unit > DAY and left % unit):
            text += f"{left // unit}{name}"
            left %= unit
    return "-" * (ns < 0) + text if text else "0s"


def parse_go_duration(text: str) -> int:
    """`-1.5h`, `1m30s`, `250us` or `0`: fractions and any order, but no unit above the hour."""
    body = text[1:] if text.startswith(("+", "-")) else text
    if body == "0":
        return 0
    total = position = 0
    while position < len(body) or not body:
        part = _GO_DURATION_PART.match(body, position)
        assert part, "every piece of the pattern is optional"
        whole, fraction, unit = part[1], (part[2] or "")[:18], part[3]
        if not (whole or fraction) or len(whole) > 30:
            raise ValueError(f"time: invalid duration {_quote_bytes(text)}")
        if not unit:
            raise ValueError(f"time: missing unit in duration {_quote_bytes(text)}")
        if unit not in _GO_UNITS:
            raise ValueError(f"time: unknown unit {_quote_bytes(unit)} in duration {_quote_bytes(text)}")
        total += int(whole + fraction) * _GO_UNITS[unit] // 10 ** len(fraction)
        position = part.end()
    if total > MAX_INT64:
        raise ValueError(f'time: invalid duration "{text}"')
    return -total if text.startswith("-") else total


def _quote_bytes(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", text).encode(errors="replace")
    return '"' + "".join(chr(byte) if 0x20 <= byte < 0x80 else f"\\x{byte:02x}" for byte in escaped) + '"'


def format_go_duration(ns: int) -> str:
    """`1h30m0s`, `1.5s` or `250ms`."""
    sign, size = "-" * (ns < 0), abs(ns)
    if 0 < size < SECOND:
        digits = (len(str(size)) - 1) // 3 * 3
        return sign + _decimal(size, digits) + ("ns", "\N{MICRO SIGN}s", "ms")[digits // 3]
    hours = f"{size // HOUR}h" if size >= HOUR else ""
    minutes = f"{size % HOUR // MINUTE}m" if size >= MINUTE else ""
    return f"{sign}{hours}{minutes}{_decimal(size % MINUTE, 9)}s"


def _decimal(value: int, digits: int) -> str:
    whole, fraction = divmod(value, 10**digits)
    return f"{whole}.{fraction:0{digits}}".rstrip("0") if fraction else str(whole)


def parse_api_duration(text: str) -> int:
    """A `step` or `timeout` parameter: seconds with a fraction, or a Prometheus duration."""
    if _DECIMAL.fullmatch(text):
        if abs(float(text)) * SECOND > MAX_INT64:
            raise ValueError(f'cannot parse "{text}" to a valid duration. It overflows int64')
        return int(float(text) * SECOND)
    try:
        return parse_prometheus_duration(text)
    except ValueError:
        raise ValueError(f'cannot parse "{text}" to a valid duration') from None


def parse_rfc3339(text: str) -> int:
    match = _RFC3339.fullmatch(text)
    if not match:
        raise ValueError(f'cannot parse "{text}" as an RFC 3339 time, such as 2006-01-02T15:04:05Z')
    seconds = (datetime.fromisoformat(match[1] + match[3]) - _EPOCH) // timedelta(seconds=1)
    return seconds * SECOND + int((match[2] or "")[:9].ljust(9, "0"))


def format_rfc3339(ns: int) -> str:
    """In UTC, with as many digits of the second as it takes."""
    seconds, fraction = divmod(ns, SECOND)
    moment = (_EPOCH + timedelta(seconds=seconds)).isoformat().removesuffix("+00:00")
    return f"{moment}{_decimal(fraction, 9)[1:]}Z"


def parse_prometheus_time(text: str) -> int:
    """Epoch seconds, rounded to the millisecond, or RFC 3339. The result may not fit in 64 bits."""
    if _DECIMAL.fullmatch(text) and math.isfinite(float(text)):
        fraction, seconds = math.modf(float(text))
        milliseconds = math.copysign(math.floor(abs(fraction) * 1000 + 0.5), fraction)
        return int(seconds) * SECOND + int(milliseconds) * MILLISECOND
    try:
        return parse_rfc3339(text)
    except ValueError:
        raise ValueError(f'cannot parse "{text}" to a valid timestamp') from None


def parse_loki_time(text: str) -> int:
    """As Prometheus, except that a whole number of more than ten characters is nanoseconds."""
    if _INTEGER.fullmatch(text) and abs(int(text)) <= MAX_INT64:
        return int(text) * (SECOND if len(text) <= 10 else 1)
    if "." in text or not _DECIMAL.fullmatch(text):
        return parse_prometheus_time(text)
    raise ValueError(f'cannot parse "{text}" to a valid timestamp')


def unquote(literal: str) -> str:
    """The value of a Go string literal with its quotes: double, single, or backticks for raw text."""
    quote, body = literal[:1], literal[1:-1]
    if len(literal) < 2 or quote not in "\"'`" or literal[-1] != quote:
        raise ValueError("literal not terminated")
    if quote == "`":
        return body.replace("\r", "")

    def resolve(match: re.Match[bytes]) -> bytes:
        escape = match[1]
        if escape == quote.encode():
            return escape
        if len(escape) == 1 and escape[0] in _SIMPLE_ESCAPES:
            return bytes([_SIMPLE_ESCAPES[escape[0]]])
        if len(escape) == 3:
            return bytes([int(escape[1:], 16) if escape.startswith(b"x") else int(escape, 8)])
        if len(escape) > 3 and (code := int(escape[1:], 16)) <= 0x10FFFF and not 0xD800 <= code < 0xE000:
            return chr(code).encode()
        raise ValueError("invalid char escape")

    return _ESCAPE.sub(resolve, body.encode(errors="replace")).decode(errors="replace")


@lru_cache(maxsize=256)
def compile_regex(pattern: str) -> Any:
    """An RE2 pattern with the methods of `re.Pattern`. Matching takes linear time."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        reason = error.args[0]
        text = reason.decode(errors="replace") if isinstance(reason, bytes) else reason
        raise ValueError(f"error parsing regexp: {text}") from None
