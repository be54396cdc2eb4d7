"""The names and values of attributes, for those who write queries."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import re2

from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.fetch import meets_null, meets_zero
from obsbench_environment.stores.traceql.index import Index
from obsbench_environment.stores.traceql.layout import DEDICATED, WELL_KNOWN
from obsbench_environment.stores.traceql.limits import (
    MAX_QUERY_BYTES,
    MAX_TAG_VALUE_BYTES,
    BadQuery,
    FailedQuery,
    new_deadline,
)
from obsbench_environment.stores.traceql.plan import CHILD_COUNT, Condition, as_stored, conditions_of
from obsbench_environment.stores.traceql.search import TAG_INTRINSICS
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.syntax import parse
from obsbench_environment.stores.traceql.values import (
    Mask,
    Rows,
    Values,
    from_arrow,
    group,
    present,
    statics,
    take,
)

INTRINSICS = sorted(
    name
    for name in (*n.INTRINSIC_TYPES, *n.ALIASES)
    if not name.startswith("nestedSet") and name != "span:childCount"
)
# A name, an operator and the start of a value. Quoted text runs to the last quote of its line.
_COMPARISON = re2.compile(
    r'[\pL\pN ._:"-]+\s*(?:[=!]~|[<>!]?=|[<>])\s*(?:"[^\pC]+"|true|false|[a-z]+|[\dsmh]+)'
)
# A span without events or links has one null in each of these.
_NULLABLE = ("event:name", "link:traceID", "link:spanID")
_PLAIN_INTRINSICS = TAG_INTRINSICS | {
    "status.code": "status",
    "rootName": "rootName",
    "rootServiceName": "rootServiceName",
}


class Finder:
    """An editor sends half-typed queries, so Tempo narrows a list by the comparisons that it can pick out."""

    def __init__(self, index: Index, query: str, window: tuple[int, int]) -> None:
        if len(query) > MAX_QUERY_BYTES:
            raise BadQuery(
                f"TraceQL expression exceeds the configured maximum size of {MAX_QUERY_BYTES} bytes"
            )
        self._index = index
        self._deadline = new_deadline()
        # A list covers all of each block that the window meets.
        self._has_data = index.has_data_near(*window)
        self._conditions = _read_conditions(query.strip())

    def names(self, scope: str, of_all_scopes: bool) -> list[str]:
        if not self._has_data or self._conditions is None:
            return []
        attributes = {n.Attribute(scope, key) for key, _ in self._index.attributes[scope]} - DEDICATED.keys()
        rows = self._rows(n.Attribute(scope, ""), self._conditions, of_all_scopes)
        return sorted(
            own.name
            for own in attributes
            if present(*self._read(own, None if own in WELL_KNOWN else rows)).any()
        )

    def typed_values(self, tag: n.Attribute, limit: int) -> list[tuple[str, str]]:
        """Pairs of type and text, in order."""
        if not self._has_data or self._conditions is None:
            return []
        if given := [own.static for own in self._conditions if (own.attribute, own.op) == (tag, "=")]:
            return [_typed(given[0], filtered=True)]
        rows = self._rows(tag, [*self._conditions, Condition(tag)]) if self._conditions else None
        if rows is not None and tag.is_intrinsic and (tag.name == "kind" or tag.name.startswith("nestedSet")):
            # Tempo has no way to write these.
            return [("", "")] if len(rows) else []
        return self._values(tag, rows, limit)

    def plain_values(self, tag: str, limit: int) -> list[str]:
        """For the first API, whose tags have no scope and which takes no query."""
        attribute = n.intrinsic(_PLAIN_INTRINSICS[tag]) if tag in _PLAIN_INTRINSICS else n.Attribute("", tag)
        return sorted({text for _, text in self._values(attribute, None, limit)}) if self._has_data else []

    def _values(self, tag: n.Attribute, rows: Rows | None, limit: int) -> list[tuple[str, str]]:
        found: set[tuple[str, str]] = set()
        for own in (tag,) if tag.scope else (*tag.scoped, n.Attribute("instrumentation", tag.name)):
            values, size = self._read(own, rows)
            examples = group([values], size)[1][: MAX_TAG_VALUE_BYTES // 8]
            for value in statics(take(values, examples), len(examples)):
                # Under a filter, an array's last item stands for it.
                items = [value] if value.type != "array" else _items(value)[0 if rows is None else -1 :]
                found.update(_typed(item, filtered=rows is not None) for item in items if item is not n.NIL)
        ordered = sorted(found)
        sizes = np.cumsum([len(kind) + len(text) for kind, text in ordered])
        return ordered[: np.searchsorted(sizes, MAX_TAG_VALUE_BYTES, "right")][: limit or None]

    def _read(self, attribute: n.Attribute, rows: Rows | None) -> tuple[Values, int]:
        if attribute in DEDICATED or not (column := self._index.column(attribute)):
            return [], 0
        return (column, len(column[0].data)) if rows is None else (take(column, rows), len(rows))

    def _rows(self, tag: n.Attribute, conditions: list[Condition], pairs_items: bool = False) -> Rows | None:
        """The rows of the tag's column that count. None is all, as under any unscoped name."""
        if any(own.attribute == CHILD_COUNT for own in conditions):
            raise FailedQuery(f"conditions invalid: intrinsic '{CHILD_COUNT}' not supported in vParquet4")
        if not conditions or not all(own.attribute.scope for own in conditions):
            return None
        held: dict[str, Mask] = {"span": np.ones(len(self._index.trace), np.bool_)}
        if pairs_items:
            # Tempo walks events and links side by side, and loses a span that has only the one or the other.
            events, links = (
                np.bincount(self._index.owners(own), minlength=len(held["span"])) for own in ("event", "link")
            )
            held["span"] = (events > 0) == (links > 0)
        for alternatives in _alternatives(conditions):
            self._deadline.check()
            level = alternatives[0].attribute.level
            size = len(self._index.trace if level == "span" else self._index.owners(level))
            meeting = np.logical_or.reduce([self._meets(own, size) for own in alternatives])
            held[level] = held.get(level, True) & meeting
        for level in held.keys() - {"span"}:
            owners, size = self._index.owners(level), len(held["span"])
            meeting = np.bincount(owners[held[level]], minlength=size) > 0
            on_level = [own for own in conditions if own.attribute.level == level and not _is_ignored(own)]
            if all(
                own.attribute.name in _NULLABLE and meets_null(self._index, own.attribute, [own])
                for own in on_level
            ):
                meeting |= np.bincount(owners, minlength=size) == 0
            held["span"] &= meeting
        if tag.level == "span":
            return np.flatnonzero(held["span"])
        return np.flatnonzero(held["span"][self._index.owners(tag.level)] & held.get(tag.level, True))

    def _meets(self, condition: Condition, size: int) -> Mask:
        attribute, op, static = condition.attribute, condition.op, condition.static
        values = self._read(attribute, None)[0]
        if op == "= nil":
            return ~present(values, size) & (attribute in WELL_KNOWN or self._index.has_list(attribute.scope))
        if static is n.NIL:
            return present(values, size) | (not op)
        if attribute.is_intrinsic and attribute.name not in ("span:parentID", "event:timeSinceStart"):
            if not (stored := as_stored(condition)).op:
                return np.ones(size, np.bool_)
            # Tempo pads a link's span id as it would a trace's, so that it equals none.
            text = n.Static("string", "") if attribute.name == "link:spanID" else stored.static
            return operators.matches(values, op, text, size)
        # It looks for the other two intrinsics among the attributes.
        typed = [
            part for part in values if part.type in (static.type, "array") and not attribute.is_intrinsic
        ]
        held = operators.matches(typed, op, static, size)
        if attribute not in WELL_KNOWN:
            held |= (
                present(values, size)
                & ~present(typed, size)
                & (meets_zero(condition) and not attribute.is_intrinsic)
            )
        elif WELL_KNOWN[attribute] == static.type and meets_null(self._index, attribute, [condition]):
            held |= ~present(typed, size)
        return held


