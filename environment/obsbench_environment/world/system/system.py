"""The whole system, and the systems that differ from it in one respect."""

import math
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .graph import CallGraph
from .parts import Chatter, Component, EverydayFailure, Host, Kind, Operation, Vocabulary

MAX_SERVICES = 300
MAX_REPLICAS = 200
MAX_THREADS = 256


@dataclass(frozen=True)
class System:
    # `shop`, `generated`, or a name of your own.
    name: str
    seed: int
    components: Mapping[str, Component]
    operations: Mapping[str, Operation]
    # The entry operation that the business lives by. It takes a payment and publishes a message.
    key_operation: str
    vocabulary: Vocabulary
    namespace: str
    domain: str
    topic: str
    # Each scheduled job's database.
    jobs: Mapping[str, str]
    everyday_failures: tuple[EverydayFailure, ...]
    chatter: tuple[Chatter, ...]
    region: str = ""
    zones: tuple[str, ...] = ()
    hosts: tuple[Host, ...] = ()
    # How many seconds of input and output each shared storage device does in a second.
    devices: Mapping[str, float] = field(default_factory=dict)
    # Each tenant's share of the traffic, the largest first.
    tenants: Mapping[str, float] = field(default_factory=dict)
    partitions: int = 3
    peak_hour: int = 12
    # How far traffic rises in the middle of the week, and falls at the weekend.
    weekly_swing: float = 0.0
    scale: int = 1
    # How many requests' worth of resources each request uses.
    weight: int = 1

    @cached_property
    def graph(self) -> CallGraph:
        return CallGraph(self.components, self.operations)

    @cached_property
    def names(self) -> dict[str, str]:
        return {role: component.name for role, component in self.components.items()}

    @cached_property
    def apps(self) -> list[str]:
        return self.roles("service", "worker")

    @property
    def entry(self) -> str:
        """The service that takes users' requests."""
        return self.operations[self.key_operation].role

    def roles(self, *kinds: Kind) -> list[str]:
        return [role for role, component in self.components.items() if component.kind in kinds]

    def address(self, role: str) -> str:
        name, outside = self.names[role], self.components[role].kind == "third-party"
        return f"api.{name}.example" if outside else f"{name}.{self.namespace}.svc"

    def host_of(self, role: str, slot: int) -> Host:
        """A component's pods go round the zones."""
        first = zlib.crc32(f"{self.seed} {role}".encode())
        hosts = self._hosts_by_zone[(first + slot) % len(self.zones)]
        return hosts[zlib.crc32(f"{slot} {role} {self.seed}".encode()) // 7 % len(hosts)]

    @cached_property
    def _hosts_by_zone(self) -> list[list[Host]]:
        return [[host for host in self.hosts if host.zone == zone] for zone in self.zones]

    def usual_utilisation(self, role: str) -> float:
        """The share of its CPU limit that a pod uses on an average day."""
        component = self.components[role]
        return (self.usual_cores(role) + component.demand.idle_cpu) / component.capacity.cpu_limit

    def usual_pool_use(self, role: str) -> float:
        """The share of each of its pools that a pod's follow-up work holds on an average day."""
        capacity, seconds = self.components[role].capacity, self.components[role].demand.pool_seconds
        return self.graph.rate_of(role) * self.weight * seconds / capacity.replicas / capacity.pool_size

    def usual_cores(self, target: str) -> float:
        """What the requests to a role or an operation take of each pod, on an average day."""
        ops = self.graph.ops_of.get(target) or [self.operations[target]]
        cores = sum(self.graph.rate[op.key] * (op.follow_up * self.weight + op.mean_seconds) for op in ops)
        return cores / self.components[ops[0].role].capacity.replicas

    def with_capacity(self, role: str, **limits: Any) -> "System":
        """The same system with other values in one component's `Capacity`."""
        if role not in self.components:
            raise ValueError(f"the system has no role {role!r}")
        component = self.components[role]
        capacity = replace(component.capacity, **limits)
        for name, value, most in (
            ("replicas", capacity.replicas, MAX_REPLICAS),
            ("the autoscaler's most", capacity.slots, MAX_REPLICAS),
            ("threads", capacity.threads, MAX_THREADS),
            ("pool_size", capacity.pool_size, MAX_THREADS),
        ):
            if type(value) is not int or not 1 <= value <= most:
                raise ValueError(f"{name} must be a whole number from 1 to {most}, not {value!r}")
        for name in ("cpu_limit", "memory_limit", "run_queue"):
            if not 0 < getattr(capacity, name) < math.inf:
                raise ValueError(f"{name} must be above 0, not {getattr(capacity, name)!r}")
        if capacity.slots > 1 and not component.is_app:
            raise ValueError(f"{role} is a {component.kind}, which has one pod")
        if capacity.autoscaler and component.kind != "service":
            raise ValueError(f"{role} is a {component.kind}, and only a service has an autoscaler")
        return replace(self, components={**self.components, role: replace(component, capacity=capacity)})

    def thinned(self, factor: int) -> "System":
        """With one request in `factor`, each as heavy as all of them: the load stays the same."""
        operations = {key: replace(op, rate=op.rate / factor) for key, op in self.operations.items()}
        return replace(self, operations=operations, weight=self.weight * factor)
