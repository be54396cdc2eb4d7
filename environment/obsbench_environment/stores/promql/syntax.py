"""PromQL's syntax tree and the signatures of its functions. Times and durations are milliseconds."""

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
class Call(Expression):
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


@dataclass(frozen=True, slots=True)
class Signature:
    """With `optional`, the last parameter may be left out; with `repeated`, it may also recur."""

    parameters: tuple[str, ...]
    result: str = VECTOR
    optional: bool = False
    repeated: bool = False


_SIGNATURES = {
    """abs absent acos acosh asin asinh atan atanh ceil cos cosh deg exp floor histogram_avg histogram_count
    histogram_stddev histogram_stdvar histogram_sum ln log10 log2 rad sgn sin sinh sort sort_desc sqrt tan
    tanh timestamp""": Signature((VECTOR,)),
    """absent_over_time avg_over_time changes count_over_time delta deriv idelta increase irate last_over_time
    max_over_time min_over_time present_over_time rate resets stddev_over_time stdvar_over_time
    sum_over_time""": Signature((MATRIX,)),
    "day_of_month day_of_week day_of_year days_in_month hour minute month year": Signature(
        (VECTOR,), optional=True
    ),
    "clamp": Signature((VECTOR, SCALAR, SCALAR)),
    "clamp_max clamp_min": Signature((VECTOR, SCALAR)),
    "histogram_fraction": Signature((SCALAR, SCALAR, VECTOR)),
    "histogram_quantile": Signature((SCALAR, VECTOR)),
    "label_join": Signature((VECTOR, STRING, STRING, STRING), optional=True, repeated=True),
    "label_replace": Signature((VECTOR, STRING, STRING, STRING, STRING)),
    "pi time": Signature((), SCALAR),
    "predict_linear": Signature((MATRIX, SCALAR)),
    "quantile_over_time": Signature((SCALAR, MATRIX)),
    "round": Signature((VECTOR, SCALAR), optional=True),
    "scalar": Signature((VECTOR,), SCALAR),
    "vector": Signature((SCALAR,)),
}
FUNCTIONS = {name: signature for names, signature in _SIGNATURES.items() for name in names.split()}

# Each aggregation, with the type of its leading parameter.
AGGREGATIONS: dict[str, str | None] = {
    **dict.fromkeys(("avg", "count", "group", "max", "min", "stddev", "stdvar", "sum")),
    **dict.fromkeys(("bottomk", "quantile", "topk"), SCALAR),
    "count_values": STRING,
}

# Prometheus knows these, but refuses them unless it is started with a feature flag.
EXPERIMENTAL_AGGREGATIONS = ("limitk", "limit_ratio")
EXPERIMENTAL_FUNCTIONS = (
    "double_exponential_smoothing",
    "first_over_time",
    "info",
    "mad_over_time",
    "sort_by_label",
    "sort_by_label_desc",
    "ts_of_first_over_time",
    "ts_of_last_over_time",
    "ts_of_max_over_time",
    "ts_of_min_over_time",
)
