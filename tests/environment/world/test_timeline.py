"""A cause can be taken away, and nothing else moves."""

from dataclasses import replace

import numpy as np
import pytest

from obsbench_environment.world import World, build_world
from obsbench_environment.world.effects import Adjust, Fail, Failure, Rollout, Slow, When, Where
from obsbench_environment.world.faults import registry
from obsbench_environment.world.load.load import Load
from obsbench_environment.world.requests.simulation import simulate
from obsbench_environment.world.timeline.events import Event, Wave
from obsbench_environment.world.truth import Change
from tests.environment.world.queries import Observed

HOUR = 3600
BUG = Failure(500, "planted", "a planted bug")


def until(world, time):
    """All that the three signals hold from before a time."""
    metrics, logs, traces = world.metrics, world.logs, world.traces
    samples = {}
    for labels, first, last in zip(metrics.labels, metrics.offsets, metrics.offsets[1:], strict=False):
        if (count := np.searchsorted(metrics.times_ms[first:last], time * 1000)) > 0:
            samples[tuple(labels.items())] = metrics.values[first : first + count].tobytes()
    lines = np.searchsorted(logs.times_ns, time * 10**9)
    early = traces.end_ns < time * 10**9
    spans = (
        traces.span_id[early].tobytes(),
        traces.start_ns[early].tobytes(),
        traces.end_ns[early].tobytes(),
    )
    return samples, logs.lines[:lines].to_pylist(), spans


@pytest.mark.parametrize("scenario", ["n-plus-one", "generated/noisy-tenant", "generated/retry-storm"])
def test_without_its_cause_a_world_is_the_same_until_then_and_healthy_after(scenario):
    world = build_world(scenario, 8, hours=12)
    (fault,) = world.truth.faults
    other = world.without(*fault.causes)
    assert other.truth.faults == ()
    assert until(world, fault.planted - 60) == until(other, fault.planted - 60)
    (slow, failing), (quick, fine) = (
        Observed.of(one).entry_spans(fault.routes, fault.peak - 600, fault.peak) for one in (world, other)
    )
    assert slow.mean() > 2 * quick.mean() or np.mean(failing >= 500) > 0.1 > np.mean(fine >= 500)
    # Taking the load over from the first world is a short cut, and no more.
    assert other.digest() == World(other.system, other.timeline).digest()


def test_requests_that_a_fault_does_not_touch_keep_their_ids_and_times():
    world = build_world("provider-outage", 2, hours=12)
    (fault,) = world.truth.faults
    spans = []
    for traces in (world.traces, world.without(fault.id).traces):
        rows = np.flatnonzero(np.array(traces.name.to_pylist()) == "GET /api/products")
        spans.append({int(traces.span_id[row]): int(traces.start_ns[row]) for row in rows})
    assert spans[0] == spans[1]
    assert max(spans[0].values()) > fault.first_symptom * 10**9


def test_without_its_rollback_a_fault_goes_on():
    world = next(
        one for seed in range(9) if (one := build_world("recovered-errors", seed)).truth.faults[0].causes
    )
    (fault,) = world.truth.faults
    (undo,) = (event for event in world.timeline.events if event.continues == fault.causes[0])
    route = next(op.key for op in world.system.operations.values() if op.rate and op.route in fault.routes)
    ended, lasting = (one.load.of_operation("errors", route)[-1] for one in (world, world.without(undo.id)))
    assert lasting > ended + 0.05
    assert [change.harmless for change in world.truth.changes if change.id == undo.id] == [True]


def test_every_effect_names_its_cause():
    timeline = build_world("generated/two-faults-latency-errors", 1).timeline
    events = {event.id: event for event in timeline.events}
    assert len(events) == len(timeline.events)
    assert all(applied.effect in events[applied.cause].effects for applied in timeline.applied(object))
    with pytest.raises(ValueError, match="no event 'deploy-nothing'"):
        timeline.without("deploy-nothing")


def test_a_trigger_is_found_by_running_and_not_from_what_a_fault_says_it_needs():
    """The fault hangs on a flag and a revision, but the flag's event holds all of the harm."""
    world = build_world("cpu-throttling", 3)
    (fault,) = world.truth.faults
    events = {event.id: event for event in world.timeline.events}
    record = Change("flag", "feature-flag", fault.component, fault.start, None, "f", "", "", "", True)
    flag = Event("flag", "feature-flag", events[fault.id].effects, records=(record,))
    events[fault.id] = replace(events[fault.id], effects=(), needs=(*events[fault.id].needs, "flag"))
    moved = World(world.system, replace(world.timeline, events=(*events.values(), flag))).truth
    assert (fault.trigger, moved.faults[0].trigger) == ("config-change", "feature-flag")
    assert [change.id for change in moved.changes if not change.harmless] == ["flag"]


def test_a_change_that_does_too_little_to_notice_is_harmless():
    world = build_world("healthy", 3)

    def harmless(factor):
        record = Change("c", "config-change", "x", world.start + HOUR, None, "r", "", "", "", True)
        cost = Adjust(Where("search"), When(HOUR), "follow_up", times=factor)
        truth = World(
            world.system, world.timeline.with_events(Event("c", "config-change", (cost,), records=(record,)))
        ).truth
        return next(change.harmless for change in truth.changes if change.id == "c")

    assert harmless(1.1) and not harmless(4)


