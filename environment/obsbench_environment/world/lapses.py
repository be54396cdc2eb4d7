"""Harm that shows in no 5xx ratio or mean, and that sets off no incident. `truth.lapses` lists it."""

from .background import everyday_failure
from .effects import ALWAYS, Fail, FullLog, Refunds, Skip, Slow, Traffic, When, Where
from .faults.false_rejections import CLIENT, reject
from .site import HISTORY
from .stage import HOUR, MINUTE, Stage, Twist, role_of
from .topology import OPS, ops_of

# Each entry route that one operation serves alone.
_LISTINGS = {"orders.list": "gateway.orders", "catalog.list": "gateway.products"}


def _spell(stage: Stage, hours_ago: tuple[float, float], minutes: tuple[int, int]) -> When:
    start = HISTORY - stage.dice.integer(int(hours_ago[0] * HOUR), int(hours_ago[1] * HOUR))
    return When(start, start + stage.dice.integer(minutes[0] * MINUTE, minutes[1] * MINUTE))


def _flip_unannounced(stage: Stage, role: str, when: When) -> None:
    stage.twist = Twist("unannounced")
    stage.flip_flag(stage.victim([role]), when)
    stage.twist = Twist()


def add_false_rejections(stage: Stage) -> None:
    """Since a while before the fault, another service's release has been turning down valid requests."""
    fault = stage.faults[0]
    entries = {"search.query": "gateway.search", "checkout.place": "gateway.checkout"}
    apart = [op for op in entries if stage.names[role_of(op)] not in fault.path]
    op = stage.victim(apart or list(entries))
    when = When(fault.start - stage.site.start - stage.dice.integer(40 * MINUTE, 90 * MINUTE))
    status = reject(stage, op, when, stage.deploy(role_of(op), when))
    stage.lapse("false-rejections", role_of(op), when, route=OPS[entries[op]].route, status=status)


def add_skipped_writes(stage: Stage) -> None:
    """For a while each, a flag's code path leaves out a write and still reports success."""
    writes = [("cart_store.set", "cart", "gateway.add"), ("broker.publish", "orders", "gateway.checkout")]
    for op, caller, entry in stage.dice.shuffled(writes)[: stage.dice.integer(1, 2)]:
        when = _spell(stage, (7, 22), (25, 120))
        _flip_unannounced(stage, caller, when)
        stage.add(Skip(Where(op), when, stage.dice.between(0.3, 0.6)))
        stage.lapse("skipped-write", caller, when, route=OPS[entry].route, peer=stage.names[role_of(op)])


def add_missing_recommendations(stage: Stage) -> None:
    when = _spell(stage, (3, 22), (10, 70))
    stage.add(Fail(Where(stage.victim(["recommendations"])), when, everyday_failure("LookupError"), 0.8))
    stage.lapse("missing-recommendations", "recommendations", when, route=OPS["gateway.product"].route)


def add_stranded_orders(stage: Stage) -> None:
    """Paid orders that are not stored or not announced. A job refunds the first kind, or tries to."""
    unstored, unannounced = _spell(stage, (1, 3), (4, 6)), _spell(stage, (1.3, 3), (15, 25))
    stage.add(
        Fail(Where("orders_db.insert"), unstored, everyday_failure("23505"), 0.2),
        Skip(Where("broker.publish"), unannounced, 0.02),
        FullLog(stage.victim(["fulfilment"])),
        Refunds(rejected=0.3),
    )
    stage.lapse("unstored-orders", "orders", unstored)
    stage.lapse("unannounced-orders", "orders", unannounced)


def add_lost_checkouts(stage: Stage) -> None:
    """A few bad minutes at the payment provider, near a flag's spell of turning down valid addresses."""
    outage = _spell(stage, (2, 5), (3, 5))
    start = outage.start + stage.dice.pick((-1, 1)) * stage.dice.integer(16 * MINUTE, 24 * MINUTE)
    flagged = When(start, start + stage.dice.integer(8 * MINUTE, 12 * MINUTE))
    _flip_unannounced(stage, "checkout", flagged)
    status = reject(stage, "checkout.place", flagged)
    stage.claimed.add("payments")
    stage.add(Fail(Where("payment_provider"), outage, everyday_failure("http_503"), 0.4))
    stage.lapse("provider-errors", "payment_provider", outage)
    stage.lapse("false-rejections", "checkout", flagged, client=CLIENT, status=status)


def add_slow_route(stage: Stage) -> None:
    """For a while, the edge takes much longer over a share of one route's requests."""
    op, when = stage.dice.pick(ops_of("gateway")), _spell(stage, (1, 20), (30, 50))
    stage.add(Slow(Where(op.key), when, stage.dice.around(0.7, 3), stage.dice.around(0.15, 0.6)))
    stage.lapse("slow-route", "gateway", when, route=op.route)


def add_masked_release(stage: Stage, *, slower: bool) -> None:
    """A small tenant's requests are always slow, and how many it sends changes at about a release's time.

    Its bulk run ends as a slower version goes out, or begins as a sound one does.
    """
    dice = stage.dice
    op = stage.victim(list(_LISTINGS))
    role, tenant = role_of(op), stage.site.tenants[-1]
    when = When(HISTORY - dice.integer(150 * MINUTE, 5 * HOUR))
    version = stage.deploy(role, when, harmless=not slower)
    shift = when.start + dice.integer(-6 * MINUTE, 6 * MINUTE)
    bulk = When(shift - dice.integer(9 * HOUR, 14 * HOUR), shift) if slower else When(shift)
    added = dice.around(0.06, 0.4) * slower
    stage.add(
        Slow(Where(op, tenant=tenant), ALWAYS, dice.between(0.5, 0.7) + 4 * added),
        Traffic(_LISTINGS[op], bulk, tenant, dice.between(0.16, 0.2)),
        Slow(Where(op, version=version), when, added),
    )
    route = OPS[_LISTINGS[op]].route
    stage.lapse(
        "masked-release", role, when, version=version, route=route, tenant=tenant, added_seconds=added
    )
