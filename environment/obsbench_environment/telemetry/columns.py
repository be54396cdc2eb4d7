"""Telemetry as columns: what a world emits, a snapshot stores and the stores query.

Many episodes share one instance, so nothing changes these after they are built.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

type Labels = Mapping[str, str]
type AttributeValue = str | int | float | bool | Sequence[str | int | float | bool]

# One array a key, as long as the table and null where a row lacks it. Its type is string (plain or
# dictionary-encoded), int64, float64, bool or a list of one of those. A key that takes values of
# several types has one entry for each.
type AttributeColumns = Sequence[tuple[str, pa.Array]]


@dataclass(frozen=True, slots=True)
class MetricInfo:
    type: str
    help: str = ""
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Metrics:
    """Series i has `labels[i]`, with `__name__`, and the samples `offsets[i]:offsets[i + 1]` by time."""

    labels: Sequence[Labels]
    offsets: NDArray[np.int64]
    times_ms: NDArray[np.int64]
    values: NDArray[np.float64]
    metadata: Mapping[str, MetricInfo] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Logs:
    """One row a line, in time order. `stream` indexes `streams`.

    `metadata` is Loki's structured metadata: a string array a key (plain or dictionary-encoded), null
    where a line lacks it. Lines carry `detected_level` there, so that Loki has nothing to guess.
    """

    streams: Sequence[Labels]
    stream: NDArray[np.int32]
    times_ns: NDArray[np.int64]
    lines: pa.StringArray
    metadata: Mapping[str, pa.Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class SpanEvents:
    """One row an event, ordered by `span`, which is a row of `Traces`."""

    span: NDArray[np.int32]
    times_ns: NDArray[np.int64]
    name: pa.Array
    attributes: AttributeColumns = ()


@dataclass(frozen=True, eq=False)
class SpanLinks:
    """One row a link, ordered by `span`. Ids are laid out as in `Traces`."""

    span: NDArray[np.int32]
    trace_ids: NDArray[np.uint64]
    span_id: NDArray[np.uint64]
    attributes: AttributeColumns = ()


@dataclass(frozen=True, slots=True)
class Scope:
    name: str
    version: str = ""
    attributes: Mapping[str, AttributeValue] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Traces:
    """One row a span. Trace i has the id `trace_ids[i]` (high, low) and rows `offsets[i]:offsets[i + 1]`.

    `parent_id` is 0 for a root, and may name a span that is missing. `kind` and `status` are OTLP's
    numbers. `name` and `status_message` are string arrays (plain or dictionary-encoded) without nulls.
    `resource` and `scope` index `resources` and `scopes`.
    """

    trace_ids: NDArray[np.uint64]
    offsets: NDArray[np.int64]
    span_id: NDArray[np.uint64]
    parent_id: NDArray[np.uint64]
    name: pa.Array
    kind: NDArray[np.int8]
    start_ns: NDArray[np.int64]
    end_ns: NDArray[np.int64]
    status: NDArray[np.int8]
    status_message: pa.Array
    attributes: AttributeColumns
    resource: NDArray[np.int32]
    resources: Sequence[Mapping[str, AttributeValue]]
    scope: NDArray[np.int32]
    scopes: Sequence[Scope]
    events: SpanEvents
    links: SpanLinks


class Telemetry(Protocol):
    """A world or a snapshot. Times are epoch seconds. Each signal may be built on first use."""

    @property
    def start(self) -> int: ...
    @property
    def now(self) -> int: ...
    @property
    def metrics(self) -> Metrics: ...
    @property
    def logs(self) -> Logs: ...
    @property
    def traces(self) -> Traces: ...
    def digest(self) -> str: ...
