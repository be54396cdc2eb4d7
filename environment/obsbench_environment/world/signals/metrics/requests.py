"""What services count and time about the requests that they serve and the calls that they make."""

import numpy as np

from obsbench_environment.telemetry.columns import Labels

from ...chance import Column, Ints
from ...effects import Migration
from ...system import Component, Operation
from ...system.conventions import MetricConvention
from ...timeline.pods import PodFilter
from ..protocols import grpc_code
from .metadata import described
from .recorder import Recorder, micros

BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0)

_DEPENDENCY_SERIES = ("duration_seconds_count", "duration_seconds_sum", "errors_total")
_DEPENDENCY_UNITS = np.array([1, 1e6, 1])


def record(recorder: Recorder) -> None:
    system, fleet = recorder.system, recorder.fleet
    for role in system.apps:
        conventions = dict.fromkeys(fleet.of[role], system.components[role].convention)
        for migration in recorder.load.timeline.effects_of(Migration):
            if migration.where.target == role:
                conventions |= dict.fromkeys(
                    fleet.matching(role, PodFilter.of(migration.where)), migration.convention
                )
        for convention in filter(None, dict.fromkeys(conventions.values())):
            recorder.metadata = described(convention) | recorder.metadata
            pods = [pod for pod, own in conventions.items() if own == convention]
            # Without a method label, a route's GET and POST are one series.
            alike: dict[tuple[str, ...], list[Operation]] = {}
            for op in system.graph.ops_of[role]:
                alike.setdefault(tuple(_route_labels(op, convention, system.topic).values()), []).append(op)
            for ops in alike.values():
                _record_served(recorder, ops, convention, pods)
    _record_tenants(recorder)
    for component in system.components.values():
        _record_calls_to(recorder, component)


def _route_labels(op: Operation, convention: MetricConvention, topic: str) -> Labels:
    labels = {convention.route_label: topic if convention.name == "worker" else op.route}
    return labels | ({convention.method_label: op.method} if convention.method_label else {})


