"""Each log format, as a function from an entry to the template of its line."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import orjson

LEVELS = ("debug", "info", "warn", "error")
# Fields that JSON formats write without quotes.
_NUMBERS = frozenset(("status", "duration_ms", "amount", "attempt", "partition", "offset"))

ACCESS = (
    '$ip - $user [$date_clf$whole_seconds +0000] "$method $path HTTP/1.1" $status $bytes "$agent" '
    "rt=$took_seconds tenant=$tenant request_id=$request_id"
)


@dataclass(frozen=True, slots=True)
class Entry:
    """All of its text may hold placeholders, whose values never need quoting or escaping."""

    level: str
    message: str
    fields: Mapping[str, str] = field(default_factory=dict)
    stack: str = ""


def _quoted(text: str) -> str:
    return orjson.dumps(text).decode()


def _pairs(fields: Mapping[str, str]) -> str:
    return "".join(
        f" {key}={_quoted(value) if any(mark in value for mark in ' "=\n') else value}"
        for key, value in fields.items()
    )


def _members(fields: Mapping[str, str]) -> str:
    return "".join(
        f',"{key}":{value if key in _NUMBERS else _quoted(value)}' for key, value in fields.items()
    )


def _with_stack(entry: Entry) -> Mapping[str, str]:
    return {**entry.fields, "stack": entry.stack} if entry.stack else entry.fields


def _json(entry: Entry) -> str:
    members = _members({"level": entry.level, "msg": entry.message, **_with_stack(entry)})
    return '{"ts":"$date_t$secondsZ"' + members + "}"


def _pino(entry: Entry) -> str:
    names = {
        "status": "statusCode",
        "duration_ms": "responseTime",
        "request_id": "reqId",
        "trace_id": "traceId",
        "error_type": "errorType",
    }
    members = "".join(
        _members({key: value}).replace(key, names.get(key, key), 1)
        for key, value in _with_stack(entry).items()
    )
    level = 20 + 10 * LEVELS.index(entry.level)
    return f'{{"level":{level},"time":$epoch_ms{members},"msg":{_quoted(entry.message)}}}'


def _logfmt(entry: Entry) -> str:
    fields = dict(_with_stack(entry))
    if "duration_ms" in fields:
        fields = {("duration" if key == "duration_ms" else key): value for key, value in fields.items()}
        fields["duration"] = "$took_ms$unit_ms"
    return "ts=$date_t$secondsZ" + _pairs({"level": entry.level, "msg": entry.message, **fields})


def _python(entry: Entry) -> str:
    level = "WARNING" if entry.level == "warn" else entry.level.upper()
    return f"$date_space$seconds {level} [app] {entry.message}{_pairs(entry.fields)}\n{entry.stack}".rstrip()


def _java(entry: Entry) -> str:
    head = f"$date_t$secondsZ {entry.level.upper():>5} [exec-$thread] $namespace.Handler :"
    return f"{head} {entry.message}{_pairs(entry.fields)}\n{entry.stack}".rstrip()


def _postgres(entry: Entry) -> str:
    level = {"error": "ERROR", "warn": "WARNING"}.get(entry.level, "LOG")
    return f"$date_space$seconds UTC [$pid] {level}:  {entry.message}"


def _redis(entry: Entry) -> str:
    return f"1:M $date_redis$seconds {'*' if entry.level == 'info' else '#'} {entry.message}"


FORMATS: dict[str, Callable[[Entry], str]] = {
    "json": _json,
    "pino": _pino,
    "logfmt": _logfmt,
    "access": _logfmt,
    "python": _python,
    "java": _java,
    "postgres": _postgres,
    "redis": _redis,
}
