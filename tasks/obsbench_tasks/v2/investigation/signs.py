# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""What a survey of the telemetry finds: one mechanism's signature at one component, for a spell of time."""

from dataclasses import dataclass

# A fault often leaves the signatures of those after it as well, and not of those before it.
MOST_SPECIFIC_FIRST = (
    "network-degradation", "expired-certificate", "dns-failure", "bad-credentials", "rate-limiting",
    "provider-outage", "disk-full", "poison-message", "bad-instance", "code-error", "overload",
    "cpu-throttling", "cache-misses", "retry-storm", "memory-leak", "lock-contention", "n-plus-one",
    "slow-query", "pool-exhaustion", "slow-consumer", "slow-code", "telemetry-loss",
)  # fmt: skip


@dataclass(frozen=True)
class Spell:
    first: float
    last: float
    # When it came near its full strength, which is long after `first` if it crept.
    obvious: float


@dataclass(frozen=True)
class Sign:
    mechanism: str
    component: str
    spell: Spell
    # TraceQL for a request that shows it.
    spans: str
    # LogQL for its error lines, if it has any of its own.
    lines: str = ""

    @property
    def fails_requests(self) -> bool:
        return bool(self.lines) and self.mechanism != "poison-message"
