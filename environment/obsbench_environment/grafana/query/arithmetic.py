"""The math expression: `$A / ${B} > 0.05` over numbers and series."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from obsbench_environment.grafana.query.frames import (
    NO_LABELS,
    Item,
    LabelSet,
    Number,
    Series,
    count_points,
    within_limit,
)
from obsbench_environment.wire import HttpError

MAX_TOKENS = 2_000
MAX_DEPTH = 50
MAX_PAIRS = 1_000_000

_TOKEN = re.compile(
    r"\$\{[^}]{0,200}\}|\$\w+|0[xX][0-9a-fA-F]{1,16}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
    r"|\w+|\*\*|&&|\|\||[<>=!]=|\S"
)
# From the loosest to the tightest. All group to the left.
_LEVELS = (("||",), ("&&",), ("==", "!=", ">", ">=", "<", "<="), ("+", "-"), ("*", "/", "%"), ("**",))
_BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "%": np.fmod,
    "**": np.power,
    "==": np.equal,
    "!=": np.not_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "<": np.less,
    "<=": np.less_equal,
    "&&": np.logical_and,
    "||": np.logical_or,
}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": np.negative,
    "!": lambda x: np.where(np.isnan(x), math.nan, x == 0),
    "abs": np.abs,
    "log": np.log,
    "ceil": np.ceil,
    "floor": np.floor,
    "round": lambda x: np.copysign(np.floor(np.abs(x) + 0.5), x),
    "is_nan": np.isnan,
    "is_inf": np.isinf,
    "is_number": np.isfinite,
    "is_null": np.zeros_like,
}
_OF_NULL = {"-": None, "!": None, "is_null": 1.0, "is_number": 0.0}
_CONSTANTS = {"nan": math.nan, "inf": math.inf, "infn": -math.inf, "null": None}

type Step = tuple[str, Any]


class Formula:
    """Parsed once into postfix steps, so that a long chain needs no recursion to evaluate."""

    def __init__(self, text: str) -> None:
        self._tokens = _TOKEN.findall(text)[::-1]
        if len(self._tokens) > MAX_TOKENS:
            raise HttpError(400, f"the math expression has more than {MAX_TOKENS} parts")
        self._steps: list[Step] = []
        self._operand(0, 0)
        if self._tokens:
            raise self._unexpected(self._tokens[-1])
        self.inputs = list(dict.fromkeys(name for kind, name in self._steps if kind == "input"))

    @staticmethod
    def _unexpected(token: str) -> HttpError:
        hint = " (a query is written $A)" if token.isidentifier() else ""
        return HttpError(400, f"invalid math expression: unexpected {token or 'end of input'}{hint}")

    def _take(self, expected: str = "") -> str:
        token: str = self._tokens.pop() if self._tokens else ""
        if not token or expected not in ("", token):
            raise self._unexpected(token)
        return token

    def _operand(self, level: int, depth: int) -> None:
        if level == len(_LEVELS):
            self._factor(depth)
            return
        self._operand(level + 1, depth)
        while self._tokens and self._tokens[-1] in _LEVELS[level]:
            operator = self._take()
            self._operand(level + 1, depth)
            self._steps.append(("binary", operator))

    def _factor(self, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise HttpError(400, f"the math expression is nested more than {MAX_DEPTH} deep")
        token = self._take()
        if token == "(":
            self._operand(0, depth + 1)
            self._take(")")
        elif token in _UNARY:
            if token.isidentifier() and self._tokens[-1:] != ["("]:
                raise self._unexpected(token)
            self._factor(depth + 1)
            self._steps.append(("unary", token))
        elif token in _CONSTANTS:
            self._take("(")
            self._take(")")
            self._steps.append(("constant", _CONSTANTS[token]))
        elif token.startswith("$") and len(token) > 1:
            self._steps.append(("input", token[2:-1] if token[1] == "{" else token[1:]))
        elif re.match(r"\.?[0-9]", token):
            self._steps.append(("constant", float.fromhex(token) if "x" in token.lower() else float(token)))
        else:
            raise self._unexpected(token)

    def evaluate(self, inputs: Mapping[str, Sequence[Item]], check: Callable[[], None]) -> Sequence[Item]:
        stack: list[Sequence[Item]] = []
        with np.errstate(all="ignore"):
            for kind, what in self._steps:
                if kind == "input":
                    stack.append(inputs[what])
                elif kind == "constant":
                    stack.append([Number(NO_LABELS, what)])
                elif kind == "unary":
                    check()
                    operand = stack.pop()
                    results = (_unary(what, item) for item in operand)
                    stack.append(within_limit(results, sum(map(count_points, stack))))
                else:
                    check()
                    right, left = stack.pop(), stack.pop()
                    results = (_binary(what, *pair) for pair in _pairs(left, right))
                    stack.append(within_limit(results, sum(map(count_points, stack))))
        return stack[0]


def _unary(name: str, item: Item) -> Item:
    if isinstance(item, Series):
        return item._replace(values=np.asarray(_UNARY[name](item.values), np.float64))
    value = _OF_NULL.get(name, math.nan) if item.value is None else float(_UNARY[name](item.value))
    return Number(item.labels, value)


def _pairs(left: Sequence[Item], right: Sequence[Item]) -> Iterator[tuple[LabelSet, Item, Item]]:
    """Items pair up when one's labels are among the other's. Two lone items always do."""
    if len(left) * len(right) > MAX_PAIRS:
        raise HttpError(400, f"the math expression would compare more than {MAX_PAIRS} pairs of series")
    for a in left:
        for b in right:
            if a.labels >= b.labels:
                yield a.labels, a, b
            elif a.labels < b.labels:
                yield b.labels, a, b
            elif len(left) == len(right) == 1:
                yield NO_LABELS, a, b


def _apply(operator: str, a: Any, b: Any) -> Any:
    """NaN wins over everything but the short circuit of `&&` and `||`."""
    unknown = (a != a) | (b != b)
    if operator == "||":
        unknown = unknown & (a == 0)
    elif operator == "&&":
        unknown = unknown & (a != 0)
    result = _BINARY[operator](a, b)
    if isinstance(unknown, bool):
        return math.nan if unknown else float(result)
    return np.where(unknown, math.nan, result)


def _binary(operator: str, labels: LabelSet, a: Item, b: Item) -> Item:
    if isinstance(a, Number) and isinstance(b, Number):
        return Number(
            labels, None if a.value is None or b.value is None else _apply(operator, a.value, b.value)
        )
    if isinstance(a, Series) and isinstance(b, Series):
        times, in_a, in_b = np.intersect1d(a.times_ms, b.times_ms, return_indices=True)
        return Series(labels, times, _apply(operator, a.values[in_a], b.values[in_b]))
    sides = [item.values if isinstance(item, Series) else np.float64(item.value) for item in (a, b)]
    times = next(item.times_ms for item in (a, b) if isinstance(item, Series))
    return Series(labels, times, _apply(operator, *sides))
