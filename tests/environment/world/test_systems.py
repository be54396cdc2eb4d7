"""Any system, of any size within the limits, for any length of time."""

import ast
from dataclasses import replace

import numpy as np
import pytest

from obsbench_environment.world import build_world, scenario_names
from obsbench_environment.world.system import Dependency
from obsbench_environment.world.system.generator import generated
from obsbench_environment.world.system.shop import shop
from tests.environment.world.queries import Observed
from tests.support import ROOT


def test_only_the_shops_own_files_know_its_roles():
    roles = set(shop(1).components)
    # The field's own words, which a role happens to share.
    words = {"search", "broker", "gateway"}
    knowing = {}
    for path in (ROOT / "environment" / "obsbench_environment" / "world").rglob("*.py"):
        texts = (
            node.value for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, ast.Constant)
        )
        named = {text.partition(".")[0] for text in texts if isinstance(text, str)} & roles
        if named - words or (named and path.parent.name != "system"):
            knowing[path.name] = named
    assert set(knowing) == {"shop.py", "shop_noise.py"}


@pytest.mark.parametrize("services", [8, 9, 10, 13, 40, 120, 300])
def test_a_generated_system_is_whole(services):
    for seed in range(30 if services < 50 else 2):
        system = generated(seed, services)
        assert len(system.apps) == services
        assert all(rate > 0 for rate in system.graph.rate.values())
        assert all(0.1 < system.usual_utilisation(role) < 0.6 for role in system.apps)
        routes = [(op.role, op.method, op.route) for op in system.operations.values()]
        assert len(set(routes)) == len(routes)
        assert len(set(system.jobs.values())) == sum(one.is_pooled for one in system.components.values()) >= 2


def test_generated_systems_differ_in_more_than_their_names():
    systems = [generated(seed) for seed in range(12)]
    assert generated(0) == systems[0]
    shapes = {tuple(sorted(map(len, system.graph.called_by.values()))) for system in systems}
    conventions = {one.convention for system in systems for one in system.components.values()}
    assert len(shapes) >= 10
    assert len(conventions) >= 9


@pytest.mark.parametrize(
    ("services", "hours", "seed"), [(8, 12, 1), (None, 26, 2), (None, 26, 3), (60, 200, 4)]
)
def test_every_scenario_finds_its_place(services, hours, seed):
    system = generated(seed, services)
    for name in scenario_names():
        timeline = build_world(name, seed, system=system, hours=hours).timeline
        times = [
            record.time for event in timeline.events for record in event.records if hasattr(record, "time")
        ]
        assert timeline.period.start < min(times) < max(times) < timeline.period.now


def test_the_quietest_shop_has_a_place_for_every_scenario():
    seed = min(range(1000, 1130), key=lambda seed: sum(shop(seed).graph.rate.values()))
    assert all(build_world(name, seed).grafana_setup for name in scenario_names())


def test_a_system_of_hundreds_of_operations_keeps_them_apart():
    world = build_world("healthy", 1, system=generated(1, 110).thinned(6), hours=12)
    assert len(world.system.operations) > 256
    traces, truth = world.traces, world.truth
    services = np.array([resource["service.name"] for resource in traces.resources])[traces.resource]
    served = set(
        zip(services[traces.kind == 2], np.array(traces.name.to_pylist())[traces.kind == 2], strict=True)
    )
    own = {(one.name, op.name) for one in truth.topology.values() for op in one.operations}
    assert len(served) > 130
    assert served <= own


def test_six_weeks_keep_their_traces_in_order_and_their_load():
    short = build_world("healthy", 1, services=8)
    world = build_world("healthy", 1, system=short.system.thinned(40), hours=6 * 7 * 24)
    traces = world.traces
    tops = traces.offsets[:-1]
    assert np.array_equal(np.flatnonzero(traces.parent_id == 0), tops)
    assert (np.diff(traces.start_ns[tops]) >= 0).all()
    assert traces.start_ns[tops[-1]] - traces.start_ns[0] > 41 * 86400 * 10**9
    assert (np.diff(world.logs.times_ns) > 0).all()
    busy = [one.load.of_role("utilisation", one.system.entry).mean() for one in (short, world)]
    assert busy[1] == pytest.approx(busy[0], rel=0.15)
    full = "max(max_over_time(kubelet_volume_stats_used_bytes[42d]) / kubelet_volume_stats_capacity_bytes)"
    assert Observed.of(world).promql(full)[0] < 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"services": 7}, "services must be a whole number from 8 to 300"),
        ({"services": 301}, "services must be"),
        ({"hours": 11}, "hours must be a whole number from 12 to 1008"),
        ({"hours": 1009}, "hours must be"),
        ({"services": 300, "hours": 1008}, "services times hours must be at most 50,400, not 302,400"),
        ({"services": 300, "scale": 2}, "times scale must be at most 7,500"),
        ({"system": "bank"}, "unknown system 'bank'"),
    ],
)
def test_a_size_past_the_limits_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        build_world("healthy", 1, **arguments)


def test_other_bad_worlds_are_refused():
    world = build_world("healthy", 1)
    with pytest.raises(ValueError, match="hours can follow at once"):
        world.following(1008)
    with pytest.raises(ValueError, match="at most 16 faults"):
        build_world("+".join(["bad-pod"] * 17), 1)
    with pytest.raises(ValueError, match="replicas must be a whole number"):
        world.with_capacity("cart", replicas=0)
    with pytest.raises(ValueError, match="orders_db is a database, which has one pod"):
        world.with_capacity("orders_db", replicas=2)
    looping = replace(world.system.operations["pricing.get"], calls=(Dependency("cart.get"),))
    with pytest.raises(ValueError, match="call each other in a circle"):
        build_world(
            "healthy",
            1,
            system=replace(world.system, operations={**world.system.operations, looping.key: looping}),
        )


def test_methods_that_share_a_route_are_one_series_where_no_label_tells_them_apart():
    seen = Observed("generated/healthy", 6)
    service = next(
        one
        for one in seen.truth.topology.values()
        if one.metrics and not one.metrics["method_label"]
        if len({op.route for op in one.operations}) < len(one.operations)
    )
    (served,) = seen.promql(f'sum(rate({service.metrics["counter"]}{{service="{service.name}"}}[24h]))')
    assert served == pytest.approx(sum(op.rate for op in service.operations), rel=0.15)
