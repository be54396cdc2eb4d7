"""Harm that shows in no 5xx ratio or mean, and that sets off no incident."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from ..effects import ALWAYS, Fail, Failure, FullLog, Refunds, Skip, Slow, Traffic, When, Where
from ..faults.false_rejections import reject, rejected_client
from ..stage import Stage
from ..system import Operation, role_of
from .candidates import NoCandidate
from .changes import Course
from .period import HOUR, MINUTE


def _spell(stage: Stage, hours_ago: tuple[float, float], minutes: tuple[int, int]) -> When:
    start = stage.ago(*hours_ago)
    return When(start, start + stage.dice.integer(minutes[0] * MINUTE, minutes[1] * MINUTE))


@contextmanager
def _under_an_unannounced_flag(stage: Stage, name: str, role: str, when: When) -> Iterator[None]:
    with stage.event("silent-failure", name):
        stage.course = Course("unannounced")
        stage.flip_flag(stage.victim([role]), when)
        stage.course = Course()
        yield


def _everyday_error(stage: Stage, op: Operation) -> Failure:
    usual = (one.failure for one in stage.system.everyday_failures if one.target in (op.key, op.role))
    return next(failure for failure in usual if failure.status >= 500)


def _route_of(stage: Stage, op: str) -> str:
    """The busiest entry route that leads to an operation."""
    return max(stage.system.graph.paths_to[op], key=lambda path: path.rate).ops[0].route


def add_false_rejections(stage: Stage) -> None:
    """Since a while before the fault, another service's release has been turning down valid requests."""
    fault, places = stage.faults[0], [one for one in stage.find.rejecting() if one[1].status == 400]
    apart = [one for one in places if stage.names[one[0].role] not in fault.path]
    op, failure = stage.choose(apart or places, lambda one: [one[0].role])
    when = When(fault.start - stage.period.start - stage.dice.integer(40 * MINUTE, 90 * MINUTE))
    stage.deploy(op.role, when)
    reject(stage, op, failure, when)
    route = stage.find.routes_served_by(op.key)[0].route
    stage.silent_failure("false-rejections", op.role, when, route=route, status=failure.status)


def add_skipped_writes(stage: Stage) -> None:
    """For a while each, a flag's code path leaves out a write and still reports success."""
    kinds = {role: component.kind for role, component in stage.system.components.items()}
    writes = stage.find.links(
        lambda link: link.target.writes and kinds[link.called] in ("cache", "queue"),
        "a write to a cache or queue",
    )
    for link in stage.dice.shuffled(writes)[: stage.dice.integer(1, 2)]:
        when = _spell(stage, (7, 22), (25, 120))
        with _under_an_unannounced_flag(stage, "skipped-write", link.caller, when):
            stage.add(Skip(Where(link.target.key), when, stage.dice.between(0.3, 0.6)))
            route, peer = _route_of(stage, link.op.key), stage.names[link.called]
            stage.silent_failure("skipped-write", link.caller, when, route=route, peer=peer)


def add_missing_extras(stage: Stage) -> None:
    """A route goes on answering while the service behind its optional call fails."""
    system = stage.system
    routes = system.graph.ops_of[system.entry]
    optional = [
        (route, system.operations[call.op]) for route in routes for call in route.calls if call.optional
    ]
    if not optional:
        raise NoCandidate("the system lacks a route with an optional call")
    route, op = stage.choose(optional, lambda one: [one[1].role])
    when = _spell(stage, (3, 22), (10, 70))
    stage.add(Fail(Where(op.key), when, _everyday_error(stage, op), 0.8))
    stage.silent_failure(f"missing-{op.role}", op.role, when, route=route.route)


def add_stranded_transactions(stage: Stage) -> None:
    """Paid transactions that are not stored or not announced. A job refunds the first kind, or tries to."""
    system, publication = stage.system, stage.find.publication()
    insert, noun = system.operations[publication.op.calls[0].op], system.vocabulary.transaction
    unstored, unannounced = _spell(stage, (1, 3), (4, 6)), _spell(stage, (1.3, 3), (15, 25))
    stage.add(
        Fail(Where(insert.key), unstored, _everyday_error(stage, insert), 0.2),
        Skip(Where(publication.target.key), unannounced, 0.02),
        FullLog(stage.victim(system.roles("worker")[:1])),
        Refunds(stage.find.payment().key, rejected=0.3),
    )
    stage.silent_failure(f"unstored-{noun}s", publication.caller, unstored)
    stage.silent_failure(f"unannounced-{noun}s", publication.caller, unannounced)


def add_lost_transactions(stage: Stage) -> None:
    """A few bad minutes at the payment provider, near a flag's spell of turning down valid requests."""
    outage, key, payment = _spell(stage, (2, 5), (3, 5)), stage.find.key_operation(), stage.find.payment()
    provider = stage.system.operations[payment.calls[0].op]
    stage.claimed.add(payment.role)
    stage.add(Fail(Where(provider.role), outage, _everyday_error(stage, provider), 0.4))
    stage.silent_failure("provider-errors", provider.role, outage)
    start = outage.start + stage.dice.pick((-1, 1)) * stage.dice.integer(16 * MINUTE, 24 * MINUTE)
    flagged = When(start, start + stage.dice.integer(8 * MINUTE, 12 * MINUTE))
    failure = next(failure for op, failure in stage.find.rejecting() if op is key)
    with _under_an_unannounced_flag(stage, "false-rejections", key.role, flagged):
        reject(stage, key, failure, flagged)
        client = rejected_client(stage)
        stage.silent_failure("false-rejections", key.role, flagged, client=client, status=failure.status)


def add_slow_route(stage: Stage) -> None:
    """For a while, the edge takes much longer over a share of one route's requests."""
    routes = sorted(stage.system.graph.ops_of[stage.system.entry], key=lambda op: -op.rate)
    op, when = stage.dice.pick(routes[:8]), _spell(stage, (1, 20), (30, 50))
    stage.add(Slow(Where(op.key), when, stage.dice.around(0.7, 3), stage.dice.around(0.15, 0.6)))
    stage.silent_failure("slow-route", role_of(op.key), when, route=op.route)


def add_masked_release(stage: Stage, *, slower: bool) -> None:
    """A small tenant's requests are always slow, and how many it sends changes at about a release's time.

    Its bulk run ends as a slower version goes out, or begins as a sound one does.
    """
    dice, tenant = stage.dice, list(stage.system.tenants)[-1]
    route, op = stage.choose(stage.find.listings(), lambda listing: [listing[1].role])
    when = When(stage.ago(2.5, 5))
    shift = when.start + dice.integer(-6 * MINUTE, 6 * MINUTE)
    bulk = When(max(HOUR, shift - dice.integer(9 * HOUR, 14 * HOUR)), shift) if slower else When(shift)
    # Short delays are measured to within an amount and long ones to within a share, so no guess is favoured.
    added = round(dice.between(math.sqrt(0.06), math.sqrt(0.4)) ** 2, 6) * slower
    with stage.event("background", "slow-tenant"):
        stage.add(Slow(Where(op.key, tenant=tenant), ALWAYS, dice.between(0.5, 0.7) + 4 * added))
    stage.surge(Traffic(route.key, bulk, tenant, dice.between(0.16, 0.2)), incidental=True)
    version = stage.deploy(op.role, when)
    stage.add(Slow(Where(op.key), when, added))
    stage.silent_failure(
        "masked-release",
        op.role,
        when,
        version=version,
        route=route.route,
        tenant=tenant,
        added_seconds=added,
    )
