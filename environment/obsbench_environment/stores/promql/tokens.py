"""Splits a query into tokens."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class ParseError(Exception):
    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position


class Token(NamedTuple):
    """`kind` is identifier, number, duration, string, symbol or end."""

    kind: str
    text: str
    position: int

    def describe(self) -> str:
        if self.kind == "end":
            return "end of input"
        if self.kind == "symbol":
            return f'"{self.text}"'
        return f"string {self.text}" if self.kind == "string" else f'{self.kind} "{self.text}"'


_DIGITS = "[0-9]++(?:_[0-9]++)*+"
_SPACE = r"(?P<space>[ \t\r\n]+|#[^\r\n]*)"
_STRING = r"""(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*+`)"""
_NUMERIC = (
    r"(?P<duration>(?:[0-9]++(?:ms|[smhdwy]))++(?!\w))"
    rf"|(?P<number>(?>0[xX](?:_?[0-9a-fA-F])++|(?:{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS})"
    rf"(?:[eE][+-]?{_DIGITS})?|(?i:inf|nan)(?!:))(?![\w.]))"
    r"|(?P<malformed>\.?[0-9][\w.]*)"
)
_SYMBOL = r"(?P<symbol>[=!<>]=|[-+*/%^<>=@,:(){}\[\]])"
# Which tokens exist depends on the enclosing bracket: `a:b` is a name, except in `[5m:1m]`.
_PATTERNS = {
    "": re.compile(rf"{_SPACE}|{_STRING}|{_NUMERIC}|(?P<identifier>[a-zA-Z_:][\w:]*)|{_SYMBOL}", re.ASCII),
    "[": re.compile(rf"{_SPACE}|{_NUMERIC}|(?P<identifier>[a-zA-Z_]\w*)|{_SYMBOL}", re.ASCII),
    "{": re.compile(
        rf"{_SPACE}|{_STRING}|(?P<identifier>[a-zA-Z_]\w*)|(?P<symbol>[=!]~|!=|[=,}}])", re.ASCII
    ),
}
_PLACES = {"": "", "[": " in duration expression", "{": " inside braces"}


def tokenize(query: str) -> Iterator[Token]:
    position, inside, open_parentheses = 0, "", 0
    while position < len(query):
        match = _PATTERNS[inside].match(query, position)
        if not match:
            if query[position] in "\"'`" and inside != "[":
                raise ParseError(position, "unterminated quoted string")
            raise ParseError(position, f"unexpected character{_PLACES[inside]}: {query[position]!r}")
        kind, text = str(match.lastgroup), match[0]
        if kind == "malformed":
            raise ParseError(position, f'bad number or duration syntax: "{text}"')
        if kind == "symbol":
            inside = text if text in "[{" else "" if text in "]}" else inside
            open_parentheses += (text == "(") - (text == ")")
            if open_parentheses < 0:
                raise ParseError(position, "unexpected right parenthesis ')'")
        if kind != "space":
            yield Token(kind, text, position)
        position = match.end()
    if inside == "{":
        raise ParseError(position, "unexpected end of input inside braces")
    if inside or open_parentheses:
        raise ParseError(position, "unclosed left bracket" if inside else "unclosed left parenthesis")
    yield Token("end", "", position)
