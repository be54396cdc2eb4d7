"""What a regex in a line or label filter really matches.

Loki 3.6 turns a regex that has only text, `.*`, groups and alternatives into substring searches, and some of
these match other text: as a label filter `5.*` matches 405, and `failed.*(timeout|refused)` looks for
`failedtimeout`. An agent must get the same answer on either stack, so this does the same. Which regexes are
affected depends on the tree that Go builds, where alternatives share their common beginnings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from os.path import commonprefix
from typing import NamedTuple

from obsbench_environment.stores.logql.regexes import escape

_TOKEN = re.compile(
    r"""(?P<text> [^\\.+*?()|\[{^$] | \\[^\w\x80-\U0010ffff] | \[[^\\^\]]\] | \{(?![0-9]+,?[0-9]*\}) )
    | \.[*+]\?? | \(\?i\) | \((?:\?i?:|\?P?<\w+>)? | [|)] | (?P<other> . )""",
    re.DOTALL | re.VERBOSE,
)
_DEEPEST = 50


class Search(NamedTuple):
    """Finds `text` anywhere, or as the whole value. With no text, it finds any value that is not empty."""

    text: str
    any_case: bool = False
    whole: bool = False

    @property
    def regex(self) -> str:
        body = escape(self.text) or "(?s:.)"
        return f"(?{'i' * self.any_case}:{f'^{body}$' if self.whole else body})"


@dataclass(frozen=True, slots=True)
class _Node:
    """`kind` is text, empty, `.*`, `.+`, group, sequence or choice."""

    kind: str
    parts: tuple["_Node", ...] = ()
    text: str = ""
    any_case: bool = False


_EMPTY = _Node("empty")


class _RealRegex(Exception):
    pass


def searches_for(pattern: str, is_label: bool) -> list[Search] | None:
    """A value matches if any search finds it, or if there are none. None where Loki runs the regex itself."""
    try:
        return _searches(_parse(_TOKEN.finditer(pattern), False, 0), is_label)
    except _RealRegex:
        return None


def _parse(tokens: Iterator[re.Match[str]], any_case: bool, depth: int) -> _Node:
    """Up to the end of a group."""
    alternatives: list[list[_Node]] = [[]]
    for token in tokens:
        text, parts = token[0], alternatives[-1]
        if token["other"] or depth > _DEEPEST:
            raise _RealRegex
        if token["text"]:
            character = text[len(text) > 1]
            _append(parts, _Node("text", (), character.lower() if any_case else character, any_case))
        elif text == ")":
            break
        elif text == "|":
            alternatives.append([])
        elif text == "(?i)":
            any_case = True
        elif text.startswith("("):
            inner = _parse(tokens, any_case or text == "(?i:", depth + 1)
            _append(parts, inner if text.endswith(":") else _Node("group", (inner,)))
        else:
            parts.append(_Node(text[:2]))
    return _choice([_sequence(parts) for parts in alternatives], depth)


def _append(parts: list[_Node], node: _Node) -> None:
    if parts and parts[-1].kind == node.kind == "text" and parts[-1].any_case == node.any_case:
        parts[-1] = replace(node, text=parts[-1].text + node.text)
    else:
        parts.append(node)


def _flat(nodes: list[_Node], kind: str) -> list[_Node]:
    return [part for node in nodes for part in (node.parts if node.kind == kind else (node,))]


def _sequence(parts: list[_Node]) -> _Node:
    return _Node("sequence", tuple(_flat(parts, "sequence"))) if parts[1:] else parts[0] if parts else _EMPTY


def _choice(alternatives: list[_Node], depth: int) -> _Node:
    if len(alternatives) == 1:
        return alternatives[0]
    if depth > _DEEPEST:
        raise _RealRegex
    factored: list[_Node] = []
    for (first, _), members in groupby(_flat(alternatives, "choice"), _beginning):
        run = list(members)
        if not first or len(run) == 1:
            factored += run
        elif all(len(node.text) == 1 for node in run):
            factored.append(run[0])
        else:
            shared = commonprefix([_head(node).text for node in run])  # noqa: RUF071 - not paths
            rests = _choice([_without(len(shared), node) for node in run], depth + 1)
            factored.append(_Node("sequence", (replace(_head(run[0]), text=shared), rests)))
    if any(len(one.text) == len(other.text) == 1 for one, other in pairwise(factored)):
        raise _RealRegex  # they become a character class, as in `50[03]`
    kept = factored[:1] + [node for before, node in pairwise(factored) if not node == before == _EMPTY]
    return _Node("choice", tuple(kept)) if kept[1:] else kept[0]


def _head(node: _Node) -> _Node:
    return node.parts[0] if node.kind == "sequence" else node


def _beginning(node: _Node) -> tuple[str, bool]:
    return _head(node).text[:1], _head(node).any_case


def _without(count: int, node: _Node) -> _Node:
    head = _head(node)
    rest = [replace(head, text=head.text[count:])] if head.text[count:] else []
    return _sequence([*rest, *node.parts[1:]])


def _searches(node: _Node, is_label: bool) -> list[Search]:
    match node.kind:
        case "choice" | "group":
            # An alternative that matches everything is left out, unless all of them do.
            return [search for part in node.parts for search in _searches(part, is_label)]
        case "sequence":
            return _sequence_searches(node, "")
        case "text":
            return [Search(node.text, node.any_case, whole=is_label)]
    return [Search("")] if node.kind == ".+" else []


def _sequence_searches(node: _Node, text: str) -> list[Search]:
    """Loki joins the one text to each alternative that follows it, and takes no notice of `.*`."""
    parts = [part.parts[0] if part.kind == "group" else part for part in node.parts]
    parts = [part for part in parts if part.kind != "empty"]
    if len(parts) > 3 or sum(part.kind == "text" for part in parts) > 1:
        raise _RealRegex
    found: list[Search] = []
    any_case = False
    for part in parts:
        if part.kind == "text":
            text, any_case = text + part.text, part.any_case
        elif part.kind == "choice" and text:
            for each in part.parts:
                if each.kind in ("group", "choice", ".+") or each.any_case > any_case:
                    raise _RealRegex
                is_sequence = each.kind == "sequence"
                found += (
                    _sequence_searches(each, text) if is_sequence else [Search(text + each.text, any_case)]
                )
        elif part.kind != ".*":
            raise _RealRegex
    if not text:
        raise _RealRegex
    return found or [Search(text, any_case)]
