"""Go's values as a template sees them, and how `fmt` prints them.

Strings are bytes in Go. A function that cuts a character in two leaves its bytes as lone surrogates.
"""

import math
import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.syntax.printer import quote
from obsbench_environment.wire import Unsupported

_VERB = re.compile(r"%([-+# 0]*)([0-9]{0,9})(?:\.([0-9]{0,9}))?(.?)", re.DOTALL)
_STRAY_BYTES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")


class Function(NamedTuple):
    """One letter a parameter: string, int, float, time or any. A final `*` allows any more."""

    parameters: str
    call: Callable[..., Any]


class Int64(int):
    """Go does not accept one where it wants an `int`."""


class LabelMap(dict[str, str]):
    """A missing key reads as the empty string."""


def check_size(size: int) -> None:
    if size > limits.MAX_TEMPLATE_BYTES:
        raise limits.BadQuery(
            f"a template would produce more than {limits.MAX_TEMPLATE_BYTES} bytes for one line"
        )


def to_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def valid_text(text: str) -> str:
    return text if text.isascii() else from_bytes(to_bytes(text)).translate(_STRAY_BYTES)


def type_name(value: object) -> str:
    names: dict[type, str] = {
        str: "string",
        bool: "bool",
        int: "int",
        Int64: "int64",
        float: "float64",
        list: "[]interface {}",
        dict: "map[string]interface {}",
        LabelMap: "map[string]string",
        type(None): "<nil>",
    }
    return names.get(type(value), "time.Time")


def show(value: Any) -> str:
    """The `%v` form."""
    match value:
        case str():
            return value
        case None:
            return "<nil>"
        case bool():
            return str(value).lower()
        case float():
            return _shortest(value)
        case list():
            return f"[{' '.join(map(show, value))}]"
        case dict():
            return f"map[{' '.join(f'{key}:{show(value[key])}' for key in sorted(value))}]"
        case _:
            return str(value)


def _shortest(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "+Inf" if value > 0 else "-Inf"
    if value and not 1e-4 <= abs(value) < 1e6:
        return np.format_float_scientific(value, trim="-", exp_digits=2)
    return repr(value).removesuffix(".0")


def join(texts: Iterable[str]) -> str:
    """Refuses as soon as the whole is too long."""
    parts, size = [], 0
    for text in texts:
        check_size(size := size + len(text))
        parts.append(text)
    return "".join(parts)


def sprint(*values: Any) -> str:
    """A space goes between two values when neither is a string."""
    pairs = zip(("", *values), values, strict=False)
    return join(" " * (not isinstance(a, str) and not isinstance(b, str)) + show(b) for a, b in pairs)


def sprintf(layout: str, *values: Any) -> str:
    pending = list(reversed(values))
    size = 0

    def substitute(match: re.Match[str]) -> str:
        nonlocal size
        flags, width, precision, verb = match.groups()
        if verb in ("[", "*"):
            raise Unsupported(f"%{verb} in a LogQL template's printf")
        if verb in ("%", ""):
            return verb or "%!(NOVERB)"
        if not pending:
            return f"%!{verb}(MISSING)"
        check_size(int(width or 0) + int(precision or 0))
        text = _formatted(
            pending.pop(), flags, int(width or 0), None if precision is None else int(precision or 0), verb
        )
        check_size(size := size + len(text))
        return text

    text = _VERB.sub(substitute, layout)
    extra = join(f", {type_name(value)}={show(value)}" for value in reversed(pending))
    return f"{text}%!(EXTRA {extra[2:]})" if pending else text


def _formatted(value: Any, flags: str, width: int, precision: int | None, verb: str) -> str:
    sign = "+" if "+" in flags and verb != "v" else " " if " " in flags else ""
    is_integer = isinstance(value, int) and not isinstance(value, bool)
    if verb == "T":
        text = type_name(value)
    elif is_integer and verb in "dvxXob":
        digits = format(abs(value), verb.replace("v", "d")).zfill(precision or 0)
        text = ("-" if value < 0 else sign) + ("0" + verb if "#" in flags and verb in "xXb" else "") + digits
    elif is_integer and verb == "c":
        text = valid_text(chr(value)) if 0 <= value < 0xD800 or 0xE000 <= value < 0x110000 else "\ufffd"
    elif isinstance(value, float) and verb in "feEgGv":
        if not math.isfinite(value) or (verb in "gGv" and precision is None):
            text = (sign if value >= 0 and math.isfinite(value) else "") + _shortest(value)
        else:
            text = format(value, f"{sign}.{6 if precision is None else precision}{verb.replace('v', 'g')}")
    elif type_name(value) in ("string", "time.Time") and verb in "svqxX":
        text = str(value)[:precision]
        if verb in "xX":
            text = to_bytes(text).hex() if verb == "x" else to_bytes(text).hex().upper()
        text = quote(text) if verb == "q" or (verb == "v" and "#" in flags) else text
    elif (
        verb == "v"
        or (verb == "t" and isinstance(value, bool))
        or (verb == "s" and isinstance(value, list | dict))
    ):
        text = show(value)
    elif value is None:
        return f"%!{verb}(<nil>)"
    else:
        return f"%!{verb}({type_name(value)}={_formatted(value, flags, width, precision, 'v')})"
    if "-" in flags:
        return text.ljust(width)
    return text.zfill(width) if "0" in flags else text.rjust(width)
