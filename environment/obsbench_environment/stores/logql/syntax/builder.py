"""Runs the grammar, and builds the tree as each rule completes."""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from obsbench_environment.stores.grammars import character_problem, end_of, load_parser
from obsbench_environment.stores.logql.conversions import parse_bytes
from obsbench_environment.stores.logql.extract.line_pattern import LinePattern
from obsbench_environment.stores.logql.limits import ParseError
from obsbench_environment.stores.logql.operators import fold
from obsbench_environment.stores.logql.syntax import nodes as n
from obsbench_environment.stores.parsing import parse_go_duration, parse_prometheus_duration, unquote
from obsbench_environment.stores.vectors.operators import SET_OPERATORS

_OVER_LINES = {"rate", "count_over_time", "bytes_rate", "bytes_over_time", "absent_over_time"}
_NEVER_UNWRAPPED = {"count_over_time", "bytes_rate", "bytes_over_time"}
_NEVER_GROUPED = _OVER_LINES | {"sum_over_time", "rate_counter"}
_TAKE_K = {"topk", "bottomk", "approx_topk"}
_TOKEN_NAMES = {"NAME": "IDENTIFIER", "$END": "$end"}
_VALUE_TOKENS = {"STRING", "NUMBER", "DURATION", "BYTES", "RANGE"}


def read_tree(text: str) -> n.Query:
    try:
        tree: Any = _parser().parse(text)
    except (UnexpectedToken, UnexpectedCharacters) as error:
        raise _syntax_error(text, error) from None
    except ValueError as error:
        raise ParseError(str(error)) from None
    query: n.Query = tree
    return query


@cache
def _parser() -> Lark:
    return load_parser(__package__, _Builder())


def _syntax_error(text: str, error: UnexpectedToken | UnexpectedCharacters) -> ParseError:
    if isinstance(error, UnexpectedCharacters):
        reason = "missing closing ']' in duration" if error.char == "[" else character_problem(error.char)
        return ParseError(reason, error.line, error.column)
    kind = error.token.type
    reason = (
        f"syntax error: unexpected {kind if kind in _VALUE_TOKENS else _TOKEN_NAMES.get(kind, error.token)}"
    )
    if len(error.expected) <= 4:
        reason += ", expecting " + " or ".join(sorted(map(_spelling, error.expected)))
    if kind == "$END":
        return ParseError(reason, *end_of(text))
    return ParseError(reason, error.line, error.column)


def _spelling(terminal: str) -> str:
    if terminal in _TOKEN_NAMES:
        return _TOKEN_NAMES[terminal]
    pattern = _parser().get_terminal(terminal).pattern
    return pattern.value if pattern.type == "str" else terminal


def _string(token: Token) -> str:
    try:
        return unquote(token)
    except ValueError as error:
        raise ParseError(str(error), token.line, token.column) from None


def _number(token: Token) -> float:
    if digit := re.fullmatch("0[0-7]*([89])[0-9]*", token):
        raise ParseError(f"invalid digit '{digit[1]}' in octal literal", token.line, token.column)
    if math.isinf(value := float(token)):
        raise ValueError(f"unable to parse literal as a float: {token} is out of range")
    return value


def _duration(token: Token) -> int:
    try:
        return parse_prometheus_duration(token)
    except ValueError:
        return parse_go_duration(token)


def _join(op: str, operands: Sequence[n.LabelFilter]) -> n.LabelFilter:
    return operands[0] if len(operands) == 1 else n.Logical(op, tuple(operands))


