"""Each course, telemetry defect and silent failure misleads as it claims to, and leaves the truth in the data."""

import numpy as np
import pytest

from obsbench_environment.world import build_world
from obsbench_environment.world.timeline.courses import COURSES
from tests.environment.world.queries import Observed


@pytest.mark.parametrize("name", COURSES)
def test_a_harmless_change_precedes_the_step_and_can_be_cleared(name):
    for seed in range(6):
        world = build_world(f"tangled-{name}", seed)
        truth, (fault,) = world.truth, world.truth.faults
        (decoy,) = (decoy for decoy in truth.decoys if decoy.kind == "coincidence")
        step = fault.worsened or fault.start
        (change,) = (one for one in truth.changes if one.time == decoy.start)
        assert change.harmless
        assert change.announced
        assert step - 420 <= change.time < step
        assert fault.end is None
        assert "(canary)" in change.text or step + 20 * 60 <= decoy.end <= truth.now - 30 * 60
        assert (fault.planted < fault.start - 3600) == (fault.course == "staged")
        assert fault.course != "creeping" or fault.first_symptom + 30 * 60 < fault.worsened
        annotations = b"".join(request.body for request in world.grafana_setup)
        for cause in (one for one in truth.changes if not one.harmless and one.time == fault.planted):
            assert (b'"time":%d' % (cause.time * 1000) in annotations) == (fault.course == "staged")


def test_a_creeping_fault_stands_out_long_before_its_step():
    seen = Observed("tangled-slow-query", 1)
    (fault,) = seen.truth.faults
    seconds = f'rate(pg_stat_statements_seconds_total{{query="{fault.details["statement"]}"}}[5m])'
    mean = f"{seconds} / {seconds.replace('seconds', 'calls')}"
    usual, mild, full = (seen.promql(mean, at)[0] for at in (fault.start, fault.first_symptom, fault.peak))
    assert 3 * usual < mild < full / 5


def test_a_creeping_stampede_shows_in_the_cache_while_the_database_copes():
    seen = Observed("tangled-cache-stampede", 1)
    (fault,) = seen.truth.faults
    assert fault.start < seen.truth.now - 8 * 3600
    misses = f'rate(redis_keyspace_misses_total{{job="{fault.component}"}}[15m])'
    table = "prices" if fault.role == "price_cache" else "product_details"
    seconds = f'rate(pg_stat_statements_seconds_total{{query=~".* FROM {table} .*"}}[15m])'
    mean = f"{seconds} / {seconds.replace('seconds', 'calls')}"
    (usual_misses, mild_misses), (usual, mild) = (
        [seen.promql(query, at)[0] for at in (fault.start, fault.first_symptom)] for query in (misses, mean)
    )
    assert mild_misses > 2 * usual_misses
    assert 1 < mild / usual < 6


def test_no_pod_works_on_a_staged_secret_and_none_fails_before_its_restart():
    seed = next(
        seed
        for seed in range(99)
        for fault in build_world("tangled-bad-credentials", seed).truth.faults
        if (fault.course, fault.role) == ("staged", "payments")
    )
    seen = Observed("tangled-bad-credentials", seed)
    payments = seen.truth.topology["payments"]
    old = "|".join(pod.name for pod in payments.pod_history if pod.start is None)
    lines = f'sum(count_over_time({{{{service_name="{payments.name}", pod{{}}"{old}"}}}} |= "{{}}" [6h]))'
    assert seen.logql(lines.format("!~", "http_401"))
    assert seen.logql(lines.format("!~", "captured")) == seen.logql(lines.format("=~", "http_401")) == []


def test_a_skipped_write_fails_no_request():
    seen = Observed("silent-failures", 1)
    skipped = seen.truth.silent_failures[0]
    span = f"[{skipped.end - skipped.start}s]"
    served = f'sum(increase(http_requests_total{{route="{skipped.details["route"]}"%s}}{span}))'
    assert (
        seen.promql(served % ', status="200"', skipped.end)[0]
        > 0.9 * seen.promql(served % "", skipped.end)[0]
    )
    traces = seen.world.traces
    during = (traces.start_ns > skipped.start * 10**9) & (traces.start_ns < skipped.end * 10**9)
    names = np.array(traces.name.to_pylist())[during]
    assert (names == "HSET").sum() < 0.8 * (names == "POST /api/cart/items").sum()