def _alternatives(conditions: list[Condition]) -> list[list[Condition]]:
    """All conditions must hold, but of those on one of the span's own columns any one will do."""
    groups: defaultdict[object, list[Condition]] = defaultdict(list)
    for condition in conditions:
        attribute = condition.attribute
        if _is_ignored(condition):
            continue
        shares = attribute.is_of_span and (attribute.is_intrinsic or attribute in WELL_KNOWN)
        groups[attribute if shares else condition].append(condition)
    return list(groups.values())


def _is_ignored(condition: Condition) -> bool:
    attribute = condition.attribute
    if attribute.is_intrinsic and attribute.name not in ("span:parentID", "event:timeSinceStart"):
        return attribute.name in ("trace:id", "span:id")
    if attribute in WELL_KNOWN and condition.op == "!= nil":
        return False
    return condition.op == "!= nil" or condition.static.type in ("duration", "status", "kind")


def _read_conditions(query: str) -> list[Condition] | None:
    """None for a query that is well formed but compares unlike types, which Tempo answers with nothing."""
    inner = query[1:].removesuffix("}")
    is_one_filter = query.startswith("{") and "{" not in inner and "}" not in inner
    has_or = "|" in (inner.partition("=~")[0] if query.endswith("}") else inner)
    if not is_one_filter or has_or or not (terms := _COMPARISON.findall(query)):
        return []
    try:
        stage = parse("{" + " && ".join(terms) + "}").spans
    except ValueError as error:
        return [] if str(error).startswith("parse error") else None
    return [own for own in conditions_of(stage) if own.op]


def identify(tag: str) -> n.Attribute:
    """The attribute that a scoped name, as in a query, stands for."""
    try:
        match parse(f"{{ ({tag}) != nil }}").spans:
            case n.Pipeline((n.Filter(n.Unary("!= nil", n.Attribute() as attribute)),)):
                return attribute
    except ValueError:
        pass
    raise BadQuery(
        f"failed to parse identifier {tag}: a tag is an intrinsic, or has a scope as in resource.service.name"
    )


def _items(array: n.Static) -> list[n.Static]:
    return statics(from_arrow(pa.array(array.value)), len(array.value))


def _typed(value: n.Static, filtered: bool) -> tuple[str, str]:
    """Without a filter Tempo reads its columns raw, so a status, kind or duration is a number."""
    if value.type in ("status", "kind", "duration") and not filtered:
        return "int", str(value.value)
    if value.type == "kind":
        return "", ""
    text = value.text.removesuffix(".0") if value.type == "float" and not filtered else value.text
    return "keyword" if value.type == "status" else value.type, text
