"""A certificate expires. Callers fail their handshakes, and the server just goes quiet."""

from ..effects import Block, CertificateExpiry, Failure, Where
from ..stage import Stage

_HANDSHAKE = Failure(503, "tls_error", "TLS handshake failed: certificate verify failed")


def inject(stage: Stage) -> None:
    components = stage.system.components
    links = stage.find.links(
        lambda link: components[link.called].certificate is not None, "a busy call over TLS", failing=True
    )
    role = stage.victim(list(dict.fromkeys(link.called for link in links)))
    when = stage.window(recovers=0.3)
    stage.add(
        CertificateExpiry(role, when.start, when.end), Block(Where(role), when, _HANDSHAKE, seconds=0.012)
    )
    stage.report(
        when,
        component=role,
        mechanism="expired-certificate",
        symptom="errors",
        hit=[Where(role)],
        host=stage.system.address(role),
        error_type=_HANDSHAKE.kind,
        message=_HANDSHAKE.message,
    )
