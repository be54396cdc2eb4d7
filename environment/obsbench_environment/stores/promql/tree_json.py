"""A syntax tree as `/api/v1/parse_query` gives it."""

import numpy as np

from obsbench_environment.stores.promql import syntax as s
from obsbench_environment.stores.promql.signatures import FUNCTIONS
from obsbench_environment.stores.vectors import format_float
from obsbench_environment.stores.vectors.operators import SET_OPERATORS

_TYPE_NAMES = {s.SCALAR: "scalar", s.STRING: "string", s.VECTOR: "vector", s.MATRIX: "matrix"}
_CARDINALITIES = {None: "one-to-one", "left": "many-to-one", "right": "one-to-many"}


def tree_json(node: s.Expression) -> dict[str, object]:
    match node:
        case s.Number(value):
            text = np.format_float_positional(value, trim="-") if np.isfinite(value) else format_float(value)
            return {"type": "numberLiteral", "val": text}
        case s.String(value):
            return {"type": "stringLiteral", "val": value}
        case s.Parentheses(inner):
            return {"type": "parenExpr", "expr": tree_json(inner)}
        case s.Unary(operator, inner):
            return {"type": "unaryExpr", "op": operator, "expr": tree_json(inner)}
        case s.Selector(name, matchers):
            # A name before the braces is listed last.
            ordered = (*matchers[1:], matchers[0]) if name else matchers
            return {
                "type": "matrixSelector" if node.range else "vectorSelector",
                "name": name,
                "matchers": [{"name": m.name, "type": m.operator, "value": m.value} for m in ordered],
                "anchored": False,
                "smoothed": False,
                **_times(node),
            }
        case s.Subquery(inner, step):
            return {"type": "subquery", "expr": tree_json(inner), "step": step or 0, **_times(node)}
        case s.Binary(operator, left, right):
            return {
                "type": "binaryExpr",
                "op": operator,
                "lhs": tree_json(left),
                "rhs": tree_json(right),
                "matching": _matching(node) if left.type == right.type == s.VECTOR else None,
                "bool": node.as_bool,
            }
        case s.FunctionCall(function, arguments):
            return {"type": "call", "func": _function(function), "args": list(map(tree_json, arguments))}
    assert isinstance(node, s.Aggregation)
    return {
        "type": "aggregation",
        "op": node.operator,
        "expr": tree_json(node.inner),
        "param": tree_json(node.parameter) if node.parameter else None,
        "grouping": node.grouping.names,
        "without": node.grouping.without,
    }


def _times(node: s.Timed) -> dict[str, object]:
    return {
        **({"range": node.range} if node.range else {}),
        "offset": node.offset,
        "timestamp": None if isinstance(node.at, str) else node.at,
        "startOrEnd": node.at if isinstance(node.at, str) else None,
    }


def _matching(node: s.Binary) -> dict[str, object]:
    matching = node.matching
    return {
        "card": "many-to-many" if node.operator in SET_OPERATORS else _CARDINALITIES[matching.many],
        "labels": matching.grouping.names,
        "on": not matching.grouping.without,
        "include": matching.include,
        "fillValues": {"lhs": None, "rhs": None},
    }


def _function(name: str) -> dict[str, object]:
    signature = FUNCTIONS[name]
    return {
        "name": name,
        "argTypes": [_TYPE_NAMES[kind] for kind in signature.parameters],
        "variadic": -1 if signature.repeated else int(signature.optional),
        "returnType": _TYPE_NAMES[signature.result],
    }
