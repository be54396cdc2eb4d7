"""A small tenant floods one route, and the service behind it saturates for everyone."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ..effects import Adjust, Traffic, When, Where
from ..stage import Stage
from ..system import Operation, System
from ..timeline.period import MINUTE

# Shares of a limit: what the flood takes its victim to while it is mild and at its height, and what
# it may take anything else to.
_MILD, _SATURATED, _BEARABLE = 0.82, 1.1, 0.72
_MOST_TIMES = 9.0
_ADMITTED = 0.97


@dataclass(frozen=True, slots=True)
class _Flood:
    route: Operation
    op: Operation
    # The share of the victim's CPU that the route takes on an average day.
    taken: float
    # How many times that traffic everything else bears on top, at the day's peak.
    bearable: float


def inject(stage: Stage) -> None:
    system, when = stage.system, stage.window(ramp=3 * MINUTE, recovers=0.3)
    least, most = stage.traffic_range(when.worsens or when.start, when.end)
    ops = stage.find.operations(fixed=True)
    floods = [_flood(system, route, op, most) for op in ops for route in stage.find.routes_served_by(op.key)]
    floods.sort(key=lambda flood: -min(flood.bearable, _MOST_TIMES) * flood.route.rate)
    flood = stage.choose(floods[:3], lambda flood: [flood.op.role])
    role, tenant = flood.op.role, stage.dice.pick(list(system.tenants)[2:])
    usual = system.usual_utilisation(role)
    needed = (_SATURATED * stage.dice.between(1, 1.08) - usual * least) / flood.taken
    times = round(min(needed, flood.bearable, _MOST_TIMES), 3)
    # Where the rest of the system would give way first, the tenant's requests are also larger than most.
    larger = (needed + least) / (times + least)
    if when.worsens:
        _, busiest = stage.traffic_range(when.start, when.worsens)
        when = replace(when, mild=round((_MILD - usual * busiest) / flood.taken / needed, 3))
    stage.surge(Traffic(flood.route.key, when, tenant, times))
    stage.add(Adjust(Where(flood.op.key), when, "follow_up", times=round(larger, 3)))
    # Its admission control turns away the top of the flood.
    flooded = system.graph.rate_of(role) * least + flood.route.rate * times
    quota = flooded * system.weight / system.components[role].capacity.replicas * _ADMITTED
    stage.add(Adjust(Where(role), When(when.start, when.end), "quota", round(quota, 6)))
    stage.report(
        when,
        component=(role, tenant),
        mechanism="overload",
        symptom="latency",
        hit=[Where(role)],
        tenant=tenant,
        route=flood.route.route,
    )


def _flood(system: System, route: Operation, op: Operation, traffic: float) -> _Flood:
    graph, components = system.graph, system.components
    cpu: dict[str, float] = defaultdict(float)
    requests: dict[str, float] = defaultdict(float)
    for path in (path for path in graph.paths if path.ops[0] is route):
        last = path.ops[-1]
        part = path.rate / graph.rate[last.key]
        cpu[last.role] += part * system.usual_cores(last.key) / components[last.role].capacity.cpu_limit
        requests[last.role] += path.rate / graph.rate_of(last.role)
    loads = [(system.usual_utilisation(role), share) for role, share in cpu.items() if role != op.role]
    for role, share in requests.items():
        if any(components[called].is_pooled for called in graph.called_by[role]):
            loads.append((system.usual_pool_use(role), system.usual_pool_use(role) * share))
    # Workers take messages one at a time, and have no CPU to spare for a flood of them.
    published = graph.publish is not None and graph.publish.role in cpu
    bearable = 0.5 if published else min((_BEARABLE - usual * traffic) / share for usual, share in loads)
    return _Flood(route, op, cpu[op.role], max(bearable, 0.5))
