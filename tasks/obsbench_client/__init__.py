"""What a task's Python solution works with: a client for the gateway, and the types of its results.

It is copied into sandboxes and agents' containers, so it needs only the standard library of Python 3.10.
"""

from obsbench_client.client import Client
from obsbench_client.results import (
    Answer,
    Event,
    Field,
    Form,
    FoundSpan,
    FoundTrace,
    Labels,
    Line,
    Point,
    Sample,
    Series,
    Span,
    Trace,
)
from obsbench_client.transport import RequestError

__all__ = [
    "Answer",
    "Client",
    "Event",
    "Field",
    "Form",
    "FoundSpan",
    "FoundTrace",
    "Labels",
    "Line",
    "Point",
    "RequestError",
    "Sample",
    "Series",
    "Span",
    "Trace",
]
