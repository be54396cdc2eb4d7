"""The exporters of databases, caches and the queue, and the certificate probes.

A `Level` can move `rows_per_query`, `connections`, `lock_waiters` and `oldest_transaction` (seconds) of a
database, and `keys` (a share of the usual), `evictions` (a second) and `cache_memory` of a cache.
"""

import numpy as np

from ...chance import Column, Dice, Floats
from ...effects import CertificateExpiry
from ...system import Component
from ...timeline.period import DAY
from .recorder import Recorder, micros

_CERTIFICATE_LIFE, _RENEWED_BEFORE = 90 * DAY, 3 * DAY
# The rows that a statement reads on its usual plan, and how many sessions one request's work keeps waiting.
_USUAL_ROWS, _SESSIONS_A_REQUEST = 60, 14


def record(recorder: Recorder) -> None:
    exporters = {"postgresql": _record_postgres, "redis": _record_redis, "kafka": _record_kafka}
    for component in recorder.system.components.values():
        if component.has_metrics and component.technology in exporters:
            exporters[component.technology](recorder, component, recorder.fleet.of[component.role][0])
        if component.certificate is not None:
            _record_certificate(recorder, component, component.certificate)


def _record_postgres(recorder: Recorder, database: Component, pod: int) -> None:
    requests, load, role = recorder.requests, recorder.load, database.role
    calls, target, name = requests.calls, recorder.targets[pod], {"datname": database.dataset}
    ran, rolled_back, deadlocks, work = np.zeros((4, recorder.ticks))
    is_deadlock = np.array([failure.kind == "40P01" for failure in requests.failures])
    for op in recorder.system.graph.ops_of[role]:
        rows = requests.rows[op.key]
        scrapes, took, outcome = (
            recorder.scrape_after(calls.served_at(rows)),
            calls.took[rows],
            calls.outcome[rows],
        )
        failed = np.flatnonzero(outcome > 0)
        rolled_back += recorder.tally(scrapes[failed])[0, :-1]
        deadlocks += recorder.tally(scrapes[failed[is_deadlock[outcome[failed]]]])[0, :-1]
        steps = np.vstack(
            [recorder.tally(scrapes, 1, calls.reached[rows]), recorder.tally(scrapes, 1, micros(took))]
        )
        series = [
            (f"pg_stat_statements_{what}_total", {**name, "query": op.statement})
            for what in ("calls", "seconds")
        ]
        recorder.counters(target, series, steps, np.array([1, 1e6]))
        ran += steps[0, :-1]
        # A plan that takes longer reads more rows in each second of it.
        slower = recorder.by_tick(load.given["work"][load.network.stations_of[op.key].start])
        work += steps[0, :-1] * (1 + 8 * (slower - 1))
    scanned = recorder.level(pod, "rows_per_query", _USUAL_ROWS + 20 * recorder.wobble(role, "rows"), 0.1)
    for metric, counts in (
        ("xact_commit", ran - rolled_back),
        ("xact_rollback", rolled_back),
        ("deadlocks", deadlocks),
        ("tup_returned", np.rint(work * scanned)),
    ):
        recorder.counter(target, f"pg_stat_database_{metric}", counts, datname=database.dataset)
    _record_sessions(recorder, database, pod)


