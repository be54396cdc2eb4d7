"""Comparison and arithmetic on columns. Operands of unlike types compare as false."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow.compute as pc

from obsbench_environment.arrays import strings, to_mask
from obsbench_environment.stores.parsing import compile_regex
from obsbench_environment.stores.traceql.limits import FailedQuery
from obsbench_environment.stores.traceql.syntax.nodes import NUMERIC, Static
from obsbench_environment.stores.traceql.values import Mask, Part, Values, both, from_arrow, present, unified

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ON_NUMBERS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": operator.and_,
    "||": operator.or_,
}
_ON_TEXT = {
    "=": "equal",
    "!=": "not_equal",
    "<": "less",
    "<=": "less_equal",
    ">": "greater",
    ">=": "greater_equal",
}
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "%": np.fmod, "^": np.power}


def anchored(pattern: str) -> str:
    compile_regex(pattern)
    compile_regex(whole := f"^(?s:{pattern})$")
    return whole


def matches(values: Values, op: str, static: Static, size: int) -> Mask:
    """Which rows stand in that relation to a constant. An array does if any of its items does."""
    held = np.zeros(size, np.bool_)
    for part in values:
        if part.type == "array":
            items = part.words.flatten()
            fitting = matches(from_arrow(items), op, static, len(items))
            owners = pc.list_parent_indices(part.words).to_numpy()[fitting]
            found = (np.bincount(owners, minlength=len(part.words)) > 0).take(part.data)
        elif not _comparable(part.type, op, static.type):
            continue
        elif part.type != "string":
            found = _ON_NUMBERS[op](part.data, static.value)
        elif len(part.words) > size:
            found = _compare_text(op, part.decoded(), static.value)
        else:
            found = _compare_text(op, part.words, static.value).take(part.data)
        held |= found if part.valid is None else found & part.valid
    return held


def has_text(part: Part, text: str) -> bool:
    return part.type == "string" and bool(_compare_text("=", part.words, text).any())


def compare(op: str, left: Values, right: Values, size: int) -> Mask:
    held = np.zeros(size, np.bool_)
    for one, other in ((one, other) for one in left for other in right if size):
        if other.type == "array" and one.type != "array":
            found = compare(MIRRORED.get(op, op), [other], [one], size)
        elif one.type == "array":
            lists = one.decoded()
            owners = pc.list_parent_indices(lists).to_numpy()
            fitting = compare(op, from_arrow(lists.flatten()), [other.take(owners)], len(owners))
            found = np.bincount(owners[fitting], minlength=size) > 0
        elif not _comparable(one.type, op, other.type):
            continue
        elif one.type == "string":
            # Tempo compiles the first pattern that it meets, and keeps it.
            first = other.data[np.argmax(present([other], size))]
            operand = other.words[first].as_py() if "~" in op else other.decoded()
            found = _compare_text(op, one.decoded(), operand)
        else:
            found = _ON_NUMBERS[op](one.data, other.data)
        valid = both(one.valid, other.valid)
        held |= found if valid is None else found & valid
    return held


def _comparable(left: str, op: str, right: str) -> bool:
    if op in ("&&", "||"):
        return left == right == "bool"
    if left in NUMERIC and right in NUMERIC:
        return op in _ON_NUMBERS
    return left == right != "array" and (left == "string" or op in ("=", "!="))


def _compare_text(op: str, texts: Any, operand: Any) -> Mask:
    if "~" in op:
        found = pc.match_substring_regex(texts, anchored(operand))
    else:
        found = pc.call_function(
            _ON_TEXT[op], [texts, strings([operand])[0] if isinstance(operand, str) else operand]
        )
    mask = to_mask(found)
    return ~mask if op == "!~" else mask


def calculate(op: str, left: Values, right: Values) -> Values:
    """Two integers give an integer, and any other two numbers a float."""
    parts = []
    with np.errstate(all="ignore"):
        for one, other in ((a, b) for a in left for b in right if {a.type, b.type} <= NUMERIC):
            valid = both(one.valid, other.valid)
            if one.type == other.type == "int":
                parts.append(Part("int", _on_integers(op, one.data, other.data, valid), valid))
            else:
                parts.append(Part("float", _ARITHMETIC[op](one.data, other.data, dtype=np.float64), valid))
    # Or a long sum would double its parts at each step.
    return unified(parts)


def _on_integers(op: str, left: Any, right: Any, valid: Mask | None) -> Any:
    if op in "/%" and np.any(right == 0, where=True if valid is None else valid):
        raise FailedQuery("integer divide by zero")
    if op == "/":
        return (left - np.fmod(left, right)) // right
    if op == "^":
        # Tempo 2.10 swaps the operands of an integer power.
        return np.power(right, np.maximum(left, 0))
    return _ARITHMETIC[op](left, right)


def negate(values: Values) -> Values:
    return [Part(part.type, -part.data, part.valid) for part in values if part.type in NUMERIC]
