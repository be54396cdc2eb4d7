"""Splits PromQL, LogQL or a math expression into the parts that can be run, or replaced, on their own.

The three agree on brackets and operators, which is all that this needs.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

MAX_DEPTH = 30

STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`"""
_LABELS = r"\s*+\([^()]*+\)"
_MODIFIERS = rf"(?:\s*+(?:bool\b|(?:on|ignoring){_LABELS}|group_(?:left|right)\b(?:{_LABELS})?))*+"
_TOKEN = re.compile(
    rf"(?P<skipped>\s++|#[^\n]*+)|(?P<comma>,)|(?P<open>\()|(?P<close>\))"
    rf"|(?P<logic>(?:&&|\|\||(?:or|and|unless)\b){_MODIFIERS})"
    rf"|(?P<comparison>(?:[=!<>]=|[<>]){_MODIFIERS})|(?P<sum>[-+]{_MODIFIERS})"
    rf"|(?P<subquery>\[[^\]:]*+:[^\]]*+\])|(?P<range>\[[^\]]*+\])"
    rf"|(?P<constant>[0-9.]++(?:e[-+]?[0-9]++)?|{STRING}|[*/%^])"
    rf"|(?P<other>(?:by|without){_LABELS}|\$?\{{(?:{STRING}|[^}}])*+\}}|[\w:$]++|.)",
    re.DOTALL | re.IGNORECASE,
)
_LEVELS = ("comma", "logic", "comparison", "sum")


@dataclass(frozen=True)
class _Token:
    kind: str
    start: int
    end: int
    # Of a pair of parentheses.
    inner: Sequence["_Token"] = ()


@dataclass(frozen=True)
class Term:
    """`text` is what to run. With `over`, it is the ratio of the two sides of a comparison or difference."""

    start: int
    end: int
    own: str
    parts: Sequence["Term"] = ()
    compares: bool = False
    over: str = ""

    @property
    def text(self) -> str:
        return f"({self.own}\n) / ({self.over}\n)" if self.over else self.own

    def held_at(self, value: float) -> str:
        """What to put in its place so that `text` is `value`, for the same series."""
        amount = f"({self.over}\n) * {abs(value):.12g}" if self.over else f"{abs(value):.12g}"
        return f"(({self.own}\n) * 0 {'-' if value < 0 else '+'} {amount})"


def terms_of(text: str) -> list[Term]:
    """The outermost ones. None for a text whose parentheses do not pair up."""
    levels: list[list[_Token]] = [[]]
    opened = []
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        if kind == "open":
            opened.append(match.start())
            levels.append([])
        elif kind == "close" and opened:
            inner = levels.pop()
            levels[-1].append(_Token("group", opened.pop(), match.end(), inner))
        elif kind != "skipped":
            levels[-1].append(_Token(kind, match.start(), match.end()))
        if len(opened) > MAX_DEPTH:
            return []
    return [] if opened else _terms(text, levels[0])


def _all(tokens: Sequence[_Token]) -> Iterator[_Token]:
    for token in tokens:
        yield token
        yield from _all(token.inner)


def _terms(text: str, tokens: Sequence[_Token]) -> list[Term]:
    kinds = [token.kind for token in tokens]
    if not any(token.kind == "other" for token in _all(tokens)):
        return []
    level = next((one for one in _LEVELS if one in kinds), "")
    if level == "comma":
        return [term for piece in _split(tokens, level) for term in _terms(text, piece)]
    if "range" in kinds:  # a range of samples or lines, with its pipeline
        return []
    if "subquery" in kinds:
        return _terms(text, tokens[: kinds.index("subquery")])
    if kinds == ["group"]:
        return _terms(text, tokens[0].inner)
    if level:
        parts = [term for piece in _split(tokens, level) for term in _terms(text, piece)]
        if level != "logic" and len(parts) == 2 and kinds.count(level) == 1:
            parts.append(Term(parts[0].start, parts[0].end, parts[0].own, over=parts[1].own))
    else:
        parts = [term for token in tokens for term in _terms(text, token.inner)]
    start, end = tokens[0].start, tokens[-1].end
    return [Term(start, end, text[start:end], parts, any(one.kind == "comparison" for one in _all(tokens)))]


def _split(tokens: Sequence[_Token], kind: str) -> list[list[_Token]]:
    pieces: list[list[_Token]] = [[]]
    for token in tokens:
        if token.kind == kind:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces
