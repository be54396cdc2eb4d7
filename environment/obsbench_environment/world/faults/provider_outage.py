"""A provider has an incident of its own: it answers slowly, and often with a server error."""

from ..effects import Fail, Failure, Slow, Where
from ..stage import Stage
from ..timeline.period import MINUTE

_UNAVAILABLE = Failure(503, "http_503", "503 Service Unavailable")


def inject(stage: Stage) -> None:
    link = stage.choose(stage.find.outside_calls(), lambda link: [link.called, link.caller])
    when = stage.window(ramp=2 * MINUTE, recovers=0.4)
    # A retry hides some of the failures.
    share = stage.dice.between(0.55, 0.7) if link.call.retries else stage.dice.between(0.3, 0.45)
    stage.add(
        Fail(Where(link.called), when, _UNAVAILABLE, share),
        Slow(Where(link.called), when, stage.dice.between(0.8, 1.3), 0.7),
    )
    stage.report(
        when,
        component=link.called,
        mechanism="provider-outage",
        symptom="errors",
        hit=[Where(link.called)],
        caller=stage.names[link.caller],
        error_type=_UNAVAILABLE.kind,
        message=_UNAVAILABLE.message,
        share=share,
    )
