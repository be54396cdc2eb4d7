"""A small tenant floods one route, and the service behind it slows down for everyone."""

from ..effects import Fail, Failure, Level, Slow, Traffic, Where
from ..stage import MINUTE, Stage
from ..topology import OPS

_ROUTES = {"search": "gateway.search", "catalog": "gateway.products", "orders": "gateway.orders"}
_SHED = Failure(503, "queue_full", "worker queue is full")


def inject(stage: Stage) -> None:
    role = stage.victim(list(_ROUTES))
    when = stage.window(ramp=3 * MINUTE, recovers=0.3)
    tenant = stage.dice.pick(stage.site.tenants[2:])
    # The flood is about as large as all other traffic together, whichever route it takes.
    times = stage.dice.between(0.9, 1.3) / stage.site.route_shares[_ROUTES[role]]
    stage.add(
        Traffic(_ROUTES[role], when, tenant, times),
        Slow(Where(role), when, stage.dice.between(0.6, 0.9)),
        Fail(Where(role), when, _SHED, 0.04),
        Level(Where(role), when, "cpu", 0.92),
        Level(Where(role), when, "throttled", 0.12),
    )
    stage.report(
        when,
        component=(role, tenant),
        mechanism="overload",
        trigger="traffic-change",
        symptom="latency",
        hit=[Where(role)],
        tenant=tenant,
        route=OPS[_ROUTES[role]].route,
    )
