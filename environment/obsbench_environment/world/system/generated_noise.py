"""What goes wrong in a generated system on any day, and what its services say while nothing does."""

from collections.abc import Iterator, Mapping

from ..chance import Dice
from .languages import LANGUAGES
from .parts import Chatter, Component, EverydayFailure, Failure, Operation

_OVER_QUOTA = Failure(429, "rate_limited", "client $ip is over its request quota")
_EXPIRED = Failure(401, "token_expired", "session token has expired")
_DECLINES = [
    Failure(402, reason, f"402 Declined: {reason}")
    for reason in ("card_declined", "insufficient_funds", "expired_card")
]
_UNAVAILABLE = Failure(503, "http_503", "503 Service Unavailable")
_THROTTLED = Failure(429, "http_429", "429 Too Many Requests")
_CONFLICTS = {
    "INSERT": Failure(500, "23505", "duplicate key value violates unique constraint"),
    "UPDATE": Failure(500, "40P01", "deadlock detected"),
}
_CHATTER = (
    ("info", "settings refreshed, $n entries"),
    ("info", "released $n expired leases"),
    ("info", "outbox swept, $n rows"),
    ("info", "lookup table loaded in $n ms"),
    ("debug", "local index compacted, $n entries"),
    ("warn", "deprecated field requested by client build $n"),
    ("warn", "reference data is $n minutes old"),
    ("warn", "GC pause of $n ms"),
    ("warn", "risk score not ready after $n ms, using the default"),
)


def everyday_failures(
    components: Mapping[str, Component], operations: Mapping[str, Operation], entry: str, dice: Dice
) -> tuple[EverydayFailure, ...]:
    usual = [(entry, 0.002, _OVER_QUOTA)]
    charged = {call.op for op in operations.values() if components[op.role].payment_log for call in op.calls}
    fronts = {
        call.op for op in operations.values() if op.role == entry for call in op.calls if not call.optional
    }
    for op in operations.values():
        if op.role != entry:
            usual += _failures_of(op, components[op.role], op.key in fronts, op.key in charged, dice)
    return tuple(EverydayFailure(target, share * dice.around(0.5, 2.2), one) for target, share, one in usual)


def _failures_of(
    op: Operation, component: Component, is_front: bool, is_charge: bool, dice: Dice
) -> Iterator[tuple[str, float, Failure]]:
    if component.is_app:
        language = LANGUAGES[component.technology]
        for failure in dice.shuffled(language.everyday)[: dice.integer(1, 2)]:
            yield op.key, 0.004 if component.kind == "worker" else 0.0006, failure
        if component.authenticates:
            yield op.key, 0.008, _EXPIRED
        elif is_front:
            yield op.key, 0.009, language.rejections["{id}" in op.route or op.route.startswith("Get")]
    elif component.kind == "third-party":
        yield op.key, 0.001 if is_charge else 0.003, _UNAVAILABLE
        others = zip((0.014, 0.011, 0.007), _DECLINES, strict=True) if is_charge else [(0.002, _THROTTLED)]
        yield from ((op.key, share, failure) for share, failure in others)
    elif op.method in _CONFLICTS:
        yield op.key, 0.0005, _CONFLICTS[op.method]


def chatter(components: Mapping[str, Component], dice: Dice) -> tuple[Chatter, ...]:
    lines = [(role, *dice.pick(_CHATTER)) for role, component in components.items() if component.is_app]
    return tuple(Chatter(role, level, dice.around(0.04, 0.25), message) for role, level, message in lines)
