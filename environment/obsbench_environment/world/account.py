"""Writes down the truth of a world. What it says of causes comes from running the load without each."""

from collections.abc import Iterator
from dataclasses import asdict

from .effects import ScrapeGap
from .load.harm import Causes
from .load.load import Load
from .requests.arrivals import SAMPLE_EVERY
from .signals.protocols import span_name
from .system import Component, Operation, System
from .timeline.candidates import Candidates
from .timeline.period import FOREVER
from .truth import (
    Change,
    ComponentTruth,
    Decoy,
    Fault,
    Gap,
    Injection,
    OperationTruth,
    PodRestart,
    PodTruth,
    SilentFailure,
    TelemetryDefect,
    Truth,
)


def truth_of(load: Load) -> Truth:
    system, timeline, period, names = load.system, load.timeline, load.period, load.system.names
    seed, scenario, draw = timeline.key[:3]
    causes = Causes(load)

    def lasting[R: (Fault, Decoy, SilentFailure)](kind: type[R]) -> tuple[R, ...]:
        return tuple(one for one in timeline.records(kind) if one.end is None or one.end > period.start)

    faults = tuple(map(causes.of_fault, lasting(Fault)))
    changes = (causes.of_change(change) for change in timeline.records(Change) if change.time >= period.start)
    owner = {pod.name: names[pod.role] for pod in load.fleet.pods}
    restarts = [
        PodRestart(owner[r.pod], r.pod, period.start + r.time, r.reason)
        for r in load.restarts
        if r.pod in owner
    ]
    suspects = {one.name: one.kind for one in system.components.values()} | dict.fromkeys(
        system.zones, "zone"
    )
    # A `datname` may be a service's name as well.
    spellings = {spelling: names[role] for spelling, role in _spellings(load) if spelling not in suspects}
    # The job that holds the locks, or the tenant that sends the flood.
    stand_ins = {
        name: fault.component for fault in faults for name in fault.accepted.component if name not in suspects
    }
    return Truth(
        system=system.name,
        scenario=scenario,
        seed=seed,
        draw=draw,
        start=period.start,
        now=period.now,
        entry_service=names[system.entry],
        key_route=system.operations[system.key_operation].route,
        key_service=names[Candidates(system).key_operation().role],
        vocabulary=asdict(system.vocabulary),
        jobs={job: names[role] for job, role in system.jobs.items()},
        names=names,
        namespace=system.namespace,
        zones=system.zones,
        tenants=tuple(system.tenants),
        topic=system.topic,
        peak_hour=system.peak_hour,
        trace_sample_ratio=1 / SAMPLE_EVERY,
        topology={role: _component(load, component) for role, component in system.components.items()},
        changes=tuple(sorted(changes, key=lambda change: change.time)),
        decoys=lasting(Decoy),
        gaps=tuple(sorted(_gaps(load), key=lambda gap: gap.start)),
        restarts=tuple(sorted(restarts, key=lambda restart: restart.time)),
        faults=faults,
        injections=tuple(timeline.records(Injection)),
        telemetry_defects={defect.kind: defect for defect in timeline.records(TelemetryDefect)},
        silent_failures=lasting(SilentFailure),
        suspects=dict(sorted(suspects.items())),
        aliases=owner | spellings | stand_ins,
    )


def _spellings(load: Load) -> Iterator[tuple[str, str]]:
    """What else the telemetry, or Kubernetes, calls each role."""
    system = load.system
    for role, component in system.components.items():
        yield system.address(role), role
        if component.kind != "third-party":
            yield f"{component.name}.{system.namespace}", role
            yield f"{system.namespace}/{component.name}", role
        if component.is_pooled:
            yield component.dataset, role
        if component.is_grpc:
            yield from ((op.method, role) for op in system.graph.ops_of[role])
        if component.kind == "queue":
            yield system.topic, role
    for pod in load.fleet.pods:
        if system.components[pod.role].has_metrics:
            yield pod.address, pod.role
        if system.components[pod.role].device:
            yield f"data-{pod.name}", pod.role


def _gaps(load: Load) -> list[Gap]:
    start, fleet = load.period.start, load.fleet
    return [
        Gap(
            load.system.names[gap.where.target],
            tuple(fleet.pods[index].name for index in fleet.matching(gap.where.target, gap.pods)),
            start + gap.start,
            None if gap.end == FOREVER else start + gap.end,
        )
        for gap in load.timeline.applied(ScrapeGap)
        if gap.end > 0
    ]


def _component(load: Load, component: Component) -> ComponentTruth:
    system, period, role, capacity = load.system, load.period, component.role, component.capacity
    ours, ops = component.has_metrics, system.graph.ops_of[role]
    pods = [load.fleet.pods[index] for index in load.fleet.of[role] if ours]
    running = [pod for pod in pods if pod.gone >= period.length]
    history = [
        PodTruth(
            pod.name,
            pod.zone,
            pod.node,
            pod.version,
            period.start + pod.born if pod.born > 0 else None,
            period.start + pod.gone if pod.gone < period.length else None,
        )
        for pod in pods
    ]
    called = system.graph.called_by[role] + system.roles("queue") * (component.kind == "worker")
    callers = system.graph.callers_of[role] + system.roles("worker") * (component.kind == "queue")
    return ComponentTruth(
        role=role,
        name=component.name,
        kind=component.kind,
        system=component.technology,
        team=component.team,
        host=system.address(role),
        pods=tuple(sorted(pod.name for pod in running)),
        pod_history=tuple(history),
        zones=tuple(sorted({pod.zone for pod in running})),
        base_version=pods[0].version if pods else component.version,
        versions=tuple(dict.fromkeys(pod.version for pod in running)),
        routes=tuple(op.route for op in ops if component.kind in ("service", "third-party")),
        dependencies=tuple(system.names[one] for one in called),
        callers=tuple(system.names[one] for one in callers),
        log_format=component.log_format,
        metric_convention=_convention_name(component),
        not_collected=component.lacks + ("traces",) * (not component.is_app),
        cpu_limit=capacity.cpu_limit if ours else None,
        memory_limit=capacity.memory_limit if ours else None,
        operations=tuple(_operation(system, op) for op in ops),
        metrics=asdict(component.convention) if component.convention else None,
        payment_log=component.payment_log,
        autoscaled=capacity.autoscaler is not None,
        balancer=capacity.balancer,
    )


def _convention_name(component: Component) -> str:
    if component.convention:
        return component.convention.name
    return component.technology.replace("postgresql", "postgres") if component.has_metrics else "none"


def _operation(system: System, op: Operation) -> OperationTruth:
    calls = tuple(
        {
            "component": system.names[target.role],
            "name": span_name(system, target),
            "optional": call.optional,
            "on_miss": call.on_miss,
            "retries": call.retries,
            "timeout": call.timeout,
        }
        for call, target in ((call, system.operations[call.op]) for call in op.calls)
    )
    rate = round(system.graph.rate[op.key], 4)
    return OperationTruth(span_name(system, op), op.method, op.route, op.statement, rate, calls)
