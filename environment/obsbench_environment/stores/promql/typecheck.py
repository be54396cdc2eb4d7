"""Builds the nodes that have typing rules, and refuses those that break them."""

from obsbench_environment.stores.promql.signatures import (
    AGGREGATIONS,
    EXPERIMENTAL_AGGREGATIONS,
    EXPERIMENTAL_FUNCTIONS,
    FUNCTIONS,
)
from obsbench_environment.stores.promql.syntax import (
    SCALAR,
    VECTOR,
    Aggregation,
    Binary,
    Expression,
    FunctionCall,
    Matcher,
    Number,
    Selector,
    Unary,
)
from obsbench_environment.stores.promql.tokens import ParseError
from obsbench_environment.stores.vectors import Grouping, Matching
from obsbench_environment.stores.vectors.grid import NAME
from obsbench_environment.stores.vectors.operators import COMPARISONS, SET_OPERATORS


def _expect(node: Expression, wanted: str, context: str) -> None:
    if node.type != wanted:
        raise ParseError(node.position, f"expected type {wanted} in {context}, got {node.type}")


def _above(*children: Expression) -> int:
    return 1 + max((child.depth for child in children), default=0)


def selector(name: str, matchers: list[Matcher], position: int) -> Selector:
    if name:
        for matcher in matchers:
            if matcher.name == NAME:
                raise ParseError(
                    position, f'metric name must not be set twice: "{name}" or "{matcher.value}"'
                )
        matchers = [Matcher(NAME, "=", name), *matchers]
    elif all(matcher.accepts([""])[0] for matcher in matchers):
        raise ParseError(position, "vector selector must contain at least one non-empty matcher")
    return Selector(name, tuple(matchers), type=VECTOR, position=position)


def unary(operator: str, inner: Expression, position: int) -> Expression:
    if isinstance(inner, Number):
        value = -inner.value if operator == "-" else inner.value
        return Number(value, inner.is_duration, type=SCALAR, position=position)
    if inner.type not in (SCALAR, VECTOR):
        message = "unary expression only allowed on expressions of type scalar or instant vector"
        raise ParseError(position, f'{message}, got "{inner.type}"')
    return Unary(operator, inner, type=inner.type, position=position, depth=_above(inner))


def binary(operator: str, left: Expression, right: Expression, matching: Matching, as_bool: bool) -> Binary:
    types, grouping = {left.type, right.type}, matching.grouping
    repeated = [] if grouping.without else sorted(set(matching.include) & set(grouping.names))
    problem = None
    if as_bool and operator not in COMPARISONS:
        problem = "bool modifier can only be used on comparison operators"
    elif operator in COMPARISONS and not as_bool and types == {SCALAR}:
        problem = "comparisons between scalars must use BOOL modifier"
    elif repeated:
        problem = f'label "{repeated[0]}" must not occur in ON and GROUP clause at once'
    elif not types <= {SCALAR, VECTOR}:
        problem = "binary expression must contain only scalar and instant vector types"
    elif SCALAR in types and grouping.names:
        problem = "vector matching only allowed between instant vectors"
    elif operator in SET_OPERATORS and SCALAR in types:
        problem = f'set operator "{operator}" not allowed in binary scalar expression'
    elif operator in SET_OPERATORS and matching.many:
        problem = f'no grouping allowed for "{operator}" operation'
    if problem:
        raise ParseError(left.position, problem)
    result = VECTOR if VECTOR in types else SCALAR
    return Binary(
        operator,
        left,
        right,
        matching,
        as_bool,
        type=result,
        position=left.position,
        depth=_above(left, right),
    )


def call(function: str, arguments: list[Expression], position: int) -> FunctionCall:
    if function in EXPERIMENTAL_FUNCTIONS:
        raise ParseError(position, f'function "{function}" is not enabled')
    if function not in FUNCTIONS:
        raise ParseError(position, f'unknown function with name "{function}"')
    signature, given = FUNCTIONS[function], len(arguments)
    most = len(signature.parameters)
    least = most - signature.optional
    if given < least or (given > most and not signature.repeated):
        wanted = f"at least {least}" if given < least else f"at most {most}"
        wanted = wanted if signature.optional else str(most)
        raise ParseError(position, f'expected {wanted} argument(s) in call to "{function}", got {given}')
    for index, argument in enumerate(arguments):
        _expect(argument, signature.parameters[min(index, most - 1)], f'call to function "{function}"')
    return FunctionCall(
        function, tuple(arguments), type=signature.result, position=position, depth=_above(*arguments)
    )


def aggregation(operator: str, arguments: list[Expression], grouping: Grouping, position: int) -> Aggregation:
    if operator in EXPERIMENTAL_AGGREGATIONS:
        flag = "--enable-feature=promql-experimental-functions"
        raise ParseError(position, f"{operator}() is experimental and must be enabled with {flag}")
    if not arguments:
        raise ParseError(position, "no arguments for aggregate expression provided")
    parameter_type = AGGREGATIONS[operator]
    wanted = 2 if parameter_type else 1
    if len(arguments) != wanted:
        message = "wrong number of arguments for aggregate expression provided"
        raise ParseError(position, f"{message}, expected {wanted}, got {len(arguments)}")
    _expect(arguments[-1], VECTOR, "aggregation expression")
    if parameter_type:
        _expect(arguments[0], parameter_type, "aggregation parameter")
    parameter = arguments[0] if parameter_type else None
    return Aggregation(
        operator, parameter, arguments[-1], grouping, type=VECTOR, position=position, depth=_above(*arguments)
    )
