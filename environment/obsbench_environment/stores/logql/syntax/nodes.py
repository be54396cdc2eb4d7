"""The tree of a LogQL query. Durations are nanoseconds."""

from collections.abc import Iterator
from dataclasses import dataclass

ERROR = "__error__"
ERROR_DETAILS = "__error_details__"
PRESERVE_ERROR = "__preserve_error__"


@dataclass(frozen=True, slots=True)
class Matcher:
    name: str
    op: str
    value: str


@dataclass(frozen=True, slots=True)
class Comparison:
    """`kind` is number, duration or bytes."""

    name: str
    op: str
    kind: str
    value: float


@dataclass(frozen=True, slots=True)
class IpMatcher:
    name: str
    op: str
    pattern: str


@dataclass(frozen=True, slots=True)
class Logical:
    op: str
    operands: tuple["LabelFilter", ...]


type LabelFilter = Matcher | Comparison | IpMatcher | Logical


@dataclass(frozen=True, slots=True)
class Needle:
    text: str
    is_ip: bool = False


@dataclass(frozen=True, slots=True)
class LineFilter:
    """The needles are joined by `or`."""

    op: str
    needles: tuple[Needle, ...]


@dataclass(frozen=True, slots=True)
class Parser:
    """json, logfmt, unpack, regexp or pattern. `fields` pairs a label with where to find it."""

    kind: str
    pattern: str = ""
    flags: tuple[str, ...] = ()
    fields: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class LineFormat:
    template: str


@dataclass(frozen=True, slots=True)
class Assignment:
    """`source` is a label to rename, or else a template."""

    name: str
    source: str
    renames: bool


@dataclass(frozen=True, slots=True)
class LabelFormat:
    assignments: tuple[Assignment, ...]


@dataclass(frozen=True, slots=True)
class Decolorize:
    pass


@dataclass(frozen=True, slots=True)
class Prune:
    """`op` is drop or keep."""

    op: str
    labels: tuple[str | Matcher, ...]


@dataclass(frozen=True, slots=True)
class Unwrap:
    name: str
    conversion: str = ""


type Stage = LineFilter | LabelFilter | Parser | LineFormat | LabelFormat | Decolorize | Prune | Unwrap


@dataclass(frozen=True, slots=True)
class LogQuery:
    matchers: tuple[Matcher, ...]
    stages: tuple[Stage, ...] = ()


@dataclass(frozen=True, slots=True)
class Grouping:
    names: tuple[str, ...] = ()
    without: bool = False


@dataclass(frozen=True, slots=True)
class RangeAggregation:
    op: str
    logs: LogQuery
    window: int
    offset: int = 0
    quantile: float | None = None
    grouping: Grouping | None = None


@dataclass(frozen=True, slots=True)
class VectorAggregation:
    op: str
    operand: "Metric"
    grouping: Grouping
    k: int | None = None


@dataclass(frozen=True, slots=True)
class Modifier:
    """`match` is on, ignoring or empty. `group` is group_left, group_right or empty."""

    as_bool: bool = False
    match: str = ""
    names: tuple[str, ...] = ()
    group: str = ""
    include: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Binary:
    op: str
    left: "Metric"
    right: "Metric"
    modifier: Modifier


@dataclass(frozen=True, slots=True)
class LabelReplace:
    operand: "Metric"
    target: str
    replacement: str
    source: str
    regex: str


@dataclass(frozen=True, slots=True)
class Constant:
    """A number, or `vector(number)`."""

    value: float
    is_vector: bool = False


type Metric = RangeAggregation | VectorAggregation | Binary | LabelReplace | Constant
type Query = LogQuery | Metric


def walk(root: Query | Stage) -> Iterator[tuple[Query | Stage, int]]:
    """Every node with its depth. It does not recurse, so it can measure a tree that is too deep."""
    pending: list[tuple[Query | Stage, int]] = [(root, 1)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        children: tuple[Query | Stage, ...] = ()
        match node:
            case Logical(operands=children) | LogQuery(stages=children):
                pass
            case RangeAggregation():
                children = (node.logs,)
            case VectorAggregation() | LabelReplace():
                children = (node.operand,)
            case Binary():
                children = (node.left, node.right)
        pending.extend((child, depth + 1) for child in children)
