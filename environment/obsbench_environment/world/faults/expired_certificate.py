"""A certificate expires. Callers fail their handshakes, and the server just goes quiet."""

from ..effects import Block, CertificateExpiry, Failure, Where
from ..stage import Stage

_HANDSHAKE = Failure(503, "tls_error", "TLS handshake failed: certificate verify failed")


def inject(stage: Stage) -> None:
    role = stage.victim(("payments", "inventory", "pricing", "payment_provider", "carrier"))
    when = stage.window(recovers=0.3)
    stage.add(
        CertificateExpiry(role, when.start, when.end), Block(Where(role), when, _HANDSHAKE, seconds=0.012)
    )
    stage.report(
        when,
        component=role,
        mechanism="expired-certificate",
        trigger="none",
        symptom="errors",
        hit=[Where(role)],
        host=stage.site.host(role),
        error_type=_HANDSHAKE.kind,
        message=_HANDSHAKE.message,
    )
