"""The MySQL functions that Grafana allows. A time is text in UTC, which sorts as times do."""

import math
import re
import sqlite3
import statistics
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import ROUND_DOWN, ROUND_HALF_UP, Context, Decimal
from typing import Any, ClassVar

import re2

MAX_TEXT_LENGTH = 2**16
TIME = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?")
UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_FORMATS = {"i": "%M", "s": "%S", "M": "%B", "W": "%A", "h": "%I", "T": "%H:%M:%S"}

# SQLite's own do what MySQL's do. None of them reads a file or the clock.
NATIVE = frozenset(
    [
        "abs",
        "avg",
        "coalesce",
        "count",
        "dense_rank",
        "first_value",
        "group_concat",
        "ifnull",
        "iif",
        "instr",
        "json_array",
        "json_extract",
        "json_object",
        "json_valid",
        "lag",
        "last_value",
        "lead",
        "length",
        "like",
        "lower",
        "ltrim",
        "max",
        "min",
        "nullif",
        "rank",
        "replace",
        "row_number",
        "rtrim",
        "substr",
        "substring",
        "sum",
        "trim",
        "upper",
        "->>",
        "->",
    ]
)


def time_text(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)
    return moment.isoformat(" ", "milliseconds" if moment.microsecond else "seconds")


def moment_of(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _seconds(text: str) -> float:
    return moment_of(text).timestamp()


def _rounded(rounding: str) -> Callable[..., float]:
    context = Context(prec=400, rounding=rounding)
    return lambda value, places=0: float(context.quantize(Decimal(str(value)), Decimal(1).scaleb(-places)))


def _text(value: object) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _substring_index(text: str, separator: str, count: int) -> str:
    parts = text.split(separator)
    return separator.join(parts[:count] if count >= 0 else parts[count:])


def _date_format(text: str, pattern: str) -> str:
    def part(match: re.Match[str]) -> str:
        code = _FORMATS.get(match[1], match[0] if match[1] in "YymdHSabjpf" else "")
        return moment_of(text).strftime(code) if code else match[1]

    return re.sub(r"%(.)", part, pattern)


def _attribute(name: str) -> Callable[[str], int]:
    return lambda text: int(getattr(moment_of(text), name))


_SCALARS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log10", "log2", "floor", "ceil", "atan2")},
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan")},
    **{name: _attribute(name) for name in ("year", "month", "day", "hour", "minute", "second")},
    "ceiling": math.ceil,
    "pow": math.pow,
    "power": math.pow,
    "mod": math.fmod,
    "ln": math.log,
    "log": lambda *values: math.log(*reversed(values)),
    "pi": lambda: math.pi,
    "sign": lambda value: (value > 0) - (value < 0),
    "round": _rounded(ROUND_HALF_UP),
    "truncate": _rounded(ROUND_DOWN),
    "greatest": max,
    "least": min,
    "concat": lambda *values: "".join(map(_text, values)),
    "char_length": len,
    "lcase": str.lower,
    "ucase": str.upper,
    "left": lambda text, count: text[: max(count, 0)],
    "right": lambda text, count: text[-count:] if count > 0 else "",
    "mid": lambda text, start, count: text[start - 1 :][:count],
    "reverse": lambda text: text[::-1],
    "repeat": lambda text, count: text * min(count, MAX_TEXT_LENGTH // len(text or " ") + 1),
    "locate": lambda part, text, start=1: text.find(part, start - 1) + 1,
    "ascii": lambda text: text.encode()[0] if text else 0,
    "substring_index": _substring_index,
    "regexp": lambda pattern, text: bool(re2.search(pattern, text)),
    "regexp_like": lambda text, pattern: bool(re2.search(pattern, text)),
    "regexp_substr": lambda text, pattern: match[0] if (match := re2.search(pattern, text)) else None,
    "json_unquote": lambda value: value,
    "from_unixtime": time_text,
    "date": lambda text: f"{moment_of(text).date()} 00:00:00",
    "date_format": _date_format,
    "date_add": lambda text, seconds: time_text(_seconds(text) + seconds),
    "date_sub": lambda text, seconds: time_text(_seconds(text) - seconds),
    "datediff": lambda late, early: (moment_of(late).date() - moment_of(early).date()).days,
    "timestampadd": lambda unit, count, text: time_text(_seconds(text) + count * unit),
    "timestampdiff": lambda unit, early, late: int((_seconds(late) - _seconds(early)) / unit),
    "dayofmonth": _attribute("day"),
    "weekday": lambda text: moment_of(text).weekday(),
    "dayofweek": lambda text: moment_of(text).isoweekday() % 7 + 1,
    "dayname": lambda text: _date_format(text, "%W"),
    "monthname": lambda text: _date_format(text, "%M"),
}


class _Variance:
    of: ClassVar[Callable[[list[float]], float]] = statistics.pvariance

    def __init__(self) -> None:
        self._values: list[float] = []

    def step(self, value: float | None) -> None:
        if value is not None:
            self._values.append(value)

    def finalize(self) -> Any:
        return type(self).of(self._values) if self._values else None


class _Deviation(_Variance):
    of = statistics.pstdev


_AGGREGATES = {
    **dict.fromkeys(("variance", "var_pop"), _Variance),
    **dict.fromkeys(("stddev", "std", "stddev_pop"), _Deviation),
}
ALLOWED = NATIVE | _SCALARS.keys() | _AGGREGATES.keys() | {"now", "unix_timestamp"}


def _forgiving(function: Callable[..., Any]) -> Callable[..., Any]:
    """MySQL gives NULL for a NULL argument, and for one that makes no sense."""

    def call(*values: Any) -> Any:
        try:
            return None if None in values else function(*values)
        except (ArithmeticError, ValueError, OSError):
            return None

    return call


def install(database: sqlite3.Connection, now: float) -> None:
    clocked: dict[str, Callable[..., Any]] = {
        "now": lambda: time_text(now),
        "unix_timestamp": lambda text=None: now if text is None else _seconds(text),
    }
    for name, function in (_SCALARS | clocked).items():
        database.create_function(name, -1, _forgiving(function), deterministic=True)
    for name, aggregate in _AGGREGATES.items():
        database.create_aggregate(name, 1, aggregate)
