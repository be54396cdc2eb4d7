"""A configuration revision gives a service a secret that its dependency does not accept."""

from ..effects import Fail, Failure, Where
from ..stage import Stage

_API = Failure(401, "http_401", "401 Unauthorized")
_POSTGRES = Failure(500, "28P01", 'password authentication failed for user "app"')


def inject(stage: Stage) -> None:
    links = stage.find.outside_calls() + stage.find.queries(failing=True)
    caller, called = stage.choose(list(dict.fromkeys((link.caller, link.called) for link in links)), list)
    failure = _POSTGRES if stage.system.components[called].is_pooled else _API
    when = stage.window(recovers=0.3)
    revision = stage.configure(caller, when)
    calls = Where(called, caller=caller)
    # Database connections that were open before the change go on working.
    stage.add(Fail(calls, when, failure, 1.0 if failure is _API else stage.dice.between(0.4, 0.6)))
    stage.report(
        when,
        component=caller,
        mechanism="bad-credentials",
        symptom="errors",
        hit=[calls],
        revision=revision,
        dependency=stage.names[called],
        error_type=failure.kind,
        message=failure.message,
    )