def _status_labels(convention: MetricConvention, status: int) -> Labels:
    if convention.name == "grpc":
        return {convention.status_label: grpc_code(status)[0]}
    if convention.name == "worker":
        return {convention.status_label: "success" if status == 200 else "error"}
    outcome = {2: "SUCCESS", 4: "CLIENT_ERROR", 5: "SERVER_ERROR"}[status // 100]
    return {convention.status_label: str(status)} | (
        {"outcome": outcome} if convention.name == "micrometer" else {}
    )


def _record_served(
    recorder: Recorder, ops: list[Operation], convention: MetricConvention, pods: list[int]
) -> None:
    """The operations are one service's, and have the same labels."""
    requests, op = recorder.requests, ops[0]
    calls, component = requests.calls, recorder.system.components[op.role]
    parts = [requests.rows[one.key] for one in ops]
    rows: slice | Ints = parts[0]
    if len(parts) > 1:
        rows = np.concatenate([np.arange(part.start, part.stop) for part in parts])
    route, counted = _route_labels(op, convention, recorder.system.topic), calls.reached[rows]
    if pods != recorder.fleet.of[op.role]:
        counted = counted & np.isin(calls.pod[rows], pods)
    cells, took, outcome = (
        recorder.per_pod(pods, calls.pod[rows], calls.served_at(rows)),
        calls.took[rows],
        calls.outcome[rows],
    )
    if not counted.all():
        cells, took, outcome = cells[counted], took[counted], outcome[counted]
    failed = np.flatnonzero(outcome > 0)
    statuses = requests.statuses.take(outcome[failed])
    # Several statuses may be spelled alike.
    spelled: dict[tuple[tuple[str, str], ...], list[int]] = {}
    for status in sorted(set(statuses.tolist())):
        spelled.setdefault(tuple(_status_labels(convention, status).items()), []).append(status)
    by_status = [
        ({**route, **dict(labels)}, failed[np.isin(statuses, codes)]) for labels, codes in spelled.items()
    ]
    fine = {**route, **_status_labels(convention, 200)}
    if not convention.counter:
        for labels, chosen in ((fine, np.flatnonzero(outcome == 0)), *by_status):
            _record_histogram(recorder, pods, convention, labels, cells[chosen], took[chosen])
        return
    failures = [(labels, recorder.tally(cells[chosen], len(pods))) for labels, chosen in by_status]
    if "latency-metrics" in component.lacks:
        everything = recorder.tally(cells, len(pods))
    else:
        everything = _record_histogram(recorder, pods, convention, route, cells, took)
    for labels, counts in ((fine, everything - sum(counts for _, counts in failures)), *failures):
        for pod, steps in zip(pods, counts, strict=True):
            recorder.counters(recorder.targets[pod], [(convention.counter, labels)], steps[None], lazy=True)


def _record_histogram(
    recorder: Recorder,
    pods: list[int],
    convention: MetricConvention,
    labels: Labels,
    cells: Ints,
    took: Column,
) -> Column:
    """Gives each pod's counts."""
    bucket = np.zeros(len(took), np.int8)
    for bound in BOUNDS:
        bucket += (took > np.float32(bound)).view(np.int8)
    buckets = int(bucket.max(initial=0)) + 1
    spread = recorder.tally(cells + bucket * np.int64(len(pods) * (recorder.ticks + 1)), buckets * len(pods))
    spread = spread.reshape(buckets, len(pods), -1)
    counts = np.empty((len(BOUNDS) + 2, *spread.shape[1:]), np.int32)
    counts[1] = spread[0]
    for above in range(1, len(BOUNDS) + 1):
        counts[above + 1] = counts[above] + spread[above] if above < buckets else counts[above]
    counts[0] = counts[-1]
    sums = recorder.tally(cells, len(pods), micros(took))
    # Prometheus 3 rewrites `le="1"` as "1.0", so that is the spelling which every version keeps.
    name, edges = convention.histogram, [*(str(bound * convention.per_second) for bound in BOUNDS), "+Inf"]
    series = [(f"{name}_count", labels), *((f"{name}_bucket", {**labels, "le": edge}) for edge in edges)]
    for number, pod in enumerate(pods):
        target, unit = recorder.targets[pod], 1e6 / convention.per_second
        recorder.counters(target, series, counts[:, number], lazy=True)
        recorder.counters(target, [(f"{name}_sum", labels)], sums[number, None], unit, lazy=True)
    return np.asarray(counts[0])


def _record_tenants(recorder: Recorder) -> None:
    requests, tenants, pods = (
        recorder.requests,
        recorder.system.tenants,
        recorder.fleet.of[recorder.system.entry],
    )
    calls, rows = requests.calls, requests.rows_of(recorder.system.entry)
    cells = recorder.per_pod(pods, calls.pod[rows], calls.served_at(rows))
    cells += requests.roots.tenant.take(calls.root[rows]) * np.int64(len(pods) * (recorder.ticks + 1))
    counts = recorder.tally(cells, len(tenants) * len(pods)).reshape(len(tenants), len(pods), -1)
    series = [("tenant_requests_total", {"tenant": tenant}) for tenant in tenants]
    for number, pod in enumerate(pods):
        recorder.counters(recorder.targets[pod], series, counts[:, number])


def _record_calls_to(recorder: Recorder, called: Component) -> None:
    requests, fleet, network = recorder.requests, recorder.fleet, recorder.load.network
    calls, rows = requests.calls, requests.rows_of(called.role)
    edges = (
        network.edges[row]
        for op in recorder.system.graph.ops_of[called.role]
        for row in network.edges_into[op.key]
    )
    extra = (edge.op.role for edge in edges if edge.extra and calls.parent[rows].size)
    roles = dict.fromkeys([*recorder.system.graph.callers_of[called.role], *extra])
    pods = [pod for role in roles for pod in fleet.of[role]]
    if not pods:
        return
    cells = recorder.per_pod(pods, calls.pod.take(calls.parent[rows]), calls.answered_at(rows))
    theirs = np.array(
        [one.is_retried or (one.status == 401 and not called.authenticates) for one in requests.failures]
    )
    failed = np.flatnonzero(calls.result[rows] > 0)
    failed = failed[theirs[calls.result[rows][failed]]]
    tallies = (cells, None), (cells, micros(calls.seen[rows])), (cells[failed], None)
    steps = np.stack([recorder.tally(chosen, len(pods), weights) for chosen, weights in tallies])
    series = [(f"dependency_request_{name}", {"dependency": called.name}) for name in _DEPENDENCY_SERIES]
    for number, pod in enumerate(pods):
        recorder.counters(recorder.targets[pod], series, steps[:, number], _DEPENDENCY_UNITS)
    if called.is_pooled:
        for pod, waits in zip(pods, recorder.tally(cells, len(pods), micros(calls.wait[rows])), strict=True):
            _record_pool(recorder, pod, called, waits)


def _record_pool(recorder: Recorder, index: int, database: Component, waits: Column) -> None:
    pod, target = recorder.fleet.pods[index], recorder.targets[index]
    size = np.rint(recorder.level(index, "pool_max", recorder.of_pod("pool_size", index)))
    mean = recorder.by_tick(
        recorder.load.tables["pool_in_use"][recorder.load.network.pools_of[pod.role, database.role][pod.slot]]
    )
    # A scrape catches one moment, and a full pool has no idle one.
    caught = mean + np.minimum(size - mean, 1) * recorder.wobble(pod.name, database.role)
    in_use = np.clip(np.rint(recorder.level(index, "pool_used", caught)), 0, size) + 0.0
    recorder.gauge(target, "db_pool_connections_max", size, pool=database.name)
    recorder.gauge(target, "db_pool_connections_in_use", in_use, pool=database.name)
    recorder.counter(target, "db_pool_wait_seconds_total", waits, 1e6, pool=database.name)