def test_a_staged_revision_bites_with_new_pods_and_outlasts_the_rollback():
    worlds = (build_world("tangled-pool-exhaustion", seed) for seed in range(20))
    seen = Observed.of(next(world for world in worlds if world.truth.faults[0].course == "staged"))
    (fault,) = seen.truth.faults
    assert fault.trigger == "config-change"
    sizes = f'db_pool_connections_max{{job="{fault.component}"}}'
    assert min(seen.promql(sizes, fault.start - 300)) > 3 * fault.details["pool_size"]
    assert set(seen.promql(sizes, fault.peak)) == set(seen.promql(sizes)) == {fault.details["pool_size"]}
    pending = f'{{service_name="{fault.component}"}} |= "pending a restart"'
    assert seen.logql(f"sum(count_over_time({pending} [1m]))", fault.planted + 30)


@pytest.fixture(scope="module")
def reworked():
    return Observed("healthy-reworked", 1)


def test_a_second_collector_repeats_one_zones_lines(reworked):
    zone = reworked.truth.telemetry_defects["second-collector"].subject
    lines = 'sum(count_over_time({namespace="shop", %s} [5h]))'
    copies = reworked.logql(lines % 'collector="alloy"')
    assert copies == reworked.logql(lines % f'collector="", zone="{zone}"') != []


def test_old_and_new_spellings_add_up_to_what_callers_saw(reworked):
    names, wording = reworked.truth.names, reworked.truth.telemetry_defects["reworded-log"].details
    lines = f'sum(count_over_time({{service_name="{names["payments"]}", collector=""}} |= "%s" [24h]))'
    old, new = (reworked.logql(lines % wording[key])[0] for key in ("old", "new"))
    charges = reworked.promql('sum(increase(http_server_requests_seconds_count{status="200"}[24h]))')
    assert old + new == pytest.approx(charges[0], rel=0.01)
    served = f'sum(increase(%s_requests_total{{job="{names["search"]}"}}[24h]))'
    old, new = (reworked.promql(served % family)[0] for family in ("api", "http"))
    calls = f'sum(increase(dependency_request_duration_seconds_count{{dependency="{names["search"]}"}}[24h]))'
    assert old + new == pytest.approx(reworked.promql(calls)[0], rel=0.01)


def test_one_tenant_is_sampled_more(reworked):
    defect = reworked.truth.telemetry_defects["tenant-sampling"]
    lines = 'sum(count_over_time({log_type="access", collector=""} %s [12h]))'
    for test, every in (("|=", defect.details["every"]), ("!=", 8)):
        theirs = f'{test} "tenant={defect.subject} "'
        traced = reworked.logql(lines % f'{theirs} |= "trace_id="')[0]
        assert reworked.logql(lines % theirs)[0] / traced == pytest.approx(every, rel=0.03)


def test_a_skewed_clock_shows_as_spans_that_begin_before_their_parents():
    world = build_world("untidy-retry-storm", 1)
    traces, by_id = world.traces, np.argsort(world.traces.span_id)
    children = np.flatnonzero(traces.parent_id)
    parents = by_id[np.searchsorted(traces.span_id, traces.parent_id[children], sorter=by_id)]
    early = children[traces.start_ns[children] < traces.start_ns[parents]]
    services = {traces.resources[index]["service.name"] for index in np.unique(traces.resource[early])}
    assert services == {world.truth.telemetry_defects["clock-skew"].subject}


def test_a_lull_has_no_failed_request():
    seen = Observed("healthy-lull", 9)
    failed = 'sum(count_over_time({namespace="shop"} |= "request failed" [20m]))'
    assert any(not seen.logql(failed, seen.world.now - ago) for ago in range(3600, 5 * 3600, 900))
