"""Line filters and label filters, each compiled to a function that says which rows pass."""

import ipaddress
import operator
import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import pyarrow as pa

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql import regexes
from obsbench_environment.stores.logql.batch import Batch
from obsbench_environment.stores.logql.columns import Column, Mask
from obsbench_environment.stores.logql.conversions import convert
from obsbench_environment.stores.logql.extract.line_pattern import LinePattern
from obsbench_environment.stores.logql.shortcuts import Search, searches_for
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.logql.syntax.printer import quote
from obsbench_environment.stores.logql.text import Text

type TextTest = Callable[[pa.Array, Deadline], Mask]
# The mask holds the rows whose verdict is needed. Only those may be given an error.
type LabelTest = Callable[[Batch, Mask], Mask]

# A plain search is faster than RE2, but at worst makes one pass for each byte of its text.
_LONGEST_PLAIN_SEARCH = 64
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
}
_ADDRESS_LIKE = {
    4: re.compile(r"[0-9]{1,3}\.[0-9.]*"),
    6: re.compile(r"(?:::|[0-9a-fA-F]{1,4}:)[0-9a-fA-F:.]*"),
}


def line_filter(stage: n.LineFilter) -> TextTest:
    negated = stage.op.startswith("!")
    needles = stage.needles
    if len(needles) > 1 and not negated:
        # In such a chain Loki leaves out what matches everything, and takes an ip() pattern as plain text.
        plain = [n.Needle(needle.text) for needle in needles]
        needles = tuple(each for each in plain if not _matches_all(stage.op, each.text)) or (plain[0],)
    tests = [_needle(stage.op, needle) for needle in needles]

    def test(lines: pa.Array, deadline: Deadline) -> Mask:
        found = np.zeros(len(lines), bool)
        for each in tests:
            found |= each(lines, deadline)
        return found != negated

    return test


def _needle(op: str, needle: n.Needle) -> TextTest:
    if needle.is_ip:
        if op not in ("|=", "!="):
            raise ValueError("ip: invalid operation")
        return _has_address(needle.text)
    if op.endswith(">"):
        pattern = LinePattern(needle.text)
        if pattern.names:
            raise ValueError(f"named captures are not allowed: found '<{pattern.names[0]}>'")
        return lambda lines, deadline: pattern.fits(Text(lines), deadline)
    if op.endswith("="):
        return _finds([Search(needle.text)] if needle.text else [])
    searches = searches_for(needle.text, is_label=False)
    return _has_match(needle.text) if searches is None else _finds(searches)


def _matches_all(op: str, text: str) -> bool:
    return not text if op == "|=" else op in ("|~", "=~") and searches_for(text, op == "=~") == []


def does_nothing(stage: n.Stage) -> bool:
    """Loki leaves out a label filter that every value passes, so it does not need the label."""
    return isinstance(stage, n.Matcher) and _matches_all(stage.op, stage.value)


def _finds(searches: list[Search]) -> TextTest:
    match searches:
        case [Search(text, any_case=False, whole=False)] if 0 < len(text) <= _LONGEST_PLAIN_SEARCH:
            return lambda lines, deadline: _contains(lines, text, deadline)
        case []:
            return lambda lines, _: np.ones(len(lines), bool)
    return _has_match("|".join(search.regex for search in searches))


def _contains(lines: pa.Array, text: str, deadline: Deadline) -> Mask:
    deadline.check()
    return Text(lines).containing(text.encode())


def _has_match(pattern: str) -> TextTest:
    regexes.checked_regex(pattern)
    return lambda texts, deadline: regexes.search(texts, pattern, deadline)


def _has_address(pattern: str) -> TextTest:
    """`pattern` is an address, a network, or a range `first-last`."""
    try:
        if "/" in pattern:
            network = ipaddress.ip_network(pattern, strict=False)
            first, last = network[0], network[-1]
        else:
            low, dash, high = pattern.partition("-")
            first, last = ipaddress.ip_address(low), ipaddress.ip_address(high if dash else low)
        if first.version != last.version or int(first) > int(last):
            raise ValueError
    except ValueError:
        raise ValueError(f"ip: invalid pattern: {quote(pattern)}") from None
    candidates = _ADDRESS_LIKE[first.version].findall

    @lru_cache(maxsize=4096)
    def within(text: str) -> bool:
        try:
            return int(first) <= int(type(first)(text)) <= int(last)
        except ValueError:
            return False

    def test(texts: pa.Array, deadline: Deadline) -> Mask:
        deadline.check()
        return np.array([any(map(within, candidates(text))) for text in texts.to_pylist()], bool)

    return test


def label_filter(node: n.LabelFilter) -> LabelTest:
    match node:
        case n.Logical():
            return _logical(node.op == "or", [label_filter(operand) for operand in node.operands])
        case n.Comparison():
            return _comparison(node)
        case n.IpMatcher():
            return _address(node)
        case n.Matcher():
            return _string(node)


def _logical(any_of: bool, tests: list[LabelTest]) -> LabelTest:
    def test(batch: Batch, asked: Mask) -> Mask:
        passed = np.full(len(batch), not any_of)
        for each in tests:
            passed = passed | each(batch, asked & ~passed) if any_of else passed & each(batch, asked)
        return passed

    return test


def _comparison(node: n.Comparison) -> LabelTest:
    def test(batch: Batch, asked: Mask) -> Mask:
        column = batch.label(node.name)
        values, reasons = convert(column, node.kind, batch.deadline)
        if reasons.present.any():
            batch.fail("LabelFilterErr", reasons.only(asked & ~batch.failed()))
        passed: Mask = reasons.present | (column.present & _COMPARISONS[node.op](values, node.value))
        return passed

    return test


def _address(node: n.IpMatcher) -> LabelTest:
    has_address = _has_address(node.pattern)

    def test(batch: Batch, _asked: Mask) -> Mask:
        column = batch.label(node.name).distinct()
        found = column.test(lambda values: has_address(values, batch.deadline))
        passed: Mask = batch.failed() | (column.present & (found == (node.op == "=")))
        return passed

    return test


def _string(node: n.Matcher) -> LabelTest:
    has_match = None
    if "~" in node.op:
        searches = searches_for(node.value, is_label=True)
        has_match = _has_match(f"^(?:{node.value})$") if searches is None else _finds(searches)

    def test(batch: Batch, _asked: Mask) -> Mask:
        # Loki does not let filters see the details of an error.
        column = Column.absent(len(batch)) if node.name == n.ERROR_DETAILS else batch.label(node.name)
        if has_match:
            found = column.distinct().test(lambda values: has_match(values, batch.deadline))
        else:
            found = column.equals(node.value)
        passed: Mask = found != node.op.startswith("!")
        return passed

    return test
