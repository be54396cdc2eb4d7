"""A provider cuts its quota below the usual rate of calls, and refuses those that pass it."""

from ..effects import Adjust, When, Where
from ..load.failures import OVER_QUOTA
from ..stage import Stage


def inject(stage: Stage) -> None:
    link = stage.choose(stage.find.outside_calls(), lambda link: [link.called, link.caller])
    when, rate = stage.window(recovers=0.3), stage.system.graph.rate_of(link.called) * stage.system.weight
    # A retry hides some of the refusals.
    share = stage.dice.between(0.5, 0.62) if link.call.retries else stage.dice.between(0.27, 0.45)
    phases = [(When(when.start, when.worsens), share * when.mild)] * bool(when.worsens)
    for phase, refused in (*phases, (When(when.worsens or when.start, when.end), share)):
        least, _ = stage.traffic_range(phase.start, phase.end)
        attempts = sum(refused**retry for retry in range(link.call.retries + 1))
        stage.add(
            Adjust(Where(link.called), phase, "quota", round(rate * least * attempts * (1 - refused), 6))
        )
    stage.report(
        when,
        component=link.called,
        mechanism="rate-limiting",
        symptom="errors",
        hit=[Where(link.called)],
        caller=stage.names[link.caller],
        error_type=OVER_QUOTA.kind,
        message=OVER_QUOTA.message,
        share=share,
    )
