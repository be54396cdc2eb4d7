"""What one query may use. Where Loki has a limit, this is its default."""

from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.parsing import HOUR, format_go_duration, format_prometheus_duration
from obsbench_environment.wire import HttpError

MAX_QUERY_BYTES = 131_072
MAX_QUERY_LENGTH = 721 * HOUR
MAX_STEPS = 11_000
MAX_SERIES = 500
MAX_ENTRIES = 5_000

MAX_NESTING = 100
MAX_STAGES = 100
MAX_PARSERS = 16
# Labels that one pipeline sets by name, and captures of one regexp.
MAX_NAMED_LABELS = 200
# Enough to compile any fair query's regular expressions many times over.
PARSE_SECONDS = 2.0
# Series times steps, or series times labels, in any one intermediate result.
MAX_CELLS = 10_000_000
MAX_TEMPLATE_BYTES = 256 * 2**10
# What templates write for one batch of lines, and the lines and labels of one reply.
MAX_TEXT_BYTES = 64 * 2**20


class BadQuery(HttpError):
    def __init__(self, message: str) -> None:
        super().__init__(400, message)


class ParseError(BadQuery):
    def __init__(self, reason: str, line: int | None = None, column: int | None = None) -> None:
        where = f"at line {line}, col {column}" if line else ""
        super().__init__(f"parse error {where}: {reason}")


def new_deadline() -> Deadline:
    # Loki answers 504, which clients retry. A query that is too heavy once is too heavy again.
    return Deadline(
        400,
        "request timed out, decrease the duration of the request or add more label matchers "
        "(prefer exact match over regex match) to reduce the amount of data processed",
    )


def check_length(length: int, status: int = 400) -> None:
    if length > MAX_QUERY_LENGTH:
        raise HttpError(
            status,
            f"the query time range exceeds the limit (query length: {format_go_duration(length)}, "
            f"limit: {format_prometheus_duration(MAX_QUERY_LENGTH)})",
        )


def check_series(count: int) -> None:
    if count > MAX_SERIES:
        raise BadQuery(
            f"maximum number of series ({MAX_SERIES}) reached for a single query; consider reducing query "
            "cardinality by adding more specific stream selectors, reducing the time range, or aggregating "
            "results with functions like sum(), count() or topk()"
        )


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise BadQuery(
            f"the query would hold more than {MAX_CELLS} values at once; "
            "group by fewer labels, shorten the time range or raise the step"
        )


def check_text(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise BadQuery(f"the query would produce more than {MAX_TEXT_BYTES} bytes of text")
