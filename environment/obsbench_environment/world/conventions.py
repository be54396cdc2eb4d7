"""How each protocol spells a status and a route, wherever it shows."""

from .topology import ROLES, Op

# HTTP status to gRPC's name and number.
GRPC_CODES = {
    200: ("OK", 0),
    400: ("InvalidArgument", 3),
    401: ("Unauthenticated", 16),
    404: ("NotFound", 5),
    409: ("FailedPrecondition", 9),
    429: ("ResourceExhausted", 8),
    500: ("Internal", 13),
    503: ("Unavailable", 14),
    504: ("DeadlineExceeded", 4),
}


def is_grpc(role: str) -> bool:
    return ROLES[role].convention == "grpc"


def span_name(op: Op, topic: str) -> str:
    if is_grpc(op.role):
        return f"{op.method}/{op.route}"
    if ROLES[op.role].kind in ("queue", "worker"):
        return f"{op.method} {topic}"
    return f"{op.method} {op.route}".strip()
