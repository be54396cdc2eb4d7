"""The load follows queueing theory, each limit bites, and the requests do what the load says."""

import heapq
from dataclasses import replace

import numpy as np
import pytest

from obsbench_environment.world import World, build_world
from obsbench_environment.world.effects import ALWAYS, Adjust, RetryPolicy, Slow, When, Where
from obsbench_environment.world.load import laws
from obsbench_environment.world.load.load import Load
from obsbench_environment.world.requests.simulation import simulate
from obsbench_environment.world.system import Autoscaler
from obsbench_environment.world.timeline.events import Event
from tests.environment.world.queries import Observed

HOUR = 3600
LATE = When(8 * HOUR)


@pytest.fixture(scope="module")
def calm():
    """Twelve hours of the shop with nothing in them but everyday noise."""
    world = build_world("healthy", 5, hours=12)
    events = tuple(event for event in world.timeline.events if event.id == "everyday-noise")
    return World(world.system, replace(world.timeline, events=events))


def changed(world, *effects, **capacities):
    system = world.system
    for role, limits in capacities.items():
        system = system.with_capacity(role, **limits)
    return World(system, world.timeline.with_events(Event("test", "fault", effects)))


def late(row):
    """Over the last three hours."""
    return float(np.mean(row[..., -180:]))


def table(value):
    return np.full((1, 1), value, np.float32)


@pytest.mark.parametrize(("servers", "offered"), [(1, 0.6), (2, 1.5), (8, 6.0), (30, 25.0)])
def test_a_queue_waits_as_a_simulated_one_does(servers, offered):
    random = np.random.default_rng(servers)
    arrivals = np.cumsum(random.exponential(0.01 / offered, 120_000))
    free, waits = [0.0] * servers, []
    for arrival, holding in zip(arrivals, random.exponential(0.01, len(arrivals)), strict=True):
        start = max(arrival, heapq.heappop(free))
        heapq.heappush(free, start + holding)
        waits.append(start - arrival)
    share, seconds = (one.item() for one in laws.queue(table(servers), table(offered), table(0.01), 2))
    assert share == pytest.approx(np.mean(np.array(waits) > 0), rel=0.08)
    assert share * seconds == pytest.approx(np.mean(waits), rel=0.15)


def test_a_timeout_cuts_a_lognormal_as_sampling_does():
    random = np.random.default_rng(3)
    for sigma, limit in zip(random.uniform(0.2, 1, 25), random.uniform(0.3, 4, 25), strict=True):
        times = random.lognormal(0, sigma, 60_000)
        share, mean, _ = laws.cut_off(table(times.mean()), table(times.var()), table(limit))
        assert share.item() == pytest.approx(np.mean(times > limit), abs=0.025)
        assert mean.item() == pytest.approx(np.minimum(times, limit).mean(), rel=0.03)


@pytest.mark.parametrize("utilisation", [0.3, 0.6, 0.8])
def test_in_the_telemetry_a_shared_cpu_stretches_work_by_one_over_what_is_idle(calm, utilisation):
    limit = calm.system.components["auth"].capacity.cpu_limit * calm.system.usual_utilisation("auth")
    traffic = late(calm.load.of_role("utilisation", "auth")) / calm.system.usual_utilisation("auth")
    seen = Observed.of(changed(calm, auth={"cpu_limit": limit * traffic / utilisation}))
    name = seen.truth.names["auth"]
    used = f'sum(rate(container_cpu_usage_seconds_total{{container="{name}"}}[10m]))'
    idle = f'1 - {used} / sum(kube_pod_container_resource_limits{{container="{name}", resource="cpu"}})'
    seconds = f'sum(rate(grpc_server_handling_seconds_sum{{job="{name}"}}[10m]))'
    unloaded = f"avg_over_time(({seconds} / {seconds.replace('_sum', '_count')} * ({idle}))[3h:10m])"
    assert seen.promql(f"avg_over_time(({idle})[3h:10m])")[0] == pytest.approx(1 - utilisation, abs=0.02)
    assert seen.promql(unloaded)[0] == pytest.approx(
        calm.system.operations["auth.verify"].mean_seconds, rel=0.08
    )


@pytest.mark.parametrize("scenario", ["healthy", "cpu-throttling", "generated/slow-query"])
def test_littles_law_holds_between_the_load_and_the_requests(scenario):
    """The threads in use come from the load, and the time that requests took from the requests."""
    seen = Observed(scenario, 3)
    end = seen.truth.faults[0].peak + 600 if seen.truth.faults else seen.world.now
    services = [one for one in seen.truth.topology.values() if one.kind == "service"]
    for service in services:
        took = f'sum(rate({service.metrics["histogram"]}_sum{{job="{service.name}"}}[6h]))'
        threads = f'sum(rate(app_thread_busy_seconds_total{{job="{service.name}"}}[6h]))'
        expected = seen.promql(took, end)[0] / service.metrics["per_second"]
        assert seen.promql(threads, end)[0] == pytest.approx(expected, rel=0.1, abs=0.001), service.name


