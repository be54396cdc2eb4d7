"""PromQL's syntax tree. Times and durations are milliseconds."""

from dataclasses import dataclass, field
from typing import Literal

from obsbench_environment.stores.parsing import compile_regex
from obsbench_environment.stores.vectors import Grouping, Matching

SCALAR, STRING, VECTOR, MATRIX = "scalar", "string", "instant vector", "range vector"

# Far enough for any real time, and near enough that adding ranges and offsets stays within 64 bits.
MAX_TIME_MS = 2**61


@dataclass(frozen=True, slots=True)
class Matcher:
    name: str
    operator: str
    value: str

    def accepts(self, values: list[str]) -> list[bool]:
        negated = self.operator.startswith("!")
        if not self.operator.endswith("~"):
            return [(value == self.value) != negated for value in values]
        if self.value in (".*", ".+"):
            return [(self.value == ".*" or value != "") != negated for value in values]
        fullmatch = compile_regex(f"(?s){self.value}").fullmatch
        return [(fullmatch(value) is not None) != negated for value in values]


@dataclass(frozen=True, kw_only=True)
class Expression:
    """`position` is where it starts in the query, and `depth` is the height of its tree."""

    type: str
    position: int = field(compare=False)
    depth: int = 1


@dataclass(frozen=True)
class Number(Expression):
    value: float
    is_duration: bool = False


@dataclass(frozen=True)
class String(Expression):
    value: str


@dataclass(frozen=True, kw_only=True)
class Timed(Expression):
    """What takes `offset` and `@`. `range` is 0 for an instant selector."""

    range: int = 0
    offset: int = 0
    at: int | Literal["start", "end"] | None = None


@dataclass(frozen=True)
class Selector(Timed):
    """`name` is the name before the braces, if any. `matchers` includes it."""

    name: str
    matchers: tuple[Matcher, ...]


@dataclass(frozen=True)
class Subquery(Timed):
    inner: Expression
    step: int | None


@dataclass(frozen=True)
class Parentheses(Expression):
    inner: Expression


@dataclass(frozen=True)
class Unary(Expression):
    operator: str
    inner: Expression


@dataclass(frozen=True)
class Binary(Expression):
    operator: str
    left: Expression
    right: Expression
    matching: Matching
    as_bool: bool


@dataclass(frozen=True)
class FunctionCall(Expression):
    function: str
    arguments: tuple[Expression, ...]


@dataclass(frozen=True)
class Aggregation(Expression):
    operator: str
    parameter: Expression | None
    inner: Expression
    grouping: Grouping


def unwrap(node: Expression) -> Expression:
    while isinstance(node, Parentheses):
        node = node.inner
    return node


def locate(query: str, position: int) -> str:
    """`line:column`, counted from 1."""
    return f"{query.count('\n', 0, position) + 1}:{position - query.rfind('\n', 0, position)}"
