"""The parts of a system. A component's `role` is its key, and `ROLE.NAME` is the key of an operation.

Request rates are low, so that a world can hold every request. To load its equipment as a busy system
does, each request brings follow-up work, which uses resources but for which the reply does not wait.
"""

import math
from dataclasses import dataclass
from typing import Literal

from .conventions import MetricConvention

type Kind = Literal["service", "worker", "database", "cache", "queue", "third-party"]

_WRITES = frozenset(("INSERT", "UPDATE", "HSET", "publish"))


@dataclass(frozen=True, slots=True)
class Failure:
    """`status` is HTTP's, or its nearest for other protocols. `frame` is the function that raised it."""

    status: int
    kind: str
    message: str
    frame: str = ""

    @property
    def is_retried(self) -> bool:
        return self.status >= 500 or self.status == 429


@dataclass(frozen=True, slots=True)
class Dependency:
    """A call that an operation makes. If it fails, so does the caller, unless it is `optional`.

    One that is `on_miss` is made only when the cache read just before it found nothing.
    """

    op: str
    timeout: float = 3.0
    retries: int = 0
    optional: bool = False
    on_miss: bool = False


@dataclass(frozen=True, slots=True)
class Operation:
    key: str
    method: str
    route: str
    # The median of its own work on an idle pod, and the sigma of that work's logarithm.
    ms: float
    calls: tuple[Dependency, ...] = ()
    statement: str = ""
    # A cache read's miss ratio while the working set fits.
    miss: float = 0.0
    spread: float = 0.45
    # Users' requests a second, on the day's average. Only the entry service has them.
    rate: float = 0.0
    # What the access log shows in place of the route.
    path: str = ""
    # The CPU seconds of each request's follow-up work.
    follow_up: float = 0.0

    @property
    def role(self) -> str:
        return role_of(self.key)

    @property
    def writes(self) -> bool:
        return self.method in _WRITES

    @property
    def mean_seconds(self) -> float:
        return round(self.ms / 1000 * math.exp(self.spread**2 / 2), 9)


@dataclass(frozen=True, slots=True)
class Autoscaler:
    """Adds pods, up to `most`, to hold their CPU at `target` of the limit. Times are in seconds."""

    most: int
    target: float = 0.6
    startup: int = 120
    cooldown: int = 900


@dataclass(frozen=True, slots=True)
class Capacity:
    """What an operator chooses. Limits are each pod's, in cores and bytes."""

    replicas: int = 1
    cpu_limit: float = 1.0
    memory_limit: int = 2**30
    threads: int = 64
    pool_size: int = 20
    disk_size: int = 0
    # The most requests that share a saturated pod's CPU.
    run_queue: int = 100
    autoscaler: Autoscaler | None = None
    balancer: Literal["round-robin", "least-request"] = "round-robin"

    @property
    def slots(self) -> int:
        """The most pods that run at once."""
        return max(self.replicas, self.autoscaler.most if self.autoscaler else 0)

    @property
    def cache_size(self) -> int:
        return self.memory_limit * 3 // 4


@dataclass(frozen=True, slots=True)
class Demand:
    """What the software needs, whatever its capacity."""

    # For each pod: cores and bytes.
    idle_cpu: float = 0.0
    memory: int = 0
    working_set: int = 0
    # Bytes on its volume at the end of the system's first period, and more each second.
    disk: int = 0
    disk_growth: float = 0.0
    # For each request, with its follow-up work: the seconds for which it holds a connection of each pool
    # or keeps the storage device busy, and the bytes that it sends.
    pool_seconds: float = 0.0
    io_seconds: float = 0.0
    sent_bytes: float = 0.0
    # For each write: the seconds for which it holds locks.
    lock_seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Component:
    role: str
    name: str
    kind: Kind
    # A service's language, or else the product.
    technology: str
    team: str = "platform"
    # How a service or worker counts its requests.
    convention: MetricConvention | None = None
    log_format: str = "none"
    # What nobody collects: `metrics`, `latency-metrics`, `logs` or `traces`.
    lacks: tuple[str, ...] = ()
    # A message that it logs for every success, with the amount. Others log only those of sampled traces.
    payment_log: str = ""
    # Whether its 401 is the user's mistake, and not its caller's.
    authenticates: bool = False
    # Whether its spans carry the transaction's id.
    tags_transaction: bool = False
    # A database's own name for its data.
    dataset: str = ""
    version: str = ""
    capacity: Capacity = Capacity()
    demand: Demand = Demand()
    # The storage device that holds its volume.
    device: str = ""
    # When its certificate expires, in seconds after the first period's end, if a probe watches that.
    certificate: int | None = None

    @property
    def is_app(self) -> bool:
        """Whether it is code of the system's own teams."""
        return self.kind in ("service", "worker")

    @property
    def is_pooled(self) -> bool:
        """Whether its callers keep pools of connections to it."""
        return self.technology == "postgresql"

    @property
    def is_grpc(self) -> bool:
        return self.convention is not None and self.convention.name == "grpc"

    @property
    def has_metrics(self) -> bool:
        return "metrics" not in self.lacks


@dataclass(frozen=True, slots=True)
class Host:
    """`link` is the bytes a second that it can send."""

    name: str
    zone: str
    cores: float
    link: float


@dataclass(frozen=True, slots=True)
class EverydayFailure:
    """`share` of the calls to `target`, a role or an operation, fail so on any day."""

    target: str
    share: float
    failure: Failure


@dataclass(frozen=True, slots=True)
class Chatter:
    role: str
    level: str
    per_minute: float
    message: str


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The business's words, as they show in telemetry and on dashboards."""

    # What the key route makes, and how its ids and those of the things on offer begin.
    transaction: str
    transaction_prefix: str
    item_prefix: str
    searches: tuple[str, ...]
    # Users' agents. One that stands twice is twice as common.
    clients: tuple[str, ...]
    # The titles of the key route, of the steps that lead to it, of looking things up and of paying.
    key_step: str
    funnel: str
    lookup: str
    payment: str


def role_of(target: str) -> str:
    return target.partition(".")[0]
