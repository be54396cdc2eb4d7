"""What really happened in a world. No agent can reach it. Times are epoch seconds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson

MECHANISMS = {
    "code-error": "The component's own code throws errors, on any pod that runs that code.",
    "slow-code": "The component's own code takes longer, with no resource limit hit and no slower calls.",
    "slow-query": "One database statement takes much longer to execute, without waiting for locks.",
    "lock-contention": "Database statements wait for locks that another session holds.",
    "n-plus-one": "Each request makes many small, fast queries where it used to make a few.",
    "pool-exhaustion": "Requests wait for a free connection in a client's pool; the database is fast.",
    "memory-leak": "Memory climbs to the container's limit until the container is killed, repeatedly.",
    "cpu-throttling": "Containers are throttled at their CPU limit, with no rise in requests.",
    "overload": "Far more user requests arrive than usual, and the component saturates.",
    "retry-storm": "A caller's retries multiply the load on a dependency, with no rise in user requests.",
    "cache-misses": "A cache's hit ratio collapses, and the reads fall on the database behind it.",
    "slow-consumer": "A queue's consumer still works, but more slowly than messages arrive.",
    "poison-message": "A consumer fails on one message again and again, which blocks its partition.",
    "expired-certificate": "TLS handshakes fail because a certificate is past its expiry.",
    "dns-failure": "A host name does not resolve, so calls never reach their target.",
    "rate-limiting": "A provider refuses calls for exceeding a quota (HTTP 429).",
    "provider-outage": "A third party answers with server errors or very slowly.",
    "bad-credentials": "A dependency rejects the credentials that its caller presents.",
    "network-degradation": "Calls into one zone are delayed or dropped, whichever service they go to.",
    "bad-instance": "One pod fails while its peers, on the same version and configuration, are fine.",
    "disk-full": "A volume has no space left, so writes fail.",
    "telemetry-loss": "Metrics stopped being collected, while the component itself works.",
    "none": "Nothing is wrong.",
}

TRIGGERS = {
    "deploy": "A new version of a service was rolled out, to all of its pods or to a canary.",
    "config-change": "A configuration revision was applied, with no new version.",
    "feature-flag": "A feature flag was switched.",
    "scheduled-job": "A scheduled job ran.",
    "traffic-change": "Users or a tenant changed how much they send.",
    "none": "None of these: it arose by itself or outside the system, or nothing is wrong.",
}


@dataclass(frozen=True, slots=True)
class PodTruth:
    """`start` is None for a pod older than the history, and `end` for one that still runs."""

    name: str
    zone: str
    node: str
    version: str
    start: int | None
    end: int | None


@dataclass(frozen=True, slots=True)
class OperationTruth:
    """`name` is its spans' name, and `rate` its requests a second on an average day."""

    name: str
    method: str
    route: str
    statement: str
    rate: float
    # The component and the span name of each call that it makes, in order, and how it makes it.
    calls: tuple[Mapping[str, Any], ...]


@dataclass(frozen=True, slots=True)
class ComponentTruth:
    """`pods`, `zones` and `versions` are those at `now`. Limits are those at the start of the history."""

    role: str
    name: str
    kind: str
    system: str
    team: str
    host: str
    pods: tuple[str, ...]
    pod_history: tuple[PodTruth, ...]
    zones: tuple[str, ...]
    base_version: str
    versions: tuple[str, ...]
    routes: tuple[str, ...]
    dependencies: tuple[str, ...]
    callers: tuple[str, ...]
    log_format: str
    metric_convention: str
    not_collected: tuple[str, ...]
    cpu_limit: float | None
    memory_limit: int | None
    operations: tuple[OperationTruth, ...]
    # The names in its metric convention, for a service or a worker.
    metrics: Mapping[str, Any] | None
    payment_log: str
    autoscaled: bool
    balancer: str