def failures_under(*waves, rollout=()):
    """Which of search's requests a bug behind a change with these waves fails."""
    world = build_world("healthy", 6, hours=12)
    change = Event("change", "config-change", rollout, role="search", waves=waves)
    bug = Event("bug", "fault", (Fail(Where("search"), When(0), BUG),), needs=("change",))
    load = Load(world.system, replace(world.timeline, events=(change, bug)))
    requests = simulate(load)
    rows, calls = requests.rows["search.query"], requests.calls
    failed = calls.outcome[rows] == requests.failures.index(BUG)
    assert failed.mean() == pytest.approx(
        np.average(
            load.of_operation("errors", "search.query"), weights=load.of_operation("rate", "search.query")
        ),
        abs=0.02,
    )
    pods = np.array([pod.name for pod in load.fleet.pods])[calls.pod[rows]]
    tenants = np.array(list(world.system.tenants))[requests.roots.tenant[calls.root[rows]]]
    return failed, calls.start[rows], pods, tenants


def test_a_change_reaches_a_growing_share_of_requests_until_it_is_undone():
    failed, times, _, _ = failures_under(Wave(2 * HOUR, 0.2), Wave(6 * HOUR), Wave(9 * HOUR, 0))
    shares = [
        failed[(times >= a * HOUR) & (times < b * HOUR)].mean() for a, b in ((0, 2), (2, 6), (6, 9), (9, 12))
    ]
    assert shares == pytest.approx([0, 0.2, 1, 0], abs=0.03)


def test_a_change_reaches_tenants_and_pods_in_waves():
    truth = build_world("healthy", 6, hours=12).truth
    first, second = truth.tenants[:2]
    failed, times, _, tenants = failures_under(
        Wave(HOUR, tenants=(first,)), Wave(5 * HOUR, tenants=(first, second))
    )
    assert (
        failed == ((tenants == first) & (times >= HOUR) | (tenants == second) & (times >= 5 * HOUR))
    ).all()
    pod = truth.topology["search"].pod_history[0].name
    failed, times, pods, _ = failures_under(Wave(HOUR, pods=(pod,)), Wave(5 * HOUR))
    assert (failed == ((pods == pod) & (times >= HOUR) | (times >= 5 * HOUR))).all()


def test_configuration_that_is_read_at_restart_waits_for_each_pods_turn():
    slowly = Rollout("search", "9.0.0", 5 * HOUR, pause=HOUR)
    failed, times, pods, _ = failures_under(Wave(HOUR, at_restart=True), rollout=(slowly,))
    assert (failed == ~np.isin(pods, pods[times < 5 * HOUR])).all()
    assert 0.2 < failed[(times > 5.1 * HOUR) & (times < 6 * HOUR)].mean() < 0.6


def test_the_following_days_go_on_from_where_a_world_ended():
    world = next(
        one for seed in range(9) if (one := build_world("bad-deploy", seed)).truth.faults[0].end is None
    )
    (fault,), later = world.truth.faults, world.following(48)
    assert (later.start, later.now) == (world.now, world.now + 48 * HOUR)
    assert [one.causes for one in later.truth.faults] == [fault.causes]
    assert all(change.time >= later.start for change in later.truth.changes)
    for role, component in world.truth.topology.items():
        first = {pod.name for pod in later.truth.topology[role].pod_history if pod.start is None}
        assert first == set(component.pods)
    disk = "sum(kubelet_volume_stats_used_bytes)"
    seen = Observed.of(later)
    assert seen.promql(disk, later.start + 60)[0] == pytest.approx(
        Observed.of(world).promql(disk)[0], rel=0.002
    )
    thrown = f'sum(count_over_time({{namespace="shop"}} |= `{fault.details["error_type"]}` [1h]))'
    assert seen.logql(thrown, later.start + HOUR)[0] > 50
    assert world.without(*fault.causes).following(48).truth.faults == ()


@pytest.mark.parametrize("count", [8, 16])
def test_many_faults_find_room(count):
    names = sorted(filter(registry().is_built_in, registry()))[:count]
    truth = build_world("+".join(names), 1, services=80).truth
    assert [fault.name for fault in truth.faults] == names
    assert np.diff(sorted(fault.start for fault in truth.faults)).min() >= 25 * 60


def test_a_plugins_slow_effect_and_declared_trigger_are_kept(monkeypatch):
    def inject(stage):
        role, when = stage.victim(("catalog", "cart")), stage.window(recovers=0)
        stage.add(Slow(Where(role), when, 1))
        stage.report(
            when,
            component=role,
            mechanism="slow-code",
            trigger="deploy",
            symptom="latency",
            hit=[Where(role)],
        )

    monkeypatch.setitem(registry()._loaded, "slow-canary", inject)
    assert build_world("slow-canary", 1).truth.faults[0].trigger == "deploy"
    with pytest.raises(ValueError, match="the generated system has no role 'catalog'"):
        build_world("generated/slow-canary", 1)