@v_args(inline=True)
class _Builder(Transformer[Token, n.Query]):
    """One method a rule of the grammar. It runs while parsing, so deep input cannot overflow the stack."""

    def log_query(self, selector: n.LogQuery, *stages: n.Stage) -> n.LogQuery:
        return n.LogQuery(selector.matchers, stages)

    def selector(self, *matchers: n.Matcher) -> n.LogQuery:
        return n.LogQuery(matchers)

    def matcher(self, name: Token, op: Token, value: Token) -> n.Matcher:
        return n.Matcher(str(name), str(op), _string(value))

    def line_filter(self, op: Token, *rest: Any) -> n.LineFilter:
        return n.LineFilter(str(op), rest[::2])

    def needle(self, *tokens: Token) -> n.Needle:
        return n.Needle(_string(tokens[-1]), is_ip=len(tokens) > 1)

    def comma(self) -> None:
        return None

    def label_filter(self, *items: Any) -> n.LabelFilter:
        """`and` binds tighter than `or`. A comma or a space joins one condition to all that follows it."""
        alternatives: list[list[n.LabelFilter]] = [[]]

        def so_far() -> n.LabelFilter:
            return _join("or", [_join("and", group[::-1]) for group in reversed(alternatives)])

        connector = "and"
        for item in reversed(items):
            if item is None or isinstance(item, Token):
                connector = item.lower() if item else ""
                continue
            if connector == "or":
                alternatives.append([item])
            elif connector == "and":
                alternatives[-1].append(item)
            else:
                alternatives = [[n.Logical("and", (item, so_far()))]]
            connector = ""
        return so_far()

    def comparison(self, name: Token, op: Token, value: Token | n.Constant) -> n.Comparison:
        sign = "==" if op == "=" else str(op)
        if isinstance(value, n.Constant):
            return n.Comparison(str(name), sign, "number", value.value)
        if value.type == "DURATION":
            return n.Comparison(str(name), sign, "duration", _duration(value))
        if value == "0B":
            raise ParseError("binary literal has no digits", value.line, value.column)
        return n.Comparison(str(name), sign, "bytes", parse_bytes(value))

    def ip_matcher(self, name: Token, op: Token, _ip: Token, pattern: Token) -> n.IpMatcher:
        return n.IpMatcher(str(name), str(op), _string(pattern))

    def parser(self, kind: Token, *rest: Any) -> n.Parser:
        if kind.type == "PATTERN":
            try:
                LinePattern(_string(rest[0]))
            except ValueError as error:
                raise ValueError(f"invalid pattern parser: {error}") from None
        if kind.type in ("REGEXP", "PATTERN"):
            return n.Parser(kind.lower(), _string(rest[0]))
        flags = tuple(flag for flag in ("--strict", "--keep-empty") if flag in rest)
        return n.Parser(kind.lower(), "", flags, tuple(item for item in rest if isinstance(item, tuple)))

    def field(self, name: Token, *rest: Token) -> tuple[str, str]:
        return str(name), _string(rest[-1]) if rest else str(name)

    def line_format(self, template: Token) -> n.LineFormat:
        return n.LineFormat(_string(template))

    def label_format(self, *assignments: n.Assignment) -> n.LabelFormat:
        return n.LabelFormat(assignments)

    def assignment(self, name: Token, _eq: Token, source: Token) -> n.Assignment:
        renames = source.type == "NAME"
        return n.Assignment(str(name), str(source) if renames else _string(source), renames)

    def decolorize(self) -> n.Decolorize:
        return n.Decolorize()

    def prune(self, op: Token, *labels: Token | n.Matcher) -> n.Prune:
        return n.Prune(op.lower(), tuple(str(item) if isinstance(item, Token) else item for item in labels))

    def unwrap(self, *tokens: Token) -> n.Unwrap:
        return n.Unwrap(str(tokens[-1]), tokens[0].lower() if len(tokens) > 1 else "")

    def binary(self, left: n.Metric, token: Token, modifier: n.Modifier, right: n.Metric) -> n.Metric:
        op = token.lower()
        numbers = [
            side.value for side in (left, right) if isinstance(side, n.Constant) and not side.is_vector
        ]
        if numbers and op in SET_OPERATORS:
            raise ValueError(
                f"unexpected literal for a leg of logical/set binary operation ({op}): {numbers[0]:f}"
            )
        return n.Constant(fold(op, *numbers)) if len(numbers) == 2 else n.Binary(op, left, right, modifier)

    def modifier(self, as_bool: Token | None, matching: tuple[Any, ...] | None) -> n.Modifier:
        return n.Modifier(as_bool is not None, *(matching or ()))

    def matching(self, *items: Any) -> tuple[Any, ...]:
        return tuple(item.lower() if isinstance(item, Token) else item for item in items)

    def literal(self, *tokens: Token) -> n.Constant:
        return n.Constant(-_number(tokens[-1]) if tokens[0] == "-" else _number(tokens[-1]))

    def vector(self, number: Token) -> n.Constant:
        return n.Constant(_number(number), is_vector=True)

    def label_replace(self, operand: n.Metric, *strings: Token) -> n.LabelReplace:
        return n.LabelReplace(operand, *map(_string, strings))

    def window(self, token: Token, offset: Token | None = None) -> tuple[int, int]:
        try:
            return parse_prometheus_duration(token[1:-1]), _duration(offset) if offset else 0
        except ValueError as error:
            raise ParseError(str(error), token.line, token.column) from None

    def log_range(self, selector: n.LogQuery, *rest: Any) -> tuple[n.LogQuery, int, int]:
        window, offset = next(item for item in rest if isinstance(item, tuple))
        stages = tuple(item for item in rest if not isinstance(item, tuple))
        return n.LogQuery(selector.matchers, stages), window, offset

    def parenthesized(self, inner: object) -> object:
        return inner

    def range_aggregation(
        self,
        token: Token,
        number: Token | None,
        over: tuple[n.LogQuery, int, int],
        grouping: n.Grouping | None,
    ) -> n.RangeAggregation:
        op = token.lower()
        unwraps = any(isinstance(stage, n.Unwrap) for stage in over[0].stages)
        if number and op != "quantile_over_time":
            raise ValueError(f"parameter {number} not supported for operation {op}")
        if not number and op == "quantile_over_time":
            raise ValueError(f"parameter required for operation {op}")
        if grouping and op in _NEVER_GROUPED:
            raise ValueError(f"grouping not allowed for {op} aggregation")
        if op in _NEVER_UNWRAPPED if unwraps else op not in _OVER_LINES:
            raise ValueError(f"invalid aggregation {op} {'with' if unwraps else 'without'} unwrap")
        return n.RangeAggregation(op, *over, _number(number) if number else None, grouping)

    def vector_aggregation(
        self,
        token: Token,
        before: n.Grouping | None,
        k: Token | None,
        operand: n.Metric,
        after: n.Grouping | None,
    ) -> n.VectorAggregation:
        op, grouping = token.lower(), before or after or n.Grouping()
        if before and after:
            raise ValueError("syntax error: an aggregation takes one by or without clause")
        if op in _TAKE_K and not k:
            raise ValueError(f"parameter required for operation {op}")
        if k and op not in _TAKE_K:
            raise ValueError(f"unsupported parameter for operation {op}({k},")
        if k and not (k.isdigit() and len(k) < 19 and int(k) > 0):
            raise ValueError(f"invalid parameter (must be a whole number greater than 0) {op}({k}")
        if grouping.names and op in ("sort", "sort_desc", "approx_topk"):
            raise ValueError(f"grouping not allowed for {op} aggregation")
        return n.VectorAggregation(op, operand, grouping, int(k) if k else None)

    def grouping(self, kind: Token, names: tuple[str, ...]) -> n.Grouping:
        return n.Grouping(names, without=kind.type == "WITHOUT")

    def names(self, *names: Token) -> tuple[str, ...]:
        return tuple(map(str, names))