@pytest.mark.parametrize(
    "scenario",
    ["pool-exhaustion", "retry-storm", "generated/bad-zone", "generated/cache-stampede", "noisy-tenant"],
)
def test_requests_come_and_fail_and_take_as_long_as_the_load_says(scenario):
    world = build_world(scenario, 4)
    (fault,), load, requests = world.truth.faults, world.load, simulate(world.load)
    start, end = fault.first_symptom - world.start, (fault.end or world.now) - world.start
    calls, steps = requests.calls, slice(start // 60, end // 60)
    compared = 0
    for key, rows in requests.rows.items():
        chosen = (
            calls.reached[rows]
            & (calls.start[rows] >= steps.start * 60)
            & (calls.start[rows] < steps.stop * 60)
        )
        if chosen.sum() < 250:
            continue
        rate, seconds, errors = (
            load.of_operation(name, key)[steps] for name in ("rate", "seconds", "errors")
        )
        failed = np.array([failure.is_retried for failure in requests.failures])[calls.outcome[rows][chosen]]
        assert chosen.sum() == pytest.approx(rate.sum() * 60, rel=0.15), key
        assert calls.took[rows][chosen].mean() == pytest.approx(
            np.average(seconds, weights=rate), rel=0.25, abs=0.01
        ), key
        assert failed.mean() == pytest.approx(np.average(errors, weights=rate), abs=0.1), key
        compared += 1
    assert compared >= 15


def test_more_traffic_alone_saturates_and_more_pods_mend_it(calm):
    busy = World(calm.system, replace(calm.timeline, traffic={"gateway.quote": 9}))
    assert late(busy.load.of_role("utilisation", "shipping")) > 1
    usual, slow = (late(one.load.of_operation("seconds", "shipping.quote")) for one in (calm, busy))
    assert slow > usual + 0.4
    mended = busy.with_capacity("shipping", replicas=16)
    assert late(mended.load.of_operation("seconds", "shipping.quote")) == pytest.approx(usual, rel=0.1)


def test_a_slow_dependency_exhausts_its_callers_threads(calm):
    slow = Slow(Where("payment_provider"), LATE, 2.5)
    roomy, tight = changed(calm, slow), changed(calm, slow, payments={"threads": 1, "replicas": 1})
    assert not roomy.load.of_role("queued_share", "payments").any()
    waiting, busy = (late(tight.load.of_role(name, "payments")) for name in ("queued_share", "in_flight"))
    # With one server, the chance to wait is the utilisation.
    assert waiting == pytest.approx(busy, abs=0.01) and busy > 0.3
    requests = simulate(tight.load)
    rows = requests.rows["payments.charge"]
    waited = requests.calls.wait[rows][requests.calls.start[rows] > 9 * HOUR] > 0.01
    assert waited.mean() == pytest.approx(waiting, abs=0.05)


def test_retries_of_timeouts_raise_the_load_that_causes_them(calm):
    where, median = (
        Where("inventory.check", caller="search"),
        late(calm.load.of_operation("seconds", "inventory.check")),
    )
    once, again = (changed(calm, RetryPolicy(where, LATE, median, retries)).load for retries in (0, 6))
    assert late(again.of_role("utilisation", "inventory")) > 1.15 * late(
        once.of_role("utilisation", "inventory")
    )
    assert late(again.of_operation("seconds", "inventory.reserve")) > late(
        once.of_operation("seconds", "inventory.reserve")
    )


def test_a_shared_device_link_or_host_slows_exactly_those_who_share_it(calm):
    system = calm.system
    device, host = system.components["orders_db"].device, system.host_of("orders_db", 0)
    on_device = {role for role, one in system.components.items() if one.device == device}
    on_host = {pod.role for pod in calm.load.fleet.pods if pod.node == host.name} - set(
        system.roles("third-party")
    )
    for effect, result, sharing in (
        (Adjust(Where(device), LATE, "device_load", 0.95), "stretch", on_device),
        (Adjust(Where(host.name), LATE, "link_load", host.link), "packet_loss", on_host),
        (Adjust(Where(host.name), LATE, "host_cpu", host.cores), "stretch", on_host),
    ):
        load = changed(calm, effect).load
        worse = {
            role: load.of_role(result, role)[:, -1] - 2 * calm.load.of_role(result, role)[:, -1]
            for role in system.components
        }
        assert {role for role, by in worse.items() if by.max() > 0} == sharing
        assert late(load.of_operation("seconds", "gateway.orders")) > 1.5 * late(
            calm.load.of_operation("seconds", "gateway.orders")
        )


def test_writes_contend_for_locks(calm):
    busy = World(calm.system, replace(calm.timeline, traffic={"gateway.checkout": 30}))
    roomy = busy.system
    for role, component in roomy.components.items():
        roomy = roomy.with_capacity(role, cpu_limit=component.capacity.cpu_limit * 100, pool_size=256)
    hosts = tuple(replace(host, cores=1e4, link=1e12) for host in roomy.hosts)
    load = Load(replace(roomy, hosts=hosts, devices=dict.fromkeys(roomy.devices, 100)), busy.timeline)
    assert not calm.load.of_role("lock_share", "inventory_db").any()
    assert late(load.of_role("lock_share", "inventory_db")) > 0.1
    assert not load.of_role("lock_share", "catalog_db").any()


def test_a_cache_misses_what_its_working_set_does_not_fit(calm):
    cache, usual = calm.system.components["catalog_cache"], calm.system.operations["catalog_cache.get"].miss
    seen = Observed.of(
        changed(calm, Adjust(Where(cache.role), ALWAYS, "cache_size", cache.demand.working_set / 2))
    )
    misses = f'rate(redis_keyspace_misses_total{{job="{cache.name}"}}[10h])'
    ratio = seen.promql(f"{misses} / {misses.replace('keyspace_misses', 'commands_processed')}")[0]
    assert ratio == pytest.approx(1 - (1 - usual) / 2, abs=0.02)


def test_a_leak_kills_sooner_under_a_lower_limit(calm):
    cart = calm.system.components["cart"]
    room = cart.capacity.memory_limit - cart.demand.memory
    leak = Adjust(Where("cart"), LATE, "memory_leak", room / HOUR * 1.05)
    kills = [
        len(changed(calm, leak, cart={"memory_limit": cart.demand.memory + room // part}).truth.restarts)
        for part in (1, 2)
    ]
    assert kills == [4 * cart.capacity.replicas, 8 * cart.capacity.replicas]


def test_an_autoscaler_adds_pods_after_a_delay_and_removes_them_slowly(calm):
    surge = Adjust(Where("search"), When(6 * HOUR, 8 * HOUR), "follow_up", times=5)
    fixed = changed(calm, surge, search={"replicas": 4})
    scaled = changed(calm, surge, search={"replicas": 4, "autoscaler": Autoscaler(20, 0.5, 180, 900)})
    pods = np.count_nonzero(scaled.load.of_role("serving", "search"), axis=0)
    assert pods[:363].max() == 4 == pods[500:].max() < pods[363] and pods[494] > 4
    assert scaled.load.of_role("utilisation", "search")[0, 365:480].max() < 0.6
    assert fixed.load.of_role("utilisation", "search")[0, 365:480].min() > 0.6
    seen = Observed.of(scaled)
    serving = f'count(sum by (pod) (rate(api_requests_total{{job="{seen.truth.names["search"]}"}}[30m])) > 0)'
    assert seen.promql(serving, seen.world.start + 7 * HOUR + 1800)[0] >= pods[420:450].min()
    assert seen.promql(serving) == [4]


def test_a_least_request_balancer_sends_less_to_a_slow_pod(calm):
    pod = calm.truth.topology["search"].pod_history[0].name
    slow = Slow(Where("search", pod=pod), LATE, 0.5)
    even, wise = (changed(calm, slow, search={"balancer": kind}) for kind in ("round-robin", "least-request"))
    in_flight = wise.load.of_role("in_flight", "search")[:, -1]
    assert in_flight[0] == pytest.approx(in_flight[1], rel=0.2)
    served = f'sum(increase(api_requests_total{{pod="{pod}"}}[3h]))'
    assert Observed.of(wise).promql(served)[0] < 0.4 * Observed.of(even).promql(served)[0]


def test_the_other_pods_take_a_lost_zones_load(calm):
    pods = calm.truth.topology["catalog"].pod_history
    lost = changed(calm, Adjust(Where("catalog", zone=pods[0].zone), LATE, "available", 0))
    left = sum(pod.zone != pods[0].zone for pod in pods)
    rates = [late(one.load.of_role("slot_rate", "catalog")[1]) for one in (calm, lost)]
    assert rates[1] == pytest.approx(rates[0] * len(pods) / left, rel=0.01)
    seen = Observed.of(lost)
    assert seen.promql(f'sum(increase(http_requests_total{{pod="{pods[0].name}"}}[3h]))') == [0]
    gone = changed(calm, Adjust(Where("catalog"), LATE, "available", 0))
    assert late(gone.load.of_operation("errors", "gateway.products")) > 0.99
    _, statuses = Observed.of(gone).entry_spans(["/api/products"], gone.now - HOUR, gone.now)
    assert (statuses != 200).all()


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        (Adjust(Where("cart"), ALWAYS, "cpu"), "no parameter 'cpu'; it has available"),
        (Adjust(Where("cart"), ALWAYS, "link_load"), "link_load needs one of node-a1"),
        (Slow(Where("carts"), ALWAYS, 1), "'carts', which is no role or operation"),
        (Adjust(Where("carts"), ALWAYS, "threads"), "'carts', which is no role or operation"),
    ],
)
def test_an_effect_that_names_nothing_is_refused(calm, effect, message):
    with pytest.raises(ValueError, match=message):
        changed(calm, effect).load  # noqa: B018
