"""How each protocol spells a status and a route, wherever it shows."""

from ..system import Operation, System

# HTTP status to gRPC's name and number.
_GRPC_CODES = {
    200: ("OK", 0),
    400: ("InvalidArgument", 3),
    401: ("Unauthenticated", 16),
    402: ("FailedPrecondition", 9),
    404: ("NotFound", 5),
    409: ("FailedPrecondition", 9),
    429: ("ResourceExhausted", 8),
    500: ("Internal", 13),
    503: ("Unavailable", 14),
    504: ("DeadlineExceeded", 4),
}


def grpc_code(status: int) -> tuple[str, int]:
    return _GRPC_CODES.get(status, ("Unknown", 2))


def span_name(system: System, op: Operation) -> str:
    component = system.components[op.role]
    if component.is_grpc:
        return f"{op.method}/{op.route}"
    if component.kind in ("queue", "worker"):
        return f"{op.method} {system.topic}"
    return f"{op.method} {op.route}".strip()
