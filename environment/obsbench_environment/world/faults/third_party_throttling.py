"""A provider starts to refuse a share of the calls, though their number has not changed."""

from ..effects import Fail, Failure, Where
from ..stage import Stage

# Each provider's caller, and the share to refuse: shipping retries once, which hides some.
_PROVIDERS = {"payment_provider": ("payments", 0.3, 0.5), "carrier": ("shipping", 0.55, 0.7)}
_REFUSED = Failure(429, "http_429", "429 Too Many Requests")


def inject(stage: Stage) -> None:
    provider = stage.victim(list(_PROVIDERS))
    caller, low, high = _PROVIDERS[provider]
    stage.claimed.add(caller)
    when = stage.window(recovers=0.3)
    share = stage.dice.between(low, high)
    stage.add(Fail(Where(provider), when, _REFUSED, share))
    stage.report(
        when,
        component=provider,
        mechanism="rate-limiting",
        trigger="none",
        symptom="errors",
        hit=[Where(provider)],
        caller=stage.names[caller],
        error_type=_REFUSED.kind,
        message=_REFUSED.message,
        share=share,
    )
