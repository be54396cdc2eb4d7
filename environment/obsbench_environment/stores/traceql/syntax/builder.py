"""Runs the grammar, and builds and checks the tree as each rule completes."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.grammars import character_problem, end_of, load_parser
from obsbench_environment.stores.parsing import (
    MAX_INT64,
    parse_go_duration,
    parse_prometheus_duration,
    unquote,
)
from obsbench_environment.stores.traceql import limits
from obsbench_environment.stores.traceql.syntax import nodes as n
from obsbench_environment.stores.traceql.syntax import typecheck

_WORDS: dict[str, n.Static | n.Attribute] = {
    "true": n.TRUE,
    "false": n.FALSE,
    "nil": n.NIL,
    "minInt": n.Static("int", -MAX_INT64 - 1),
    "maxInt": n.Static("int", MAX_INT64),
    **{word: n.Static(kind, at) for kind, words in n.KEYWORDS.items() for at, word in enumerate(words)},
    **{name: n.intrinsic(n.ALIASES.get(name, name)) for name in (*n.INTRINSIC_TYPES, *n.ALIASES)},
}
_QUOTED = re.compile(r'"((?:\\.|[^"\\])*)"')
_VALUE_TOKENS = {"NAME": "IDENTIFIER", "$END": "$end"} | {
    name: name for name in ("STRING", "INTEGER", "FLOAT", "DURATION")
}


def read_tree(text: str) -> n.Query:
    steps = _parser().parse_interactive(text)
    deadline = Deadline(400, "invalid TraceQL query: it takes too long to compile", limits.PARSE_SECONDS)
    try:
        for _ in steps.iter_parse():
            deadline.check()
        tree: Any = steps.feed_eof()  # type: ignore[no-untyped-call]
    except UnexpectedCharacters as error:
        reason = character_problem(error.char)
        raise ValueError(f"parse error at line {error.line}, col {error.column}: {reason}") from None
    except UnexpectedToken as error:
        raise _syntax_error(text, error) from None
    query: n.Query = tree
    return query


@cache
def _parser() -> Lark:
    return load_parser(__package__, _Builder())


def _error(token: Token, reason: str) -> ValueError:
    return ValueError(f"parse error at line {token.line}, col {token.column}: {reason}")


def _syntax_error(text: str, error: UnexpectedToken) -> ValueError:
    state: Any = error.state
    before = state.value_stack[-1] if state.value_stack else None
    if isinstance(before, Token) and before.type == "NAME" and before not in _WORDS:
        return _error(before, f"unknown identifier: {before}")
    token = error.token
    if token.type == "$END":
        line, column = end_of(text)
        token = Token("$END", "", line=line, column=column)
    reason = f"syntax error: unexpected {_VALUE_TOKENS.get(token.type, token)}"
    patterns = {terminal.name: terminal.pattern for terminal in _parser().terminals}
    if len(error.expected) <= 4 and error.expected <= patterns.keys():
        names = (patterns[name].value if patterns[name].type == "str" else name for name in error.expected)
        reason += f", expecting {' or '.join(sorted(names))}"
    return _error(token, reason)


def _integer(token: Token) -> int:
    if len(token) > 30 or int(token) > MAX_INT64:
        raise _error(token, f"{token:.40} is out of range")
    return int(token)


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def start(self, query: n.Query, *hints: dict[str, n.Static]) -> n.Query:
        return replace(query, hints=hints[-1]) if hints else query

    def query(self, spans: n.Stage, metric: Any = None, rank: tuple[str, int] | None = None) -> n.Query:
        if rank and isinstance(metric, n.Compare):
            raise ValueError("`compare()` cannot be used with second stage functions")
        return n.Query(spans, metric, rank)

    def hints(self, *pairs: tuple[str, n.Static]) -> dict[str, n.Static]:
        return dict(pairs)

    def hint(self, name: Token, _: Token, value: n.Static | n.Attribute) -> tuple[str, n.Static]:
        if name in _WORDS:
            raise _error(name, f"syntax error: unexpected {name}, expecting IDENTIFIER")
        if isinstance(value, n.Attribute):
            raise _error(name, f"syntax error: unexpected {value}")
        return str(name), value

    def pipeline(self, *stages: n.Stage) -> n.Pipeline:
        return n.Pipeline(stages, typecheck.depth_above(*stages))

    def longer_pipeline(self, before: n.Pipeline, stage: n.Stage) -> n.Pipeline:
        if len(before.stages) == limits.MAX_NESTING:
            raise ValueError(f"the pipeline has more than {limits.MAX_NESTING} stages")
        return self.pipeline(*before.stages, stage)

    def join(self, left: n.Stage, op: Token, right: n.Stage) -> n.Join:
        return n.Join(str(op), left, right, typecheck.depth_above(left, right))

    def filter(self, expression: n.Expression = n.TRUE) -> n.Filter:
        if expression.type not in ("bool", "attribute"):
            raise ValueError(f"span filter field expressions must resolve to a boolean: {{ {expression} }}")
        return n.Filter(expression)

    def group(self, expression: n.Expression) -> n.Group:
        if isinstance(expression, n.Static):
            raise ValueError(f"grouping field expressions must reference the span: by({expression})")
        return n.Group(expression)

    def select(self, attributes: tuple[n.Attribute, ...]) -> n.Select:
        return n.Select(attributes)

    def coalesce(self) -> n.Coalesce:
        return n.Coalesce()

    def aggregate(self, name: Token, operand: n.Expression | None = None) -> tuple[str, n.Expression | None]:
        if operand and operand.type not in {*n.NUMERIC, "attribute"}:
            raise ValueError(f"aggregate field expressions must resolve to a number type: {name}({operand})")
        if isinstance(operand, n.Static):
            raise ValueError(f"aggregate field expressions must reference the span: {name}({operand})")
        return str(name), operand

    def scalar_filter(self, call: tuple[str, n.Expression | None], op: Token, bound: n.Static) -> n.Aggregate:
        return n.Aggregate(*call, str(op), bound)

    def over_time(self, name: Token, *parts: Any) -> n.OverTime:
        operand = next((part for part in parts if isinstance(part, n.Attribute)), None)
        quantiles = tuple(dict.fromkeys(float(part) for part in parts if isinstance(part, Token)))
        by = next((part for part in parts if isinstance(part, tuple)), ())
        # The bucket, or an average's count, takes the place of one label.
        if len(by) + name.startswith(("quantile", "histogram", "avg")) > limits.MAX_GROUP_BYS:
            raise ValueError(f"metrics group by {len(by)} values not yet supported")
        if max(quantiles, default=0) > 1:
            raise ValueError(f"quantile must be between 0 and 1: {max(quantiles):g}")
        return n.OverTime(str(name), operand, quantiles, by)

    def compare(self, selection: n.Filter, *numbers: Token) -> n.Compare:
        top, start, end = (*map(_integer, numbers), *(10, 0, 0)[len(numbers) :])
        if not top:
            raise ValueError("compare() top number of values must be integer greater than 0")
        if bool(start) != bool(end):
            raise ValueError("compare() timestamps must be positive integer unix nanoseconds")
        if start and end <= start:
            raise ValueError("compare() end timestamp must be greater than start timestamp")
        return n.Compare(selection.expression, top, (start, end) if start else None)

    def rank(self, name: Token, count: Token) -> tuple[str, int]:
        if not _integer(count):
            raise ValueError("limit must be greater than 0")
        return str(name), int(count)

    def binary(self, left: n.Expression, op: Token, right: n.Expression) -> n.Expression:
        return typecheck.binary(str(op), left, right)

    def unary(self, op: Token, operand: n.Expression) -> n.Expression:
        return typecheck.unary(str(op), operand)

    def number(self, token: Token) -> n.Static:
        if token.type == "INTEGER":
            return n.Static("int", _integer(token))
        if token.type == "FLOAT":
            return n.Static("float", float(token))
        for parse in (parse_prometheus_duration, parse_go_duration):
            with suppress(ValueError):
                return n.Static("duration", parse(token))
        raise _error(token, f"{token:.40} is not a valid duration")

    def string(self, token: Token) -> n.Static:
        try:
            return n.Static("string", unquote(token))
        except ValueError as error:
            raise _error(token, str(error)) from None

    def word(self, token: Token) -> n.Static | n.Attribute:
        if token == "parent":
            raise ValueError("intrinsic (parent) not yet supported")
        if (known := _WORDS.get("".join(token.split()))) is None:
            raise _error(token, f"unknown identifier: {token}")
        return known

    def attribute(self, token: Token) -> n.Attribute:
        if token.type == "NAME":
            if isinstance(word := self.word(token), n.Static):
                raise _error(token, f"syntax error: unexpected {token}")
            return word
        scope, _, name = token.partition(".")
        if scope == "parent":
            raise ValueError("parent not yet supported")
        return n.Attribute(scope, _QUOTED.sub(lambda quoted: re.sub(r'\\(["\\])', r"\1", quoted[1]), name))

    def attributes(self, *attributes: n.Attribute) -> tuple[n.Attribute, ...]:
        return attributes