def _record_sessions(recorder: Recorder, database: Component, pod: int) -> None:
    load, role, target = recorder.load, database.role, recorder.targets[pod]
    usual = Dice("postgres", recorder.system.seed, role)
    clients = {client: rows for (client, called), rows in load.network.pools_of.items() if called == role}
    pooled = sum(load.tables["pool_in_use"][row] for rows in clients.values() for row in rows)
    backends = (
        usual.integer(6, 16) + recorder.by_tick(np.asarray(pooled)) + 2 * recorder.wobble(role, "backends")
    )
    most = sum(
        len(rows) * recorder.system.components[client].capacity.pool_size for client, rows in clients.items()
    )
    recorder.gauge(target, "pg_settings_max_connections", (most + 20) // 50 * 50 + 50)
    # By Little's law, from the share of statements that wait and how long they do.
    waits = recorder.of_pod("lock_share", pod) * recorder.of_pod("lock_seconds", pod)
    wobble = recorder.wobble(role, "locks")
    waiting = np.maximum(wobble - 0.4, 0) + waits * _SESSIONS_A_REQUEST * (1 + 0.3 * wobble)
    oldest = (
        0.5
        + 0.35 * recorder.wobble(role, "oldest")
        + _held_for(recorder, recorder.of_pod("lock_share", pod) > 0.2)
    )
    for metric, values in (
        ("pg_stat_database_numbackends", np.rint(recorder.level(pod, "connections", backends, 0.04))),
        ("pg_locks_waiting", np.rint(recorder.level(pod, "lock_waiters", waiting, 0.3))),
        ("pg_stat_activity_max_tx_duration", np.round(recorder.level(pod, "oldest_transaction", oldest), 2)),
    ):
        recorder.gauge(target, metric, values, datname=database.dataset)


def _held_for(recorder: Recorder, held: Column) -> Floats:
    """At each tick, the seconds for which that has been true."""
    return np.asarray(recorder.times - np.maximum.accumulate(np.where(held, 0, recorder.times)))


def _record_redis(recorder: Recorder, cache: Component, pod: int) -> None:
    requests, role, target = recorder.requests, cache.role, recorder.targets[pod]
    calls, rows = requests.calls, requests.rows_of(role)
    scrapes, reached = recorder.scrape_after(calls.served_at(rows)), calls.reached[rows]
    recorder.counter(target, "redis_commands_processed_total", recorder.tally(scrapes, 1, reached))
    reads = np.array([not op.writes for op in recorder.system.operations.values()]).take(requests.op[rows])
    reads &= reached & (calls.outcome[rows] == 0)
    misses = recorder.tally(scrapes[reads & calls.missed[rows]])[0, :-1]
    recorder.counter(target, "redis_keyspace_hits_total", recorder.tally(scrapes, 1, reads)[0, :-1] - misses)
    recorder.counter(target, "redis_keyspace_misses_total", misses)
    size, wanted = recorder.of_pod("cache_size", pod), recorder.of_pod("working_set", pod)
    wanted = wanted * (0.9 + 0.1 * recorder.rhythm + 0.01 * recorder.wobble(role, "keys"))
    # Once it is full, each key that a miss brings in pushes others out.
    pushed = np.maximum(recorder.wobble(role, "evict") - 0.8, 0) + (wanted > size) * misses * (
        200 / recorder.period.tick
    )
    evictions = recorder.level(pod, "evictions", pushed, 0.3)
    recorder.counter(target, "redis_evicted_keys_total", np.rint(evictions * recorder.period.tick))
    held = np.minimum(wanted, size * 0.998)
    keys = recorder.level(pod, "keys", held / cache.demand.working_set, 0.1)
    usual_keys = Dice("redis", recorder.system.seed, role).integer(20_000, 90_000)
    recorder.gauge(target, "redis_db_keys", np.rint(keys * usual_keys), db="db0")
    recorder.gauge(
        target, "redis_memory_used_bytes", np.rint(recorder.level(pod, "cache_memory", held / size) * size)
    )
    recorder.gauge(target, "redis_memory_max_bytes", size)


def _record_kafka(recorder: Recorder, queue: Component, pod: int) -> None:
    messages, target, system = recorder.requests.messages, recorder.targets[pod], recorder.system
    for partition, first in enumerate(messages.first_offsets):
        mine, labels = messages.partition == partition, {"topic": system.topic, "partition": str(partition)}
        produced = first + np.cumsum(recorder.tally(recorder.scrape_after(messages.published[mine]))[0, :-1])
        recorder.gauge(target, "kafka_topic_partition_current_offset", produced, **labels)
        for role, taken in messages.taken.items():
            consumed = first + np.cumsum(recorder.tally(recorder.scrape_after(taken[mine]))[0, :-1])
            group = {**labels, "consumergroup": system.names[role]}
            recorder.gauge(target, "kafka_consumergroup_current_offset", consumed, **group)
            recorder.gauge(target, "kafka_consumergroup_lag", produced - consumed, **group)


def _record_certificate(recorder: Recorder, component: Component, after_origin: int) -> None:
    period = recorder.period
    first = period.origin + after_origin - period.start
    renewals = np.maximum(np.ceil((recorder.times + _RENEWED_BEFORE - first) / _CERTIFICATE_LIFE), 0)
    expiry: Column = first + renewals * _CERTIFICATE_LIFE
    for effect in recorder.load.timeline.effects_of(CertificateExpiry):
        if effect.role == component.role:
            renewed = np.inf if effect.renewed is None else effect.renewed
            expiry = np.where(renewed > recorder.times, effect.time, period.length + _CERTIFICATE_LIFE)
    instance = f"{recorder.system.address(component.role)}:443"
    probe = recorder.shared_target("blackbox", instance=instance, target=component.name)
    recorder.gauge(probe, "probe_ssl_earliest_cert_expiry", expiry + period.start)
