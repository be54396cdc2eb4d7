"""The functions of Go's templates, and those that Loki adds."""

import base64
import math
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial, reduce
from typing import Any
from urllib.parse import quote_plus, unquote_plus

import orjson

from obsbench_environment.stores.logql.conversions import parse_bytes, parse_float
from obsbench_environment.stores.logql.limits import BadQuery
from obsbench_environment.stores.logql.regexes import checked_regex
from obsbench_environment.stores.logql.template.clock import Time, parse_time, zone_named
from obsbench_environment.stores.logql.template.tree import parse_integer
from obsbench_environment.stores.logql.template.values import (
    Function,
    Int64,
    LabelMap,
    check_size,
    from_bytes,
    join,
    show,
    sprint,
    sprintf,
    to_bytes,
    type_name,
    valid_text,
)
from obsbench_environment.stores.parsing import DAY, MILLISECOND, SECOND, parse_go_duration
from obsbench_environment.stores.vectors.relabel import expand_groups

_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)
_EPOCH_UNITS = {5: DAY, 10: SECOND, 13: MILLISECOND, 16: 1000, 19: 1}
_HTML = str.maketrans({'"': "&#34;", "'": "&#39;", "&": "&amp;", "<": "&lt;", ">": "&gt;", "\0": "\ufffd"})
_JS = {code: f"\\u{code:04X}" for code in [*range(32), *b"<>&="]} | {ord(c): f"\\{c}" for c in "\\'\""}
_DEEPEST_JSON = 100
# At worst, each match costs RE2 the size of its program times the length of the text.
_MOST_REGEX_STEPS = 500_000_000


def _to_float(value: Any) -> float:
    """Whatever is not a number counts as 0."""
    with suppress(ValueError):
        if isinstance(value, str | int | float):
            return parse_float(value) if isinstance(value, str) else float(value)
    return 0.0


def _to_int(value: Any) -> int:
    """Whatever is not a whole number counts as 0, including the text `1.5`."""
    with suppress(ValueError, OverflowError):
        if isinstance(value, str | int | float):
            return (
                parse_integer(re.sub(r"\.0+$", "", value)) if isinstance(value, str) else _wrapped(int(value))
            )
    return 0


def _wrapped(value: int) -> Int64:
    return Int64((value + 2**63) % 2**64 - 2**63)


def _integers(combine: Callable[[int, int], int], *values: Any) -> Int64:
    return _wrapped(reduce(lambda a, b: _wrapped(combine(a, b)), map(_to_int, values or [0])))


def _quotient(dividend: int, divisor: int) -> int:
    if not divisor:
        raise ValueError("runtime error: integer divide by zero")
    return abs(dividend) // abs(divisor) * (1 if (dividend < 0) == (divisor < 0) else -1)


def _decimals(combine: Callable[[Decimal, Decimal], Decimal], *values: Any) -> float:
    """In decimal, so that 0.1 and 0.2 make 0.3."""
    numbers = [_to_float(value) for value in values or [0]]
    if not all(map(math.isfinite, numbers)):
        raise ValueError("cannot create a decimal from a number that is not finite")
    return float(reduce(combine, (Decimal(repr(number)) for number in numbers))) + 0.0


def _decimal_quotient(dividend: Decimal, divisor: Decimal) -> Decimal:
    if not divisor:
        raise ValueError("decimal division by 0")
    return _EXACT.quantize(_EXACT.divide(dividend, divisor), Decimal("1e-16"))


def _rounded(value: Any, places: int, threshold: Any = 0.5, *_: Any) -> float:
    scale = 10.0**places
    scaled = _to_float(value) * scale
    return _whole(math.ceil if math.modf(scaled)[0] >= _to_float(threshold) else math.floor, scaled) / scale


def _whole(function: Callable[[float], int], value: Any) -> float:
    number = _to_float(value)
    return math.copysign(function(number), number) if math.isfinite(number) else number


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    check_size(
        len(text) + (text.count(old) if count < 0 else min(count, text.count(old))) * (len(new) - len(old))
    )
    return text.replace(old, new, count)


def _repeat(count: int, text: str) -> str:
    if count < 0:
        raise ValueError("strings: negative Repeat count")
    check_size(count * len(text))
    return text * count


def _indent(count: int, text: str) -> str:
    pad = _repeat(count, " ")
    return pad + _replace(text, "\n", "\n" + pad)


def _align(left: bool, count: int, text: str) -> str:
    if count < 0:
        return text
    pad = _repeat(max(count - len(text), 0), " ")
    return text[:count] + pad if left else pad + text[max(len(text) - count, 0) :]


def _trunc(count: int, text: str) -> str:
    return from_bytes(to_bytes(text)[count:] if count < 0 else to_bytes(text)[:count])


def _substr(start: int, end: int, text: str) -> str:
    data = to_bytes(text)
    if start >= 0 and not 0 <= end <= len(data):
        end = len(data)
    if end < 0:
        raise ValueError(f"runtime error: slice bounds out of range [:{end}]")
    if end > len(data):
        raise ValueError(f"runtime error: slice bounds out of range [:{end}] with length {len(data)}")
    if start > end:
        raise ValueError(f"runtime error: slice bounds out of range [{start}:{end}]")
    return from_bytes(data[max(start, 0) : end])


