"""Writes a syntax tree back as a query, laid out as `/api/v1/format_query` does it."""

import re
from collections.abc import Iterable

import orjson

from obsbench_environment.stores.parsing import MILLISECOND, format_prometheus_duration
from obsbench_environment.stores.promql.syntax import (
    Aggregation,
    Binary,
    Expression,
    FunctionCall,
    Number,
    Parentheses,
    Selector,
    String,
    Subquery,
    Timed,
    Unary,
)
from obsbench_environment.stores.vectors import format_float

LINE_WIDTH = 100


def pretty(node: Expression, level: int = 0) -> str:
    """One line where that fits, and otherwise one operand a line."""
    indent, line = "  " * level, _line(node)
    if len(line) <= LINE_WIDTH:
        return indent + line
    match node:
        case Binary():
            return (
                f"{pretty(node.left, level + 1)}\n{indent}{_operator(node)}\n{pretty(node.right, level + 1)}"
            )
        case Subquery():
            return pretty(node.inner, level) + _suffix(node)
        case Unary():
            return indent + node.operator + pretty(node.inner, level).lstrip()
        case Aggregation() | FunctionCall() | Parentheses():
            head, operands = _enclosed(node)
            body = ",\n".join([pretty(operand, level + 1) for operand in operands])
            return f"{indent}{head}(\n{body}\n{indent})"
    return indent + line


def _line(node: Expression) -> str:
    match node:
        case Number():
            return _duration(round(node.value * 1000)) if node.is_duration else format_float(node.value)
        case String():
            return _quote(node.value)
        case Selector():
            matchers = node.matchers[1:] if node.name else node.matchers
            listed = ",".join(sorted(label_name(m.name) + m.operator + _quote(m.value) for m in matchers))
            return node.name + (f"{{{listed}}}" if listed else "") + _suffix(node)
        case Subquery():
            return _line(node.inner) + _suffix(node)
        case Unary():
            return node.operator + _line(node.inner)
        case Binary():
            return f"{_line(node.left)} {_operator(node)} {_line(node.right)}"
    assert isinstance(node, Aggregation | FunctionCall | Parentheses)
    head, operands = _enclosed(node)
    return f"{head}({', '.join([_line(operand) for operand in operands])})"


def _enclosed(node: Aggregation | FunctionCall | Parentheses) -> tuple[str, tuple[Expression, ...]]:
    if isinstance(node, Parentheses):
        return "", (node.inner,)
    if isinstance(node, FunctionCall):
        return node.function, node.arguments
    head, grouping = node.operator, node.grouping
    if grouping.without or grouping.names:
        head += f" {'without' if grouping.without else 'by'} {_labels(grouping.names)} "
    return head, (node.parameter, node.inner) if node.parameter else (node.inner,)


def _operator(node: Binary) -> str:
    text, matching = node.operator + " bool" * node.as_bool, node.matching
    if matching.grouping.names or not matching.grouping.without or matching.many:
        text += f" {'ignoring' if matching.grouping.without else 'on'} {_labels(matching.grouping.names)}"
    return f"{text} group_{matching.many} {_labels(matching.include)}" if matching.many else text


def _suffix(node: Timed) -> str:
    step = f":{_duration(node.step) if node.step else ''}" if isinstance(node, Subquery) else ""
    text = f"[{_duration(node.range)}{step}]" if node.range else ""
    if node.at is not None:
        text += f" @ {node.at}()" if isinstance(node.at, str) else f" @ {node.at / 1000:.3f}"
    return f"{text} offset {_duration(node.offset)}" if node.offset else text


def _duration(milliseconds: int) -> str:
    return format_prometheus_duration(milliseconds * MILLISECOND)


def _quote(text: str) -> str:
    return orjson.dumps(text).decode()


def label_name(name: str) -> str:
    return name if re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII) else _quote(name)


def _labels(names: Iterable[str]) -> str:
    return f"({', '.join(map(label_name, names))})"
