"""TraceQL text to a checked tree."""

from obsbench_environment.stores.traceql.limits import MAX_QUERY_BYTES
from obsbench_environment.stores.traceql.syntax.nodes import Query


def parse(text: str) -> Query:
    """Raises ValueError, in Tempo's words, for what Tempo refuses."""
    if (size := len(text.encode(errors="replace"))) > MAX_QUERY_BYTES:
        raise ValueError(
            "TraceQL expression exceeds the configured maximum size of "
            f"{MAX_QUERY_BYTES} bytes ({size}), reduce the query expression size"
        )
    # Imported here, since a trial that asks for no traces should not wait for lark.
    from obsbench_environment.stores.traceql.syntax.builder import read_tree

    return read_tree(text)