def _each_character(change: Callable[[str], str], text: str) -> str:
    """Go never turns one character into two, as upper-casing ß would."""
    return change(text) if text.isascii() else "".join(new if len(new := change(c)) == 1 else c for c in text)


def _matches(pattern: str, text: str) -> Iterator[Any]:
    """As in Go, an empty match does not count right after another match."""
    regex, end = checked_regex(valid_text(pattern)), -1
    found = regex.finditer(text)
    for _ in range(_MOST_REGEX_STEPS // (regex.programsize * (len(text) + 1))):
        if (match := next(found, None)) is None:
            return
        if match.end() != end:
            yield match
        end = match.end()
    raise BadQuery("a template's regular expression is too costly for a line this long")


def _regex_replace(literal: bool, pattern: str, text: str, replacement: str) -> str:
    def pieces(text: str) -> Iterator[str]:
        position = 0
        for match in _matches(pattern, text):
            check_size(replacement.count("$") * len(match.group()))
            yield text[position : match.start()]
            yield replacement if literal else expand_groups(replacement, match, match.re)
            position = match.end()
        yield text[position:]

    return join(pieces(valid_text(text)))


def _url_decode(text: str) -> str:
    if bad := re.search(r"%(?![0-9a-fA-F]{2}).{0,2}", text):
        raise ValueError(f'invalid URL escape "{bad[0]}"')
    return unquote_plus(text, errors="surrogateescape")


def _base64_decode(text: str) -> str:
    try:
        return from_bytes(base64.b64decode(text, validate=True))
    except ValueError:
        stray = re.search(r"[^A-Za-z0-9+/]", text)
        return f"illegal base64 data at input byte {stray.start() if stray else len(text) // 4 * 4}"


def _from_json(text: str) -> Any:
    def with_floats(value: Any, depth: int) -> Any:
        if depth > _DEEPEST_JSON:
            raise ValueError(f"JSON nested more than {_DEEPEST_JSON} levels deep")
        if isinstance(value, dict):
            return {key: with_floats(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [with_floats(item, depth + 1) for item in value]
        return float(value) if type(value) is int else value

    try:
        return with_floats(orjson.loads(valid_text(text)), 0)
    except orjson.JSONDecodeError:
        return None


def _unix_to_time(text: str) -> Time:
    if len(text) not in _EPOCH_UNITS or not re.fullmatch(r"[+-]?[0-9]+", text):
        raise ValueError(
            f"unable to parse time '{text}': strconv.ParseInt: parsing \"{text}\": invalid syntax"
        )
    return Time(int(text) * _EPOCH_UNITS[len(text)])


def date(now: int, layout: str, value: Any) -> str:
    """Anything but a time or a whole number of seconds shows the current time."""
    if type(value) in (int, Int64):
        return Time(value * SECOND).format(layout)
    return Time(value.ns if isinstance(value, Time) else now).format(layout)


def _compare(test: Callable[[Any, Any], bool], left: Any, right: Any) -> bool:
    kinds = [type_name(side).replace("int64", "int") for side in (left, right)]
    if test is operator.eq and "<nil>" in kinds:
        return left is right
    if test is not operator.eq and not {*kinds} <= {"string", "int", "float64"}:
        raise ValueError("invalid type for comparison")
    if kinds[0] != kinds[1]:
        raise ValueError(f"incompatible types for comparison: {type_name(left)} and {type_name(right)}")
    return test(left, right)


def _length(value: Any) -> int:
    if not isinstance(value, str | list | dict):
        raise ValueError(f"len of type {type_name(value)}")
    return len(to_bytes(value) if isinstance(value, str) else value)


def _index(value: Any, *keys: Any) -> Any:
    for key in keys:
        if isinstance(value, dict) and isinstance(key, str):
            value = value.get(key, "" if isinstance(value, LabelMap) else None)
        elif isinstance(value, str | list) and isinstance(key, int):
            if not 0 <= key < _length(value):
                raise ValueError(f"index out of range: {key}")
            value = to_bytes(value)[key] if isinstance(value, str) else value[key]
        else:
            raise ValueError(f"can't index item of type {type_name(value)}")
    return value


def _slice(value: Any, *bounds: Any) -> Any:
    if (
        not isinstance(value, str | list)
        or len(bounds) > 2
        or not all(isinstance(each, int) for each in bounds)
    ):
        raise ValueError(f"can't slice item of type {type_name(value)}")
    start, end = bounds[0] if bounds else 0, bounds[1] if len(bounds) > 1 else _length(value)
    for bound in bounds:
        if not 0 <= bound <= _length(value):
            raise ValueError(f"index out of range: {bound}")
    if start > end:
        raise ValueError(f"invalid slice index: {start} > {end}")
    return from_bytes(to_bytes(value)[start:end]) if isinstance(value, str) else value[start:end]


_TABLE: list[tuple[str, str, Callable[..., Any]]] = [
    ("not", "a", operator.not_),
    ("eq", "aa*", lambda left, *others: any(_compare(operator.eq, left, other) for other in others)),
    ("ne", "aa", lambda left, right: not _compare(operator.eq, left, right)),
    *((name, "aa", partial(_compare, getattr(operator, name))) for name in ("lt", "le", "gt", "ge")),
    ("len", "a", _length),
    ("index", "a*", _index),
    ("slice", "a*", _slice),
    ("print", "*", sprint),
    ("println", "*", lambda *values: join(f" {show(value)}" for value in values)[1:] + "\n"),
    ("printf", "s*", sprintf),
    ("html", "*", lambda *values: sprint(*values).translate(_HTML)),
    ("js", "*", lambda *values: sprint(*values).translate(_JS)),
    ("urlquery", "*", lambda *values: quote_plus(to_bytes(sprint(*values)))),
    ("default", "a*", lambda fallback, *given: given[0] if given and given[0] else fallback),
    ("lower ToLower", "s", partial(_each_character, str.lower)),
    ("upper ToUpper", "s", partial(_each_character, str.upper)),
    ("title", "s", lambda text: re.sub(r"\b\w", lambda match: _each_character(str.title, match[0]), text)),
    ("trim TrimSpace", "s", str.strip),
    ("Trim", "ss", str.strip),
    ("TrimLeft", "ss", str.lstrip),
    ("TrimRight", "ss", str.rstrip),
    ("TrimPrefix", "ss", str.removeprefix),
    ("TrimSuffix", "ss", str.removesuffix),
    ("trimAll", "ss", lambda characters, text: text.strip(characters)),
    ("trimPrefix", "ss", lambda prefix, text: text.removeprefix(prefix)),
    ("trimSuffix", "ss", lambda suffix, text: text.removesuffix(suffix)),
    ("contains", "ss", lambda part, text: part in text),
    ("hasPrefix", "ss", lambda prefix, text: text.startswith(prefix)),
    ("hasSuffix", "ss", lambda suffix, text: text.endswith(suffix)),
    ("Replace", "sssi", _replace),
    ("replace", "sss", lambda old, new, text: _replace(text, old, new)),
    ("repeat", "is", _repeat),
    ("indent", "is", _indent),
    ("nindent", "is", lambda count, text: "\n" + _indent(count, text)),
    ("alignLeft", "is", partial(_align, True)),
    ("alignRight", "is", partial(_align, False)),
    ("trunc", "is", _trunc),
    ("substr", "iis", _substr),
    ("count", "ss", lambda pattern, text: sum(1 for _ in _matches(pattern, valid_text(text)))),
    ("regexReplaceAll", "sss", partial(_regex_replace, False)),
    ("regexReplaceAllLiteral", "sss", partial(_regex_replace, True)),
    ("urlencode", "s", lambda text: quote_plus(to_bytes(text))),
    ("urldecode", "s", _url_decode),
    ("b64enc", "s", lambda text: base64.b64encode(to_bytes(text)).decode()),
    ("b64dec", "s", _base64_decode),
    ("fromJson", "s", _from_json),
    ("bytes", "s", lambda text: float(parse_bytes(text))),
    ("duration duration_seconds", "s", lambda text: parse_go_duration(text) / SECOND),
    ("int", "a", lambda value: int(_to_int(value))),
    ("float64", "a", _to_float),
    ("add", "*", partial(_integers, operator.add)),
    ("sub", "aa", partial(_integers, operator.sub)),
    ("mul", "a*", partial(_integers, operator.mul)),
    ("div", "aa", partial(_integers, _quotient)),
    ("mod", "aa", partial(_integers, lambda a, b: a - b * _quotient(a, b))),
    ("max", "a*", partial(_integers, max)),
    ("min", "a*", partial(_integers, min)),
    ("addf", "*", partial(_decimals, _EXACT.add)),
    ("subf", "a*", partial(_decimals, _EXACT.subtract)),
    ("mulf", "a*", partial(_decimals, _EXACT.multiply)),
    ("divf", "a*", partial(_decimals, _decimal_quotient)),
    ("maxf", "a*", lambda *values: max(map(_to_float, values))),
    ("minf", "a*", lambda *values: min(map(_to_float, values))),
    ("ceil", "a", partial(_whole, math.ceil)),
    ("floor", "a", partial(_whole, math.floor)),
    ("round", "ai*", _rounded),
    ("toDate", "ss", parse_time),
    ("toDateInZone", "sss", lambda layout, zone, text: parse_time(layout, text, zone_named(zone))),
    ("unixToTime", "s", _unix_to_time),
    ("unixEpoch", "t", lambda time: str(time.ns // SECOND)),
    ("unixEpochMillis", "t", lambda time: str(time.ns // MILLISECOND)),
    ("unixEpochNanos", "t", lambda time: str(time.ns)),
]
FUNCTIONS = {name: Function(parameters, call) for names, parameters, call in _TABLE for name in names.split()}
