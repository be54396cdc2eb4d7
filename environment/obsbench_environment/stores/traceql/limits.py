"""What one query may use. Where Tempo has a limit, this is its default or the real stack's setting."""

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.parsing import HOUR
from obsbench_environment.wire import HttpError

MAX_QUERY_BYTES = 131_072
MAX_RANGE = 168 * HOUR
MAX_STEPS = 10_000
MAX_TRACES = 262_144
MAX_SPANS_PER_SET = 100
MAX_GROUP_BYS = 5
MAX_TAG_VALUE_BYTES = 1_000_000

MAX_NESTING = 200
# Enough to compile any fair query's regular expressions many times over.
PARSE_SECONDS = 2.0
# Spans and their attributes in one search reply.
MAX_REPLY_ITEMS = 1_000_000
# Series times steps.
MAX_SAMPLES = 1_000_000


class BadQuery(HttpError):
    def __init__(self, message: str) -> None:
        super().__init__(400, message)


class FailedQuery(HttpError):
    """A query that Tempo accepts, and then fails to run."""

    def __init__(self, message: str) -> None:
        super().__init__(500, message)


def new_deadline() -> Deadline:
    # Tempo answers with a 5xx status, which clients retry. A query that is too heavy stays too heavy.
    return Deadline(400, "the query timed out: narrow its time range or simplify it")
