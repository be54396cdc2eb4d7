"""The tree of a query. `str` of an expression is how Tempo names it in replies and errors."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from obsbench_environment.stores.parsing import format_go_duration

# In the order of OTLP's numbers.
KEYWORDS = {
    "status": ("unset", "ok", "error"),
    "kind": ("unspecified", "internal", "server", "client", "producer", "consumer"),
}
NUMERIC = frozenset({"int", "float", "duration"})
ARITHMETIC = frozenset("+-*/%^")
COMPARISONS = frozenset({"=", "!=", "<", "<=", ">", ">=", "=~", "!~"})
INTRINSIC_TYPES = {
    **dict.fromkeys(("duration", "traceDuration", "event:timeSinceStart"), "duration"),
    **dict.fromkeys(("nestedSetLeft", "nestedSetRight", "nestedSetParent", "span:childCount"), "int"),
    **dict.fromkeys(("name", "statusMessage", "rootName", "rootServiceName", "event:name"), "string"),
    **dict.fromkeys(("trace:id", "span:id", "span:parentID", "link:traceID", "link:spanID"), "string"),
    **dict.fromkeys(("instrumentation:name", "instrumentation:version"), "string"),
    "status": "status",
    "kind": "kind",
}
ALIASES = {
    **{f"span:{name}": name for name in ("duration", "name", "kind", "status", "statusMessage")},
    "trace:duration": "traceDuration",
    "trace:rootName": "rootName",
    "trace:rootService": "rootServiceName",
}
SCOPES = ("resource", "span", "event", "link", "instrumentation")
_OF_TRACE = frozenset({"trace:id", "traceDuration", "rootName", "rootServiceName"})


@dataclass(frozen=True, slots=True)
class Static:
    """A duration is nanoseconds, a status or kind its number, and an array a tuple."""

    type: str
    value: Any

    @property
    def text(self) -> str:
        match self.type:
            case "duration":
                return format_go_duration(self.value)
            case "status" | "kind":
                return KEYWORDS[self.type][int(self.value)]
            case "bool":
                return str(self.value).lower()
            case "float" if 1e6 <= abs(self.value) < 1e21:
                return np.format_float_scientific(self.value, trim="-")
            case "nil":
                return "nil"
        return str(self.value)

    def __str__(self) -> str:
        return f"`{self.value}`" if self.type == "string" else self.text


NIL = Static("nil", None)
TRUE = Static("bool", True)
FALSE = Static("bool", False)


@dataclass(frozen=True, slots=True)
class Attribute:
    """`scope` is one of SCOPES, "intrinsic", or empty for the span's and then its resource's."""

    scope: str
    name: str

    @property
    def type(self) -> str:
        """Tempo checks the two intrinsics of the instrumentation scope only as it reads them."""
        is_known = self.is_intrinsic and not self.name.startswith("instrumentation:")
        return INTRINSIC_TYPES[self.name] if is_known else "attribute"

    @property
    def is_intrinsic(self) -> bool:
        return self.scope == "intrinsic"

    @property
    def is_of_span(self) -> bool:
        if not self.is_intrinsic:
            return self.scope == "span"
        return self.name not in _OF_TRACE and self.name.rpartition(":")[0] in ("", "span")

    @property
    def is_of_trace(self) -> bool:
        return self.is_intrinsic and self.name in _OF_TRACE

    @property
    def level(self) -> str:
        """What has the value: an "event", a "link", or else a "span"."""
        owner = self.name.partition(":")[0] if self.scope == "intrinsic" else self.scope
        return owner if owner in ("event", "link") else "span"

    @property
    def scoped(self) -> tuple["Attribute", ...]:
        return (self,) if self.scope else (Attribute("span", self.name), Attribute("resource", self.name))

    def __str__(self) -> str:
        return self.name if self.is_intrinsic else f"{self.scope}.{self.name}"


def intrinsic(name: str) -> Attribute:
    return Attribute("intrinsic", name)


@dataclass(frozen=True, slots=True)
class Binary:
    op: str
    left: "Expression"
    right: "Expression"
    type: str
    depth: int

    def __str__(self) -> str:
        return f"{_wrapped(self.left)} {self.op} {_wrapped(self.right)}"


@dataclass(frozen=True, slots=True)
class Unary:
    """`op` is `-`, `!`, `= nil` or `!= nil`."""

    op: str
    operand: "Expression"
    type: str
    depth: int

    def __str__(self) -> str:
        operand = _wrapped(self.operand)
        return f"{operand} {self.op}" if "nil" in self.op else f"{self.op}{operand}"


type Expression = Static | Attribute | Binary | Unary


def _wrapped(node: Expression) -> str:
    return str(node) if isinstance(node, Static | Attribute) else f"({node})"


@dataclass(frozen=True, slots=True)
class Filter:
    expression: Expression


@dataclass(frozen=True, slots=True)
class Join:
    """`&&`, `||` or a structural operator between two spansets."""

    op: str
    left: "Stage"
    right: "Stage"
    depth: int


@dataclass(frozen=True, slots=True)
class Aggregate:
    function: str
    operand: Expression | None
    op: str
    bound: Static

    @property
    def label(self) -> str:
        return f"{self.function}({self.operand or ''})"


@dataclass(frozen=True, slots=True)
class Group:
    expression: Expression


@dataclass(frozen=True, slots=True)
class Select:
    attributes: tuple[Attribute, ...]


@dataclass(frozen=True, slots=True)
class Coalesce:
    pass


@dataclass(frozen=True, slots=True)
class Pipeline:
    stages: tuple["Stage", ...]
    depth: int


type Stage = Filter | Join | Aggregate | Group | Select | Coalesce | Pipeline


@dataclass(frozen=True, slots=True)
class OverTime:
    function: str
    operand: Attribute | None
    quantiles: tuple[float, ...]
    by: tuple[Attribute, ...]


@dataclass(frozen=True, slots=True)
class Compare:
    selection: Expression
    top: int
    window: tuple[int, int] | None


@dataclass(frozen=True, slots=True)
class Query:
    """`rank` is `topk` or `bottomk`, with its k."""

    spans: Stage
    metric: OverTime | Compare | None = None
    rank: tuple[str, int] | None = None
    hints: Mapping[str, Static] = field(default_factory=dict)
