"""Every fault shows where and when its truth says, and not before."""

import zlib

import numpy as np
import pytest

from obsbench_environment.world import MECHANISMS, build_world, scenario_names
from obsbench_environment.world.faults import registry
from tests.environment.world.queries import Observed


def rate(metric, selector):
    return f"sum(rate({metric}{{{selector}}}[5m]))"


def call_seconds(selector):
    family = "dependency_request_duration_seconds"
    return f"{rate(family + '_sum', selector)} / {rate(family + '_count', selector)}"


def call_errors(selector):
    calls = rate("dependency_request_duration_seconds_count", selector)
    return f"{rate('dependency_request_errors_total', selector)} / {calls}"


INTO = 'dependency="$component"'
FROM = 'job="$component"'
POD = 'container="$component"'
CALLS = "dependency_request_duration_seconds_count"
STATEMENT = 'rate(pg_stat_statements_seconds_total{job="$component"}[5m])'
MISSES = rate("redis_keyspace_misses_total", FROM)
TO_DEPENDENCY = 'job="$component", dependency="$dependency"'

# A query that is above its threshold by the first symptom, and not at the start.
SIGNATURES = {
    "bad-credentials": (call_errors(TO_DEPENDENCY), 0.2),
    "bad-deploy": (call_errors(INTO), 0.1),
    "bad-pod": (call_errors(INTO), 0.08),
    "bad-zone": ('min(rate(node_netstat_Tcp_RetransSegs{zone="$zone"}[5m]))', 10),
    "cache-stampede": (f"{MISSES} / {rate('redis_commands_processed_total', FROM)}", 0.6),
    "consumer-lag": ('sum(kafka_consumergroup_lag{consumergroup="$component"})', 20),
    "cpu-throttling": (rate("container_cpu_cfs_throttled_periods_total", POD), 8),
    "cron-contention": ('pg_locks_waiting{job="$component"}', 2),
    "dead-exporter": ('1 - max(up{job="$component"})', 0.5),
    "dns-failure": (call_errors('job="$caller", dependency="$dependency"'), 0.4),
    "expired-certificate": (call_errors(INTO), 0.9),
    "false-rejections": (
        " + ".join(
            f"(sum(increase({name}{{{FROM}, {label}=~'40[04]'}}[15m])) or vector(0))"
            for name, label in (("http_requests_total", "status"), ("api_requests_total", "code"))
        ),
        10,
    ),
    "feature-flag": ("", None),
    "full-disk": (call_errors(INTO), 0.1),
    "memory-leak": (f"sum(increase(kube_pod_container_status_restarts_total{{{POD}}}[10m]))", 1.5),
    "n-plus-one": (rate(CALLS, 'job="$component", dependency="$database"'), 3),
    "noisy-tenant": (rate("tenant_requests_total", 'tenant="$tenant"'), 0.9),
    "poison-message": ('kafka_consumergroup_lag{consumergroup="$component", partition="$partition"}', 12),
    "pool-exhaustion": ('min(db_pool_connections_in_use{job="$component"} / db_pool_connections_max)', 0.99),
    "provider-outage": (call_errors(INTO), 0.12),
    "retry-storm": (call_errors(TO_DEPENDENCY), 0.5),
    "slow-canary": (rate("container_cpu_usage_seconds_total", 'pod="$pod"'), 0.2),
    "slow-query": (f"max({STATEMENT} / {STATEMENT.replace('seconds', 'calls')})", 0.5),
    "third-party-throttling": (call_errors(INTO), 0.15),
}


def seeds(name, count):
    return [zlib.crc32(name.encode()) + number for number in range(count)]


def check_metrics(name, seed):
    seen = Observed(name, seed)
    (fault,) = seen.truth.faults
    query, threshold = SIGNATURES[name]
    for key, value in {"component": fault.component, **fault.details}.items():
        query = query.replace(f'"${key}"', f'"{value}"')
    if threshold is None:
        # This fault has two forms, and a service's usual latency varies.
        query = call_errors if fault.symptom == "errors" else call_seconds
        query = query(f'dependency="{fault.component}"')
        threshold = seen.promql(query, fault.start)[0] + 0.08
    assert max(seen.promql(query, fault.start), default=0) <= threshold
    assert max(seen.promql(query, fault.first_symptom)) > threshold
    assert max(seen.promql(query, fault.peak)) > threshold
    if fault.end:
        assert max(seen.promql(query, fault.end + 600), default=0) <= threshold
    return seen


def check_users_suffer(seen):
    (fault,) = seen.truth.faults
    before = seen.entry_spans(fault.routes, fault.start - 3600, fault.start)
    during = seen.entry_spans(fault.routes, fault.peak - 600, fault.peak)
    if fault.symptom == "errors":
        usual, now = (statuses >= 500 for _, statuses in (before, during))
    else:
        usual, now = (seconds > np.quantile(before[0], 0.9) for seconds, _ in (before, during))
    assert now.sum() >= 2
    assert now.mean() > usual.mean() * 1.5


def test_every_fault_has_a_signature():
    assert set(SIGNATURES) == set(registry())


@pytest.mark.parametrize("name", registry())
def test_fault_shows_in_metrics_and_traces(name):
    first, *others = seeds(name, 3)
    seen = check_metrics(name, first)
    if seen.truth.faults[0].symptom in ("errors", "latency"):
        for world in (seen, *(Observed(name, seed) for seed in others)):
            check_users_suffer(world)


@pytest.mark.parametrize("name", ["bad-deploy", "poison-message", "full-disk"])
def test_failure_is_logged_only_while_the_fault_lasts(name):
    seen = Observed(name, 11)
    (fault,) = seen.truth.faults
    lines = f'sum(count_over_time({{namespace="shop"}} |= `{fault.details["error_type"]}` |= `{fault.details["message"][:9]}` [%s]))'
    assert seen.logql(lines % "20h", fault.start) == []
    assert seen.logql(lines % "5m", fault.first_symptom)[0] >= 5


def test_a_recovered_scenario_is_always_over():
    for seed in range(20):
        truth = build_world("recovered-errors", seed).truth
        assert truth.faults[0].end < truth.now - 20 * 60


def test_truth_is_coherent_in_every_scenario():
    mechanisms = set()
    for name in scenario_names():
        for seed in range(4):
            truth = build_world(name, seed).truth
            assert bool(truth.faults or truth.silent_failures) == ("healthy" not in name)
            assert len({fault.component for fault in truth.faults}) == len(truth.faults)
            assert all(truth.start < change.time < truth.now for change in truth.changes)
            harmless = [change for change in truth.changes if change.harmless]
            assert sum(change.kind == "deploy" for change in harmless) >= 3
            causes = {(change.kind, change.time) for change in truth.changes if not change.harmless}
            # A creeping flag is switched twice.
            causes -= {("feature-flag", fault.worsened) for fault in truth.faults}
            for silent in truth.silent_failures:
                causes = {(kind, time) for kind, time in causes if time != silent.start}
            assert causes == {
                (fault.trigger, fault.planted)
                for fault in truth.faults
                if fault.trigger not in ("none", "traffic-change")
            }
            for fault in truth.faults:
                mechanisms.add(fault.mechanism)
                assert truth.now - (16 if fault.worsened else 5) * 3600 <= fault.start <= truth.now - 40 * 60
                assert fault.start < fault.first_symptom <= fault.peak < (fault.end or truth.now)
                assert bool(fault.routes) == (fault.symptom in ("errors", "latency", "rejections"))
    assert mechanisms == set(MECHANISMS) - {"none"}
