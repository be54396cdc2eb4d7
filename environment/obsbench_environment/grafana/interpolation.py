"""Substituting dashboard variables and query macros into text."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

import orjson

from obsbench_environment.grafana.times import rfc3339
from obsbench_environment.wire import HttpError

MAX_TEXT_LENGTH = 2**20

_REFERENCE = re.compile(
    r"\$(\w+)|\[\[(\w+)(?::(\w+))?\]\]|\$\{(\w+(?:\.[^:^}]{1,200})?)(?::([^}]{1,200}))?\}", re.ASCII
)
_MOMENT = {
    "YYYY": "%Y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "DD": "%d",
    "dddd": "%A",
    "ddd": "%a",
    "HH": "%H",
    "hh": "%I",
    "mm": "%M",
    "ss": "%S",
    "A": "%p",
    "ZZ": "%z",
}
_MOMENT_TOKEN = re.compile(rf"\[([^\]]{{1,200}})\]|{'|'.join(_MOMENT)}|SSS|[MDHmsXxZ]")


@dataclass(frozen=True, slots=True)
class Binding:
    """What a name stands for. `value` is a tuple for a multi variable and for All."""

    value: str | tuple[str, ...]
    text: str | None = None
    # Set when the variable is multi or has All. Datasources then write its values as a regex.
    as_regex: bool = False
    # A custom All value, which is never escaped or formatted.
    verbatim: bool = False

    @property
    def values(self) -> tuple[str, ...]:
        return (self.value,) if isinstance(self.value, str) else self.value


def _escaped(binding: Binding, special: str, prefix: str, backslash: str) -> list[str]:
    table = {ord(char): prefix + char for char in special} | {ord("\\"): backslash}
    return [value.translate(table) for value in binding.values]


def _grouped(values: Sequence[str], brackets: str = "()", separator: str = "|") -> str:
    return values[0] if len(values) == 1 else brackets[0] + separator.join(values) + brackets[1]


def _in_quoted_regex(binding: Binding) -> list[str]:
    return _escaped(binding, "$^*{}[]'+?.()|", "\\" * 2, "\\" * 4)


def _prometheus(binding: Binding) -> str:
    return _grouped(
        _in_quoted_regex(binding) if binding.as_regex else _escaped(binding, "'", "\\" * 2, "\\" * 2)
    )


def _quoted(binding: Binding, mark: str, escape: str) -> str:
    return ",".join(mark + value.replace(mark, escape) + mark for value in binding.values)


def _glob(binding: Binding) -> str:
    return _grouped(binding.values, "{}", ",") if binding.values else ""


def _lucene(binding: Binding) -> str:
    values = _escaped(binding, '!*+-=<> &|()[]{}^~?:/"', "\\", "\\" * 2)
    return values[0] if isinstance(binding.value, str) else "(" + " OR ".join(f'"{v}"' for v in values) + ")"


_FORMATS: dict[str, Callable[[Binding], str]] = {
    "csv": lambda binding: ",".join(binding.values),
    "raw": lambda binding: ",".join(binding.values),
    "pipe": lambda binding: "|".join(binding.values),
    "regex": lambda binding: _grouped(_escaped(binding, "^$*+?.()|[]{}/", "\\", "\\" * 2)),
    "doublequote": lambda binding: _quoted(binding, '"', '\\"'),
    "singlequote": lambda binding: _quoted(binding, "'", "\\'"),
    "sqlstring": lambda binding: _quoted(binding, "'", "''"),
    "json": lambda binding: (
        binding.value if isinstance(binding.value, str) else orjson.dumps(binding.value).decode()
    ),
    "text": lambda binding: " + ".join(binding.values) if binding.text is None else binding.text,
    "lucene": _lucene,
    "percentencode": lambda binding: quote(_glob(binding), safe=""),
    "uriencode": lambda binding: quote(_glob(binding), safe=";,/?:@&=+$#"),
}
# How a value is written where no format is named.
_DEFAULTS: dict[str, Callable[[Binding], str]] = {
    **_FORMATS,
    "prometheus": _prometheus,
    "loki": lambda binding: "|".join(_in_quoted_regex(binding) if binding.as_regex else binding.values),
    "tempo": _FORMATS["pipe"],
}


def _formatted(name: str, binding: Binding, named: str, default: str) -> str:
    if binding.verbatim and (named or default) != "text":
        return binding.values[0]
    kind, _, argument = named.partition(":")
    if kind == "join":
        return (argument or ",").join(binding.values)
    if kind == "queryparam":
        return "&".join(f"var-{name}={quote(value, safe='')}" for value in binding.values)
    if kind == "date" and name in ("__from", "__to"):
        return _date(int(binding.values[0]), argument)
    return (_FORMATS.get(kind, _glob) if kind else _DEFAULTS.get(default, _glob))(binding)


def moment_text(ms: float, style: str) -> str:
    """A time in UTC, in one of Moment.js's formats."""
    if not 0 <= ms < 2**47:
        return "Invalid date"
    moment = datetime.fromtimestamp(ms / 1000, UTC)
    numbers = {"M": moment.month, "D": moment.day, "H": moment.hour, "m": moment.minute, "s": moment.second}
    numbers |= {"X": int(ms // 1000), "x": int(ms)}
    fixed = {"SSS": f"{int(ms % 1000):03}", "Z": "+00:00"} | {key: str(one) for key, one in numbers.items()}
    return _MOMENT_TOKEN.sub(
        lambda token: token[1] or fixed.get(token[0]) or moment.strftime(_MOMENT[token[0]]), style
    )


def _date(ms: int, style: str) -> str:
    if style in ("ms", "seconds"):
        return str(ms if style == "ms" else round(ms / 1000))
    if style not in ("", "iso"):
        return moment_text(ms, style)
    return f"{rfc3339(ms // 1000).removesuffix('Z')}.{ms % 1000:03}Z"


def references(text: str) -> list[str]:
    """The names that the text refers to, in order."""
    return [(match[1] or match[2] or match[4]).partition(".")[0] for match in _REFERENCE.finditer(text)]


def interpolate(text: str, bindings: Mapping[str, Binding], default: str = "glob") -> str:
    """`default` is a format or a datasource type. An unknown name stays as written."""
    length = len(text)

    def substitute(match: re.Match[str]) -> str:
        nonlocal length
        name = match[1] or match[2] or match[4]
        if name not in bindings:
            return match[0]
        value = _formatted(name, bindings[name], match[3] or match[5] or "", default)
        length += len(value)
        if length > MAX_TEXT_LENGTH:
            raise HttpError(
                400, f"the text is over {MAX_TEXT_LENGTH} characters with its variables filled in"
            )
        return value

    return _REFERENCE.sub(substitute, text)


def range_macros(range_ms: int) -> dict[str, str]:
    seconds = (range_ms + 500) // 1000
    return {"__range": f"{seconds}s", "__range_s": str(seconds), "__range_ms": str(range_ms)}


def expand_macros(text: str, macros: Mapping[str, str]) -> str:
    """The server's substitution, which unlike the front end's needs no word boundary after the name."""
    if "$" in text:
        for name in sorted(macros, key=len, reverse=True):
            text = text.replace(f"${name}", macros[name])
            if name != "__auto":
                text = text.replace(f"${{{name}}}", macros[name])
    return text
