"""Builds operations: refuses operands of the wrong type, and folds constants."""

from obsbench_environment.stores.traceql import operators
from obsbench_environment.stores.traceql.limits import MAX_NESTING
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.values import constant, statics

_ORDERED = {"=", "!=", "<", "<=", ">", ">="}
_ALLOWED = {
    "bool": {"=", "!=", "&&", "||"},
    "string": _ORDERED | {"=~", "!~"},
    **dict.fromkeys(n.NUMERIC, _ORDERED | n.ARITHMETIC),
    **dict.fromkeys(("status", "kind", "nil"), {"=", "!="}),  # noqa: RUF024
}
_SERVICE = n.Attribute("resource", "service.name")


def depth_above(*children: object) -> int:
    depth = 1 + max(map(_depth, children))
    if depth > MAX_NESTING:
        raise ValueError(f"the query is nested, or its operators chained, more than {MAX_NESTING} deep")
    return depth


def _depth(node: object) -> int:
    match node:
        case n.Filter(inner) | n.Group(inner) | n.Aggregate(operand=inner):
            return _depth(inner)
    return int(getattr(node, "depth", 0))


def binary(op: str, left: n.Expression, right: n.Expression) -> n.Expression:
    if op in ("=", "!=") and "nil" in (left.type, right.type):
        return _nil_check(op, left if right.type == "nil" else right)
    left, right = _beside(left, right), _beside(right, left)
    kind = "bool" if op not in n.ARITHMETIC else right.type if left.type == "attribute" else left.type
    node = n.Binary(op, left, right, kind, depth_above(left, right))
    known = {left.type, right.type} - {"attribute"}
    if len(known) == 2 and not known <= n.NUMERIC:
        raise ValueError(f"binary operations must operate on the same type: {node}")
    if any(op not in _ALLOWED[name] for name in known):
        raise ValueError(f"illegal operation for the given types: {node}")
    if "~" in op:
        try:
            operators.anchored(right.value if isinstance(right, n.Static) else str(right))
        except ValueError as error:
            raise ValueError(f"invalid regex: {right} ({error})") from None
    if not (isinstance(left, n.Static) and isinstance(right, n.Static)):
        return node
    if op in ("&&", "||"):
        return n.Static("bool", left.value and right.value if op == "&&" else left.value or right.value)
    operands = constant(left, 1), constant(right, 1)
    if op in n.ARITHMETIC:
        if op in "/%" and left.type == right.type == "int" and not right.value:
            raise ValueError("parse error: integer divide by zero")
        return statics(operators.calculate(op, *operands), 1)[0]
    return n.Static("bool", bool(operators.compare(op, *operands, 1)[0]))


def _beside(operand: n.Expression, other: n.Expression) -> n.Expression:
    """Of all ids, only a trace's own may be written with or without its leading zeros."""
    if other == n.intrinsic("trace:id") and isinstance(operand, n.Static) and operand.type == "string":
        return n.Static("string", operand.value.lstrip("0"))
    return operand


def unary(op: str, operand: n.Expression) -> n.Expression:
    node = n.Unary(op, operand, operand.type, depth_above(operand))
    if operand.type != "attribute" and operand.type not in (n.NUMERIC if op == "-" else {"bool"}):
        raise ValueError(f"illegal operation for the given type: {node}")
    if not isinstance(operand, n.Static):
        return node
    if op == "!":
        return n.Static("bool", not operand.value)
    return statics(operators.negate(constant(operand, 1)), 1)[0]


def _nil_check(op: str, operand: n.Expression) -> n.Expression:
    if isinstance(operand, n.Static):
        return n.Static("bool", operand != n.NIL if op == "!=" else operand.value == "nil")
    if (
        op == "="
        and isinstance(operand, n.Attribute)
        and (operand.scope == "intrinsic" or operand == _SERVICE)
    ):
        what = "intrinsics" if operand.scope == "intrinsic" else operand
        raise ValueError(f"{operand}=nil is not valid because {what} cannot be nil")
    return n.Unary(f"{op} nil", operand, "bool", depth_above(operand))
