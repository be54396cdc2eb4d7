"""What the client returns. Times are epoch seconds, and durations are seconds."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Labels = Mapping[str, str]
Attributes = Mapping[str, Any]
# The form, filled in. `cannot_tell` is null unless it is given.
Answer = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """One field of the answer form, as the instruction shows it."""

    type: str
    about: str
    many: bool
    # For a choice: each option with its meaning.
    options: Mapping[str, str]
    unit: str


Form = Mapping[str, Field]


@dataclass(frozen=True)
class Sample:
    labels: Labels
    value: float


class Point(NamedTuple):
    time: float
    value: float


@dataclass(frozen=True)
class Series:
    labels: Labels
    points: Sequence[Point]

    @property
    def values(self) -> list[float]:
        return [point.value for point in self.points]


@dataclass(frozen=True)
class Line:
    """`labels` also has the structured metadata, and what the query's parsers extracted."""

    time: float
    text: str
    labels: Labels


@dataclass(frozen=True)
class FoundSpan:
    """A span that a search matched, with the attributes that the query names or selects."""

    id: str
    name: str | None
    start: float
    duration: float
    attributes: Attributes


@dataclass(frozen=True)
class FoundTrace:
    """`service` and `name` are the root span's. `matched` counts the spans, of which `spans` lists a few."""

    id: str
    service: str | None
    name: str | None
    start: float
    duration: float
    matched: int
    spans: Sequence[FoundSpan]


@dataclass(frozen=True)
class Event:
    time: float
    name: str
    attributes: Attributes


@dataclass(frozen=True)
class Span:
    id: str
    parent: str | None
    name: str
    # As TraceQL spells it: server, client, internal, producer, consumer or unspecified.
    kind: str
    service: str | None
    start: float
    duration: float
    error: bool
    message: str
    attributes: Attributes
    resource: Attributes
    events: Sequence[Event]
    # The trace id and span id of each span that it links to.
    links: Sequence[tuple[str, str]]

    @property
    def end(self) -> float:
        return self.start + self.duration


@dataclass(frozen=True)
class Trace:
    """Iterating gives its spans, oldest first."""

    id: str
    spans: Sequence[Span]

    def __iter__(self) -> Iterator[Span]:
        return iter(self.spans)

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def root(self) -> Span | None:
        return next((span for span in self if span.parent is None), None)

    def parent(self, span: Span) -> Span | None:
        return next((other for other in self if other.id == span.parent), None)

    def children(self, span: Span) -> list[Span]:
        return [other for other in self if other.parent == span.id]

    def descendants(self, span: Span) -> list[Span]:
        return [below for child in self.children(span) for below in (child, *self.descendants(child))]
