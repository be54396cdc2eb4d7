"""Scans JSON as Loki does: values keep their spelling, and a broken line keeps its first fields."""

import re
from collections.abc import Sequence

import numpy as np

from obsbench_environment.stores.logql.extract.shapes import Format, Scan, Span, label_name, unescape

type Path = tuple[str | int, ...]

PACKED_LINE = "_entry"
_DEEPEST = 64
_BAD_OBJECT = "Value looks like object, but can't find closing '}' symbol"
_BAD_ARRAY = "Value is array, but can't find closing ']' symbol"
_BAD_STRING = "Value is string, but can't find closing '\"' symbol"
_BAD_JSON = "Malformed JSON error"
_BAD_VALUE = "Unknown value type"

_SPACE = re.compile(rb"[ \t\r\n]*")
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_KEY = re.compile(rb'"((?:[^"\\]++|\\.)*+)"[ \t\r\n]*:[ \t\r\n]*', re.DOTALL)
_BARE = re.compile(rb"[^ \t\r\n,}\]]*")
_NUMBER = re.compile(rb"-?[0-9][0-9.eE+-]*")
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_STRUCTURE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|[^"\[\]{}]+', re.DOTALL)
_PATH_PART = re.compile(r'\s*+(?:\[\s*(?:([0-9]{1,9})|"([^"]*)")\s*\]|(\.?)\s*([a-zA-Z_][a-zA-Z0-9_]*))\s*')

_STRING_HOLE = r'(?:[^"\\]|\\[^"])*'
_NUMBER_HOLE = r"-?[0-9][0-9.eE+-]*"


class _Broken(Exception):
    def __init__(self, reason: str, path: Path | None = None) -> None:
        self.reason = reason
        # What is wrong with each value that holds the damage, innermost first.
        self.within = {} if path is None else {path: reason}


class _Scanner:
    """Lists each value with its path. Only `deep` goes into arrays, and into objects that never close."""

    def __init__(self, line: bytes, deep: bool) -> None:
        self.line = line
        self.deep = deep
        self.values: list[tuple[Path, Span, str]] = []
        self.scan = Scan()

    def skip_space(self, position: int) -> int:
        match = _SPACE.match(self.line, position)
        return match.end() if match else position

    def members(self, position: int, path: Path) -> int:
        line = self.line
        position = self.skip_space(position + 1)
        if position == len(line):
            raise _Broken(_BAD_JSON)
        while line[position] != ord("}"):
            if not (key := _KEY.match(line, position)):
                raise _Broken(_BAD_JSON if line[position] == ord('"') else _BAD_OBJECT)
            name = key[1].decode()
            if "\\" in name:
                name = unescape(name) or ""
            position = self.skip_space(self.value(key.end(), (*path, name)))
            if line.startswith(b",", position):
                position = self.skip_space(position + 1)
            elif line[position : position + 1] not in b"}":
                raise _Broken(_BAD_OBJECT)
            if position == len(line):
                raise _Broken(_BAD_ARRAY)
        return position + 1

    def elements(self, position: int, path: Path) -> int:
        position, index = self.skip_space(position + 1), 0
        while not self.line.startswith(b"]", position):
            position = self.skip_space(self.value(position, (*path, index)))
            if self.line.startswith(b",", position):
                position, index = self.skip_space(position + 1), index + 1
            elif not self.line.startswith(b"]", position):
                raise _Broken(_BAD_ARRAY)
        return position + 1

    def value(self, start: int, path: Path) -> int:
        first = self.line[start : start + 1]
        if first == b'"':
            if not (string := _STRING.match(self.line, start)):
                raise _Broken(_BAD_STRING, path)
            self.string_holes(start + 1, string.end() - 1)
            self.values.append((path, Span(start + 1, string.end() - 1, True), "string"))
            return string.end()
        if first in (b"{", b"["):
            return self.container(start, path, first == b"{")
        bare = _BARE.match(self.line, start)
        assert bare, "it may be empty"
        if bare[0] in (b"true", b"false"):
            self.scan.holes.append((*bare.span(), "(?:true|false)"))
        elif _NUMBER.fullmatch(bare[0]):
            self.scan.holes.append((*bare.span(), _NUMBER_HOLE))
        elif bare[0] != b"null" and not (first.isdigit() or first == b"-"):
            raise _Broken(_BAD_VALUE if first else _BAD_JSON, path)
        null = bare[0] == b"null"
        self.values.append((path, Span(start, start if null else bare.end()), "null" if null else "bare"))
        return bare.end()

    def container(self, start: int, path: Path, is_object: bool) -> int:
        enter = len(path) < _DEEPEST and (is_object or self.deep)
        if not self.deep or not enter:
            end = self.block_end(start, is_object, path, mark_holes=not enter)
        if enter:
            try:
                inner_end = (self.members if is_object else self.elements)(start, path)
            except _Broken as broken:
                broken.within[path] = _BAD_OBJECT if is_object else _BAD_ARRAY
                raise
            end = inner_end if self.deep else end
            self.scan.repeatable &= end == inner_end
        self.values.append((path, Span(start, end, quoted=not is_object), "container"))
        return end

    def block_end(self, start: int, is_object: bool, path: Path, mark_holes: bool) -> int:
        opening, closing = (b"{", b"}") if is_object else (b"[", b"]")
        depth = 0
        for token in _STRUCTURE.finditer(self.line, start):
            depth += (token[0] == opening) - (token[0] == closing)
            if not depth:
                return token.end()
            if mark_holes and token[0].startswith(b'"'):
                self.string_holes(token.start() + 1, token.end() - 1)
            elif mark_holes and token[0] not in b"[]{}":
                self.scan.holes.append((*token.span(), r'[^"\[\]{}]*'))
        raise _Broken(_BAD_OBJECT if is_object else _BAD_ARRAY, path)

    def string_holes(self, start: int, end: int) -> None:
        for escape in _ESCAPE.finditer(self.line, start, end):
            if escape[0] == b'\\"':
                self.scan.holes.append((start, escape.start(), _STRING_HOLE))
                start = escape.end()
        self.scan.holes.append((start, end, _STRING_HOLE))


def _scan_object(line: bytes) -> _Scanner:
    scanner = _Scanner(line, deep=False)
    start = scanner.skip_space(0)
    try:
        if not line.startswith(b"{", start):
            raise _Broken(_BAD_OBJECT)
        scanner.members(start, ())
    except _Broken as broken:
        scanner.scan.error = broken.reason
    return scanner


def _scan_all(line: bytes) -> Scan:
    scanner = _scan_object(line)
    for path, span, kind in scanner.values:
        if kind in ("string", "bare"):
            name = ""
            for key in path:
                part = label_name(str(key), not name)
                name += f"_{part}" if name and part else part
            if name and name not in scanner.scan.fields:
                scanner.scan.fields[name], scanner.scan.paths[name] = span, list(map(str, path))
    return scanner.scan


def _scan_packed(line: bytes) -> Scan:
    if not line:
        return Scan()
    scanner = _scan_object(line)
    strings = {
        str(path[0]): span for path, span, kind in scanner.values if kind == "string" and len(path) == 1
    }
    if scanner.scan.error is None and PACKED_LINE in strings:
        scanner.scan.fields = {label_name(key): span for key, span in strings.items() if key.strip()}
    return scanner.scan


JSON = Format(b'"', _scan_all, lambda text, _: ~np.isin(text.first_bytes(), list(b"{ \t\r\n")), _BAD_OBJECT)
PACKED = Format(
    b'"',
    _scan_packed,
    lambda text, _: (text.first_bytes() != ord("{")) & (text.ends > text.starts),
    "expecting json object(6), but it is not",
)


def json_paths(fields: Sequence[tuple[str, str]]) -> Format:
    """For `| json name="path"`. Damage is an error only in a wanted value that is outside any array."""
    paths = [(name, _parse_path(expression)) for name, expression in fields]

    def scan(line: bytes) -> Scan:
        scanner = _Scanner(line, deep=True)
        try:
            if line.startswith((b"{", b"[")):
                scanner.container(0, (), line.startswith(b"{"))
        except _Broken as broken:
            scanner.scan.repeatable = False
            wanted = {path for _, path in paths if all(isinstance(key, str) for key in path)}
            scanner.scan.error = next((why for path, why in broken.within.items() if path in wanted), None)
        found = {path: span for path, span, _ in reversed(scanner.values)}
        # Of two paths for one name, the later in the line wins.
        spans = [(found[path], name) for name, path in paths if path in found]
        scanner.scan.fields = {name: span for span, name in sorted(spans)}
        return scanner.scan

    return Format(b'"', scan, lambda text, _: ~np.isin(text.first_bytes(), list(b'\0"{[')), "")


def _parse_path(expression: str) -> Path:
    """`user.id`, `items[0].sku` or `["http.path"]`."""
    path: list[str | int] = []
    position = 0
    while position < len(expression) or not path:
        part = _PATH_PART.match(expression, position)
        if not part or (part[4] and bool(part[3]) != bool(path)):
            raise ValueError(
                f"cannot parse expression [{expression}]: syntax error at character {position + 1}"
            )
        path.append(int(part[1]) if part[1] else part[4] or part[2])
        position = part.end()
    return tuple(path)
