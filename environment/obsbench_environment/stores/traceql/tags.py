"""The names and values of attributes, for those who write queries."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from obsbench_environment.stores.traceql.expressions import Evaluator
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.limits import (
    MAX_QUERY_BYTES,
    MAX_TAG_VALUE_BYTES,
    BadQuery,
    new_deadline,
)
from obsbench_environment.stores.traceql.search import TAG_INTRINSICS
from obsbench_environment.stores.traceql.spansets import evaluate
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.syntax import parse
from obsbench_environment.stores.traceql.values import Rows, Values, from_arrow, group, present, statics, take

INTRINSICS = sorted(
    name
    for name in (*n.INTRINSIC_TYPES, *n.ALIASES)
    if not name.startswith("nestedSet") and name != "span:childCount"
)
# Tempo keeps these in dedicated columns, which its list of names does not read.
_UNLISTED = {
    n.Attribute("span", name)
    for name in ("http.request.method", "http.route", "url.path", "url.route", "server.address")
}
_PIECES = re.compile(r'"(?:\\.|[^"\\])*"?|`[^`]*`?|&&|[^"`&]+|&')


def matching_spans(index: Index, query: str, start: int, end: int) -> Rows | None:
    """None for every span: without a filter Tempo lists all of each block that the window meets."""
    if not index.has_data_near(start, end):
        return np.empty(0, np.intp)
    if (stage := _read_filter(query)) is None:
        return None
    return evaluate(Evaluator(index, stage), stage, np.arange(len(index.traces.trace_ids))).rows


def _read_filter(query: str) -> n.Stage | None:
    """An editor sends half-typed queries. The whole conditions of one filter without `||` count."""
    if len(query) > MAX_QUERY_BYTES:
        raise BadQuery(f"TraceQL expression exceeds the configured maximum size of {MAX_QUERY_BYTES} bytes")
    query = query.strip()
    terms = [""]
    for piece in _PIECES.findall(query[1:].removesuffix("}")) if query.startswith("{") else ():
        if piece == "&&":
            terms.append("")
        elif piece[0] not in '"`' and set(piece) & set("{}|"):
            return None
        else:
            terms[-1] += piece.translate({40: " ", 41: " "}) if piece[0] not in '"`' else piece
    whole, deadline = [], new_deadline()
    for term in filter(str.strip, terms):
        deadline.check()
        with suppress(ValueError):
            parse(f"{{{term}\n}}")
            whole.append(term)
    try:
        return parse("{" + "\n&& ".join(whole) + "\n}").spans if whole else None
    except ValueError as error:
        raise BadQuery(f"invalid TraceQL query: {error}") from None


def _read(index: Index, attribute: n.Attribute, spans: Rows | None) -> tuple[Values, int]:
    column = index.column(attribute)
    if not column:
        return [], 0
    if spans is None:
        return column, len(column[0].data)
    if attribute.level != "span":
        spans = np.flatnonzero(np.isin(index.owners(attribute.level), spans))
    return take(column, spans), len(spans)


def names(index: Index, scope: str, spans: Rows | None) -> list[str]:
    attributes = {n.Attribute(scope, key) for key, _ in index.attributes[scope]} - _UNLISTED
    return sorted(own.name for own in attributes if present(*_read(index, own, spans)).any())


def identify(tag: str) -> n.Attribute:
    """The attribute that a scoped name, as in a query, stands for."""
    scope, dot, name = tag.partition(".")
    if dot and name and scope in ("", *n.SCOPES):
        return n.Attribute(scope, name[1:-1] if len(name) > 2 and name[0] == name[-1] == '"' else name)
    if n.ALIASES.get(tag, tag) in n.INTRINSIC_TYPES:
        return n.intrinsic(n.ALIASES.get(tag, tag))
    raise BadQuery(
        f"failed to parse identifier {tag}: a tag is an intrinsic, or has a scope as in resource.service.name"
    )


def typed_values(
    index: Index, attribute: n.Attribute, spans: Rows | None, limit: int
) -> list[tuple[str, str]]:
    """Pairs of type and text, in order."""
    found: set[tuple[str, str]] = set()
    for own in attribute.scoped:
        values, size = _read(index, own, spans)
        examples = group([values], size)[1][: MAX_TAG_VALUE_BYTES // 8]
        for value in statics(take(values, examples), len(examples)):
            items = [value] if value.type != "array" else _items(value)
            found.update(_typed(item, filtered=spans is not None) for item in items if item is not n.NIL)
    ordered = sorted(found)
    sizes = np.cumsum([len(kind) + len(text) for kind, text in ordered])
    return ordered[: np.searchsorted(sizes, MAX_TAG_VALUE_BYTES, "right")][: limit or None]


def _items(array: n.Static) -> list[n.Static]:
    return statics(from_arrow(pa.array(array.value)), len(array.value))


def _typed(value: n.Static, filtered: bool) -> tuple[str, str]:
    """Without a filter Tempo reads its columns raw, so a status, kind or duration is a number."""
    if value.type in ("status", "kind", "duration") and not filtered:
        return "int", str(value.value)
    text = value.text.removesuffix(".0") if value.type == "float" else value.text
    return "keyword" if value.type in n.KEYWORDS else value.type, text


def plain_values(index: Index, tag: str, spans: Rows | None, limit: int) -> list[str]:
    """For the first API, whose tags have no scope."""
    attribute = n.intrinsic(TAG_INTRINSICS[tag]) if tag in TAG_INTRINSICS else n.Attribute("", tag)
    return sorted({text for _, text in typed_values(index, attribute, spans, limit)})