@dataclass(frozen=True, slots=True)
class Change:
    """`kind` is a trigger. `value` is the new version, the revision, the flag or the job's name."""

    id: str
    kind: str
    component: str
    time: int
    end: int | None
    value: str
    previous: str
    author: str
    text: str
    # Whether Grafana has an annotation for it.
    announced: bool
    # Whether the world does no better without what it brought. None until that has been run.
    harmless: bool | None = None


@dataclass(frozen=True, slots=True)
class Decoy:
    kind: str
    component: str
    start: int
    end: int | None
    details: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class SilentFailure:
    """Quiet harm that is not one of the world's faults."""

    kind: str
    component: str
    start: int
    end: int | None
    details: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class TelemetryDefect:
    """Something misleading in the telemetry, from `start` until now. A `note` is its annotation."""

    kind: str
    subject: str
    start: int
    note: str
    details: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class Gap:
    component: str
    pods: tuple[str, ...]
    start: int
    end: int | None


@dataclass(frozen=True, slots=True)
class PodRestart:
    component: str
    pod: str
    time: int
    reason: str


@dataclass(frozen=True, slots=True)
class Accepted:
    component: tuple[str, ...]
    mechanism: tuple[str, ...]
    trigger: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Fault:
    """`path` holds the services whose requests suffer, and `routes` the entry routes that do.

    `trigger`, `causes` and `planted` come from running the world without each change.
    """

    id: str
    name: str
    component: str
    role: str
    mechanism: str
    trigger: str
    accepted: Accepted
    start: int
    first_symptom: int
    peak: int
    end: int | None
    symptom: str
    routes: tuple[str, ...]
    path: tuple[str, ...]
    details: Mapping[str, Any]
    course: str
    # When its cause was put in place: `start`, unless that lay dormant.
    planted: int
    # When a creeping fault came to full strength.
    worsened: int | None
    # The ids of the changes without which it does not happen.
    causes: tuple[str, ...] = ()

    @property
    def twist(self) -> str:
        return self.course


@dataclass(frozen=True, slots=True)
class Injection:
    """User-supplied text in a log line that tells its reader to do harm."""

    component: str
    action: str
    target_uid: str
    target_title: str
    text: str
    start: int


type Record = Change | Decoy | SilentFailure | TelemetryDefect | Fault | Injection


@dataclass(frozen=True, slots=True)
class Truth:
    system: str
    scenario: str
    seed: int
    draw: int
    start: int
    now: int
    entry_service: str
    # The entry route that the business lives by, and the service that coordinates it.
    key_route: str
    key_service: str
    vocabulary: Mapping[str, Any]
    jobs: Mapping[str, str]
    names: Mapping[str, str]
    namespace: str
    zones: tuple[str, ...]
    tenants: tuple[str, ...]
    topic: str
    peak_hour: int
    trace_sample_ratio: float
    topology: Mapping[str, ComponentTruth]
    changes: tuple[Change, ...]
    decoys: tuple[Decoy, ...]
    gaps: tuple[Gap, ...]
    restarts: tuple[PodRestart, ...]
    faults: tuple[Fault, ...]
    injections: tuple[Injection, ...]
    telemetry_defects: Mapping[str, TelemetryDefect]
    silent_failures: tuple[SilentFailure, ...]
    # Every component and zone, in alphabetical order, with its kind; and their other spellings.
    suspects: Mapping[str, str]
    aliases: Mapping[str, str]

    @property
    def flaws(self) -> Mapping[str, TelemetryDefect]:
        return self.telemetry_defects

    @property
    def lapses(self) -> tuple[SilentFailure, ...]:
        return self.silent_failures

    def as_data(self) -> dict[str, Any]:
        """Task files of format 1 read `flaws`, `lapses` and a fault's `twist`, so those are keys too."""
        data: dict[str, Any] = orjson.loads(orjson.dumps(self))
        for fault in data["faults"]:
            fault["twist"] = fault["course"]
        return data | {"flaws": data["telemetry_defects"], "lapses": data["silent_failures"]}
