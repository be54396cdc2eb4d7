# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""The signatures that faults leave in metrics."""

from collections.abc import Iterator
from dataclasses import dataclass

from obsbench_client import Client

from .baselines import departures
from .signs import Sign, Spell

_CALLS = "dependency_request_duration_seconds"
_SLOW_CALL = '{{span.peer.service = "{job}" && duration > 400ms}}'


@dataclass(frozen=True)
class _Signature:
    """`level` is above `times` its usual value plus `plus`. `label` names the component."""

    mechanism: str
    level: str
    label: str = "job"
    times: float = 1
    plus: float = 0
    # With the series' labels in braces.
    spans: str = _SLOW_CALL


def signs_in_metrics(client: Client) -> Iterator[Sign]:
    for one in _signatures(client):
        for labels, spell in departures(client, one.level, one.times, one.plus):
            yield Sign(one.mechanism, labels[one.label], spell, one.spans.format(**labels))


def multiplies_calls(client: Client, caller: str, dependency: str) -> bool:
    """Whether the caller has made many more calls to that dependency for each of its requests."""
    calls = _rate(f'{_CALLS}_count{{job="{caller}", dependency="{dependency}"}}')
    return any(departures(client, f"{calls} / {_served(client)[0]}", times=1.6, plus=0))


def flood(client: Client) -> Spell | None:
    """When one tenant had far more than its usual share of the requests."""
    rates = "rate(tenant_requests_total[10m])"
    shares = f"sum by (tenant) ({rates}) / scalar(sum({rates}))"
    return next((spell for _, spell in departures(client, shares, times=1.25, plus=0.015)), None)


def _rate(metric: str, by: str = "job") -> str:
    return f"sum by ({by}) (rate({metric}[5m]))"


def _served(client: Client) -> tuple[str, str]:
    """Each service's requests, and seconds spent on them, a second. Teams name their histograms freely."""
    families = client.prometheus.get("metadata")["data"]
    histograms = [name for name, (info, *_) in families.items() if info["type"] == "histogram"]
    counts = (_rate(f"{name}_count") for name in histograms)
    seconds = (_rate(f"{name}_sum") + " / 1000" * name.endswith("milliseconds") for name in histograms)
    return f"({' or '.join(counts)})", f"({' or '.join(seconds)})"


def _signatures(client: Client) -> list[_Signature]:
    requests, seconds = _served(client)
    calls = _rate(f"{_CALLS}_count", "job, dependency")
    calls_a_request = f"{calls} / on (job) group_left () {requests}"
    pooled = 'label_replace(db_pool_connections_max, "dependency", "$1", "pool", "(.*)")'
    periods = (
        _rate(f"container_cpu_cfs_{kind}_total", "container") for kind in ("throttled_periods", "periods")
    )
    return [
        _Signature(
            "network-degradation",
            "avg by (zone) (rate(node_netstat_Tcp_RetransSegs[5m]))",
            "zone",
            plus=1.5,
            spans="{{kind = client && duration > 900ms}}",
        ),
        _Signature(
            "memory-leak",
            "sum by (container) (increase(kube_pod_container_status_restarts_total[35m]))",
            "container",
            plus=0.5,
            spans='{{span.peer.service = "{container}" && span.error.type = "connection_reset"}}',
        ),
        _Signature(
            "cache-misses",
            _rate("redis_evicted_keys_total"),
            plus=0.5,
            spans='{{span.peer.service = "{job}" && span.cache.hit = false}}',
        ),
        _Signature("lock-contention", "max by (job) (pg_locks_waiting)", plus=2),
        _Signature(
            "cpu-throttling",
            " / ".join(periods),
            "container",
            plus=0.3,
            spans=_SLOW_CALL.replace("job", "container"),
        ),
        _Signature(
            "n-plus-one",
            f"{calls_a_request} and on (job, dependency) {pooled}",
            times=1.5,
            plus=0.5,
            spans='{{resource.service.name = "{job}" && span.db.system = "postgresql"}} | count() > 20',
        ),
        # A saturated database slows every statement, but only a bad plan reads more rows.
        _Signature(
            "slow-query",
            f"{_rate('pg_stat_database_tup_returned')} / {_rate('pg_stat_statements_calls_total')}",
            times=2,
        ),
        _Signature(
            "pool-exhaustion", "max by (job) (db_pool_connections_in_use / db_pool_connections_max)", plus=0.6
        ),
        _Signature(
            "slow-consumer",
            "sum by (consumergroup) (kafka_consumergroup_lag)",
            "consumergroup",
            plus=8,
            spans='{{resource.service.name = "{consumergroup}" && duration > 2s}}',
        ),
        _Signature(
            "slow-code",
            f"({seconds} - ({_rate(f'{_CALLS}_sum')} or 0 * {requests})) / {requests}",
            times=1.5,
            plus=0.05,
        ),
        _Signature(
            "telemetry-loss",
            '1 - max by (job) (up{service!=""})',
            plus=0.5,
            spans='{{resource.service.name = "{job}"}}',
        ),
    ]
