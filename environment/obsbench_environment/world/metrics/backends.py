"""The exporters of databases, caches and the queue, and the certificate probes.

Effects move `rows_per_query`, `connections`, `lock_waiters` and `oldest_transaction` (seconds) of a
database, and `keys` (a share of the usual), `evictions` (a second) and `cache_memory` of a cache.
"""

import numpy as np

from ..chance import Dice
from ..effects import CertificateExpiry
from ..site import HISTORY, TICK, TICKS
from ..topology import PARTITIONS, POSTGRES, WORKERS, ops_of, roles_of
from .recorder import SCRAPE_TIMES, Recorder, micros, scrape_after, tally

_WITH_CERTIFICATES = ("gateway", "auth", "pricing", "inventory", "payments", *roles_of("third-party"))
_DAY = 86400


def record(recorder: Recorder) -> None:
    for role in POSTGRES:
        _record_postgres(recorder, role)
    for role in roles_of("cache"):
        _record_redis(recorder, role)
    _record_kafka(recorder)
    _record_certificates(recorder)


def _record_postgres(recorder: Recorder, role: str) -> None:
    simulation, (pod,) = recorder.simulation, recorder.pods_of(role)
    calls, target, usual = simulation.calls, recorder.targets[pod], Dice("postgres", recorder.site.seed, role)
    name = {"datname": role.removesuffix("_db")}
    for op in ops_of(role):
        rows = simulation.rows[op.key]
        ran = calls.reached[rows]
        scrapes = scrape_after(calls.served_at(rows))[ran]
        steps = np.vstack([tally(scrapes, 1), tally(scrapes, 1, micros(calls.took[rows][ran]))])
        labels = {**name, "query": op.statement}
        series = [(f"pg_stat_statements_{what}_total", labels) for what in ("calls", "seconds")]
        recorder.counters(target, series, steps, np.array([1, 1e6]))
    rows = simulation.rows_of(role)
    scrapes, outcome = (
        scrape_after(calls.served_at(rows))[calls.reached[rows]],
        calls.outcome[rows][calls.reached[rows]],
    )
    deadlock = np.array([failure.kind == "40P01" for failure in simulation.failures])[outcome]
    commits = tally(scrapes[outcome == 0], 1)[0, :TICKS]
    scanned = recorder.level(pod, "rows_per_query", 60 + 20 * recorder.wobble(pod, "rows"), 0.1)
    for metric, steps in (
        ("xact_commit", commits),
        ("xact_rollback", tally(scrapes[outcome > 0], 1)[0]),
        ("deadlocks", tally(scrapes[deadlock], 1)[0]),
        ("tup_returned", np.rint(commits * scanned)),
    ):
        recorder.counters(target, [(f"pg_stat_database_{metric}", name)], steps[None])
    backends = usual.integer(14, 34) * (0.8 + 0.2 * simulation.rhythm) + 2 * recorder.wobble(pod, "backends")
    waiting = np.maximum(recorder.wobble(pod, "locks") - 0.4, 0)
    oldest = 0.5 + 0.35 * recorder.wobble(pod, "oldest")
    recorder.gauge(target, "pg_settings_max_connections", usual.pick((100, 150, 200)))
    for metric, values in (
        ("pg_stat_database_numbackends", np.rint(recorder.level(pod, "connections", backends, 0.04))),
        ("pg_locks_waiting", np.rint(recorder.level(pod, "lock_waiters", waiting, 0.3))),
        ("pg_stat_activity_max_tx_duration", np.round(recorder.level(pod, "oldest_transaction", oldest), 2)),
    ):
        recorder.gauge(target, metric, values, **name)


def _record_redis(recorder: Recorder, role: str) -> None:
    simulation, (pod,) = recorder.simulation, recorder.pods_of(role)
    calls, target, usual = simulation.calls, recorder.targets[pod], Dice("redis", recorder.site.seed, role)
    rows, reads = simulation.rows_of(role), simulation.rows[ops_of(role)[0].key]
    recorder.counter(
        target,
        "redis_commands_processed_total",
        tally(scrape_after(calls.served_at(rows))[calls.reached[rows]], 1)[0],
    )
    scrapes, read = scrape_after(calls.served_at(reads)), calls.reached[reads] & (calls.outcome[reads] == 0)
    recorder.counter(target, "redis_keyspace_hits_total", tally(scrapes[read & ~calls.missed[reads]], 1)[0])
    recorder.counter(target, "redis_keyspace_misses_total", tally(scrapes[read & calls.missed[reads]], 1)[0])
    evictions = recorder.level(pod, "evictions", np.maximum(recorder.wobble(pod, "evict") - 0.8, 0), 0.3)
    recorder.counter(target, "redis_evicted_keys_total", np.rint(evictions * TICK))
    keys = recorder.level(
        pod, "keys", 0.9 + 0.1 * simulation.rhythm + 0.01 * recorder.wobble(pod, "keys"), 0.1
    )
    recorder.gauge(target, "redis_db_keys", np.rint(keys * usual.integer(20_000, 90_000)), db="db0")
    most = recorder.site.memory_limit[role] * 3 // 4
    used = recorder.level(pod, "cache_memory", 0.05 + keys * usual.between(0.35, 0.6))
    recorder.gauge(target, "redis_memory_used_bytes", np.rint(used * most))
    recorder.gauge(target, "redis_memory_max_bytes", most)


def _record_kafka(recorder: Recorder) -> None:
    messages, target = recorder.simulation.messages, recorder.targets[recorder.pods_of("broker")[0]]
    for partition in range(PARTITIONS):
        mine = messages.partition == partition
        labels = {"topic": recorder.site.topic, "partition": str(partition)}
        first = messages.first_offsets[partition]
        produced = first + np.cumsum(tally(scrape_after(messages.published[mine]), 1)[0, :TICKS])
        recorder.gauge(target, "kafka_topic_partition_current_offset", produced, **labels)
        for role in WORKERS:
            consumed = first + np.cumsum(tally(scrape_after(messages.taken[role][mine]), 1)[0, :TICKS])
            group = {**labels, "consumergroup": recorder.site.names[role]}
            recorder.gauge(target, "kafka_consumergroup_current_offset", consumed, **group)
            recorder.gauge(target, "kafka_consumergroup_lag", produced - consumed, **group)


def _record_certificates(recorder: Recorder) -> None:
    site = recorder.site
    dice = Dice("certificates", site.seed)
    days = dice.shuffled([dice.integer(low, low + 8) for low in range(4, 90, 11)])
    for role, left in zip(_WITH_CERTIFICATES, days, strict=True):
        usual = HISTORY + left * _DAY + dice.integer(0, _DAY // 2)
        expiry = np.full(TICKS, usual)
        for effect in recorder.stage.effects_of(CertificateExpiry):
            if effect.role == role:
                expiry = np.where((effect.renewed or np.inf) > SCRAPE_TIMES, effect.time, HISTORY + 90 * _DAY)
        probe = recorder.shared_target("blackbox", instance=f"{site.host(role)}:443", target=site.names[role])
        recorder.gauge(probe, "probe_ssl_earliest_cert_expiry", expiry + site.start)
