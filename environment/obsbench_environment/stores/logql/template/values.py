"""Go's values as a template sees them, and how `fmt` prints them.

Strings are bytes in Go. A function that cuts a character in two leaves its bytes as lone surrogates.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from obsbench_environment.stores.logql import limits
from obsbench_environment.stores.logql.syntax.printer import quote
from obsbench_environment.stores.parsing import format_go_duration

_VERB = re.compile(
    r"""% (?P<flags>[-+\# 0]*)
    (?: (?:\[(?P<width_at>[^]]*)\])? (?P<width>\*) | (?P<digits>[0-9]{0,9}) )
    (?: \. (?: (?:\[(?P<precision_at>[^]]*)\])? (?P<precision>\*) | (?P<decimals>[0-9]{0,9}) ) )?
    (?:\[(?P<value_at>[^]]*)\])? (?P<verb>.?)""",
    re.DOTALL | re.VERBOSE,
)
_WIDEST = 10**6
_STRAY_BYTES = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")


class Function(NamedTuple):
    """One letter a parameter: string, int, float, time, duration or any. A final `*` allows any more."""

    parameters: str
    call: Callable[..., Any]


class Int64(int):
    """Go does not accept one where it wants an `int`."""


class Duration(Int64):
    """Nanoseconds."""

    def __str__(self) -> str:
        return format_go_duration(self)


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
        Duration: "time.Duration",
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
    return _Printer(values).print(layout)


class _Printer:
    def __init__(self, values: Sequence[Any]) -> None:
        self._values = values
        self._next = self._size = 0
        self._indexed = self._bad_index = False

    def print(self, layout: str) -> str:
        text = _VERB.sub(self._substitute, layout)
        unused = () if self._indexed else self._values[self._next :]
        extra = join(f", {type_name(value)}={show(value)}" for value in unused)
        return f"{text}%!(EXTRA {extra[2:]})" if unused else text

    def _substitute(self, match: re.Match[str]) -> str:
        self._bad_index = False
        flags, verb, text = match["flags"], match["verb"], ""
        width = self._star(match["width_at"]) if match["width"] else int(match["digits"] or 0)
        if width is None:
            text, width = "%!(BADWIDTH)", 0
        precision = None if match["decimals"] is None else int(match["decimals"] or 0)
        if match["precision"] and ((precision := self._star(match["precision_at"])) is None or precision < 0):
            text, precision = text + "%!(BADPREC)", None
        self._seek(match["value_at"])
        if verb in ("%", ""):
            return text + (verb or "%!(NOVERB)")
        if self._bad_index or self._next >= len(self._values):
            return f"{text}%!{verb}({'BADINDEX' if self._bad_index else 'MISSING'})"
        check_size(abs(width) + (precision or 0))
        text += _formatted(self._values[self._next], flags + "-" * (width < 0), abs(width), precision, verb)
        self._next += 1
        self._size += len(text)
        check_size(self._size)
        return text

    def _seek(self, index: str | None) -> None:
        """`%[2]d` goes on from the second value."""
        if index is not None:
            self._indexed = True
            if re.fullmatch("[0-9]{1,6}", index) and 1 <= int(index) <= len(self._values):
                self._next = int(index) - 1
            else:
                self._bad_index = True

    def _star(self, index: str | None) -> int | None:
        """A `*` takes a width or a precision from the values."""
        self._seek(index)
        if self._next >= len(self._values):
            return None
        value = self._values[self._next]
        self._next += 1
        return int(value) if type_name(value) in ("int", "int64") and abs(value) <= _WIDEST else None


def _formatted(value: Any, flags: str, width: int, precision: int | None, verb: str) -> str:
    sign = "+" if "+" in flags and verb != "v" else " " if " " in flags else ""
    value = str(value) if isinstance(value, Duration) and verb in "sv" else value
    is_integer = isinstance(value, int) and not isinstance(value, bool)
    if verb == "T":
        text = type_name(value)
    elif is_integer and verb in "dvxXob":
        digits = format(abs(value), verb.replace("v", "d")).zfill(precision or 0)
        text = ("-" if value < 0 else sign) + ("0" + verb if "#" in flags and verb in "xXb" else "") + digits
    elif is_integer and verb == "c":
        text = valid_text(chr(value)) if 0 <= value < 0xD800 or 0xE000 <= value < 0x110000 else "\ufffd"
    elif is_integer and verb == "U":
        text = f"U+{value % 2**64:04X}"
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
