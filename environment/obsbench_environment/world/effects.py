"""The effects that faults, decoys and everyday noise are made of.

An effect changes one place, and the load carries the consequences everywhere else. Times are seconds
since the world's start. Messages may hold the placeholders that `signals.fields` fills, such as `$order`.
"""

from dataclasses import dataclass

import numpy as np

from .chance import Floats
from .system import Failure as Failure
from .system.conventions import MetricConvention


@dataclass(frozen=True, slots=True)
class When:
    """Full strength comes `ramp` seconds after `start`. With a `period`, that repeats for `duty` of each.

    Until `worsens`, the strength is only `mild` times that.
    """

    start: int
    end: int | None = None
    ramp: int = 0
    period: int = 0
    duty: float = 1.0
    worsens: int = 0
    mild: float = 1.0

    def strength(self, times: Floats) -> Floats:
        age = times - self.start
        active = age >= 0 if self.end is None else (age >= 0) & (times < self.end)
        if self.period:
            age = age % self.period
            active &= age < self.period * self.duty
        full: Floats = np.clip(age / self.ramp, 0, 1) * active if self.ramp else active.astype(np.float64)
        if self.worsens:
            full[times < self.worsens] *= self.mild
        return full


ALWAYS = When(0)


@dataclass(frozen=True, slots=True)
class Where:
    """The calls to `target`, a role or an operation. Every other field that is set narrows them.

    `client` is the user's agent. `from_new_pods` is the calls of pods that a deploy has started.
    """

    target: str
    caller: str = ""
    version: str = ""
    pod: str = ""
    zone: str = ""
    tenant: str = ""
    partition: int | None = None
    client: str = ""
    from_new_pods: bool = False


@dataclass(frozen=True, slots=True)
class Placed:
    """An effect with a place and a time. It reaches only those who are exposed to the change behind it."""

    where: Where
    when: When


@dataclass(frozen=True, slots=True)
class Adjust(Placed):
    """One of the load's parameters becomes `to`, or else `times` what it was, `plus` an amount.

    `load.parameters` lists them. For a parameter of a host or a storage device, the target is its name.
    """

    parameter: str
    to: float | None = None
    times: float = 1.0
    plus: float = 0.0


@dataclass(frozen=True, slots=True)
class CallEffect(Placed):
    """Changes what the code does with a call."""


@dataclass(frozen=True, slots=True)
class Slow(CallEffect):
    """The server takes about `seconds` longer, and holds a thread but no CPU meanwhile."""

    seconds: float
    share: float = 1.0


@dataclass(frozen=True, slots=True)
class Wait(CallEffect):
    """The caller waits about `seconds` before the server sees the call: for the network or a pool."""

    seconds: float
    share: float = 1.0


@dataclass(frozen=True, slots=True)
class Fail(CallEffect):
    """The server answers with a failure."""

    failure: Failure
    share: float = 1.0


@dataclass(frozen=True, slots=True)
class Block(CallEffect):
    """The call fails in the caller after `seconds`, and the server never sees it."""

    failure: Failure
    share: float = 1.0
    seconds: float = 0.0


@dataclass(frozen=True, slots=True)
class Miss(CallEffect):
    """A cache read finds nothing."""

    share: float


@dataclass(frozen=True, slots=True)
class ExtraCalls(CallEffect):
    """The server also calls `op`, about `times` times, one after another, with no follow-up work."""

    op: str
    times: int
    share: float = 1.0


@dataclass(frozen=True, slots=True)
class Skip(CallEffect):
    """The caller leaves the call out, and goes on as if it had succeeded. Only `caller` narrows it."""

    share: float


@dataclass(frozen=True, slots=True)
class RetryPolicy(CallEffect):
    """The caller's timeout and number of retries change. Only `caller` and `from_new_pods` narrow it."""

    timeout: float
    retries: int


@dataclass(frozen=True, slots=True)
class Traffic:
    """A tenant sends `times` a route's average traffic on top of the usual."""

    op: str
    when: When
    tenant: str
    times: float


@dataclass(frozen=True, slots=True)
class Backlog:
    """A worker consumes at `speed` times the arrival rate. At 0 it takes one message again and again."""

    role: str
    when: When
    speed: float
    partition: int | None = None


@dataclass(frozen=True, slots=True)
class Level(Placed):
    """A gauge shows `value`, whatever the load. `signals.metrics` names the gauges."""

    gauge: str
    value: float


@dataclass(frozen=True, slots=True)
class Say(Placed):
    """Lines that belong to no request: one at `when.start`, or `per_minute` of them throughout."""

    level: str
    message: str
    per_minute: float = 0.0


@dataclass(frozen=True, slots=True)
class Restart:
    """A pod's container dies, and is back within a minute with its counters at zero."""

    pod: str
    time: int
    reason: str


@dataclass(frozen=True, slots=True)
class ScrapeGap(Placed):
    """Scrapes fail, so `up` is 0 and the target's own series have no samples."""


@dataclass(frozen=True, slots=True)
class Rollout:
    """Pods of `version` replace the first `pods` of a role, or all: `at_once` of them every `pause`."""

    role: str
    version: str
    time: int
    pods: int | None = None
    at_once: int = 1
    pause: int = 30


@dataclass(frozen=True, slots=True)
class CertificateExpiry:
    role: str
    time: int
    renewed: int | None = None


@dataclass(frozen=True, slots=True)
class SecondCollector:
    """From `start`, the lines of a zone's pods arrive again, in streams with a `collector` label."""

    zone: str
    start: int


@dataclass(frozen=True, slots=True)
class Rewording:
    """These pods log `new` where others log `old`."""

    where: Where
    old: str
    new: str


@dataclass(frozen=True, slots=True)
class Migration:
    """These pods count their requests in another convention."""

    where: Where
    convention: MetricConvention


@dataclass(frozen=True, slots=True)
class Sampling:
    """From `start`, one in `every` of a tenant's requests is traced."""

    tenant: str
    start: int
    every: int


@dataclass(frozen=True, slots=True)
class ClockSkew:
    """These pods' spans are stamped `seconds` late."""

    where: Where
    seconds: float


@dataclass(frozen=True, slots=True)
class FullLog:
    """A role logs every success, not only those of sampled traces."""

    role: str


@dataclass(frozen=True, slots=True)
class Refunds:
    """A job asks for a refund of each payment by `op` whose caller then failed. A share is turned down."""

    op: str
    rejected: float


type Bookkeeping = FullLog | Refunds
type Distortion = SecondCollector | Rewording | Migration | Sampling | ClockSkew
type Effect = Placed | Traffic | Backlog | Rollout | Restart | CertificateExpiry | Distortion | Bookkeeping
