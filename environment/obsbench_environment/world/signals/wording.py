"""How a failure reads to the service that raised it and to the one that called it."""

from ..requests.attempts import TIMEOUT
from ..system import Component, Failure, System
from .protocols import grpc_code

_TIMEOUTS = {
    "go": "context deadline exceeded",
    "java": "java.net.SocketTimeoutException: Read timed out",
    "python": "ReadTimeout: read timed out",
    "nodejs": "AbortError: The operation timed out",
}
_STACKS = {
    "go": """goroutine 1 [running]:
main.(*Server).{frame}(...)
\t/src/{package}/handler.go:{line} +0x1d4
main.(*Server).handle(...)
\t/src/{package}/server.go:88 +0x2b0""",
    "java": """{error}
\tat {namespace}.{package}.Handler.{frame}(Handler.java:{line})
\tat {namespace}.{package}.Handler.handle(Handler.java:31)
\tat java.base/java.lang.Thread.run(Thread.java:833)""",
    "python": """Traceback (most recent call last):
  File "/app/{package}/main.py", line 57, in handle
  File "/app/{package}/core.py", line {line}, in {frame}
{error}""",
    "nodejs": """{error}
    at {frame} (/app/src/{package}.js:{line}:17)
    at async handle (/app/src/server.js:64:5)""",
}


def as_caller_sees(failure: Failure, caller: Component, called: Component, reached: bool) -> tuple[str, str]:
    """The kind and the message. Of another service's failure, a caller learns only the status."""
    if failure == TIMEOUT:
        return "timeout", _TIMEOUTS[caller.technology]
    if not reached:
        return failure.kind, failure.message
    if called.is_grpc:
        code = grpc_code(failure.status)[0]
        return code, f"rpc error: code = {code}"
    if called.is_app:
        return f"http_{failure.status}", f"unexpected status {failure.status}"
    if called.technology == "postgresql":
        return failure.kind, f"{failure.message} (SQLSTATE {failure.kind})"
    return failure.kind, failure.message


def stack_trace(system: System, component: Component, failure: Failure) -> str:
    """Empty for a failure that names no frame."""
    if not failure.frame:
        return ""
    return _STACKS[component.technology].format(
        namespace=system.namespace,
        package=component.name.replace("-", "_"),
        frame=failure.frame,
        line=40 + sum(failure.frame.encode()) % 260,
        error=f"{failure.kind}: {failure.message}",
    )
