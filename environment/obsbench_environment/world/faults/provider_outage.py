"""A provider has an incident of its own: it answers slowly, and often with a server error."""

from ..effects import Fail, Failure, Slow, Where
from ..stage import MINUTE, Stage

_PROVIDERS = {"payment_provider": ("payments", 0.3, 0.45), "carrier": ("shipping", 0.55, 0.7)}
_UNAVAILABLE = Failure(503, "http_503", "503 Service Unavailable")


def inject(stage: Stage) -> None:
    provider = stage.victim(list(_PROVIDERS))
    caller, low, high = _PROVIDERS[provider]
    stage.claimed.add(caller)
    when = stage.window(ramp=2 * MINUTE, recovers=0.4)
    share = stage.dice.between(low, high)
    stage.add(
        Fail(Where(provider), when, _UNAVAILABLE, share),
        Slow(Where(provider), when, stage.dice.between(0.8, 1.3), 0.7),
    )
    stage.report(
        when,
        component=provider,
        mechanism="provider-outage",
        trigger="none",
        symptom="errors",
        hit=[Where(provider)],
        caller=stage.names[caller],
        error_type=_UNAVAILABLE.kind,
        message=_UNAVAILABLE.message,
        share=share,
    )
