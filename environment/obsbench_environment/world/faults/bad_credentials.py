"""A configuration revision gives a service a secret that its dependency does not accept."""

from ..effects import Fail, Failure, Where
from ..stage import Stage

_API = Failure(401, "http_401", "401 Unauthorized")
_POSTGRES = Failure(500, "28P01", 'password authentication failed for user "app"')
_DEPENDENCIES = {
    "payments": ("payment_provider", _API),
    "shipping": ("carrier", _API),
    "inventory": ("inventory_db", _POSTGRES),
    "orders": ("orders_db", _POSTGRES),
}


def inject(stage: Stage) -> None:
    role = stage.victim(list(_DEPENDENCIES))
    called, failure = _DEPENDENCIES[role]
    stage.claimed.add(called)
    when = stage.window(recovers=0.3)
    revision = stage.configure(role, when)
    calls = Where(called, caller=role)
    # Database connections that were open before the change go on working.
    stage.add(Fail(calls, when, failure, 1.0 if failure is _API else stage.dice.between(0.4, 0.6)))
    stage.report(
        when,
        component=role,
        mechanism="bad-credentials",
        trigger="config-change",
        symptom="errors",
        hit=[calls],
        revision=revision,
        dependency=stage.names[called],
        error_type=failure.kind,
        message=failure.message,
    )
