"""Turns a system and a timeline into the load's inputs: a table for each parameter, by row and step.

A table has a single column until something changes it over time.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..chance import Floats
from ..effects import (
    ALWAYS,
    Adjust,
    Backlog,
    Block,
    CallEffect,
    ExtraCalls,
    Fail,
    Miss,
    Placed,
    RetryPolicy,
    ScrapeGap,
    Skip,
    Slow,
    Traffic,
    Wait,
)
from ..system import Operation, role_of
from ..timeline.events import Applied, Timeline
from ..timeline.period import FOREVER
from ..timeline.pods import ANY_POD, Fleet, PodFilter
from ..timeline.traffic import rhythm, surge_rates, usual_rates
from .laws import DELAY_SPREAD, Table, moments
from .network import Network, column

type Tables = dict[str, Table]

# A rarer delay is kept apart from the usual times, whose shape it would distort, and causes no timeouts.
_OUTLIERS = 0.01

# What `Adjust` can change for each pod, with its usual value.
POD_PARAMETERS: dict[str, Any] = {
    # 0 takes a pod out of its balancer.
    "available": lambda component: 1,
    "cpu_limit": lambda component: component.capacity.cpu_limit,
    # Cores for work that competes with requests, and for work that yields to them.
    "background_cpu": lambda component: component.demand.idle_cpu,
    "low_priority_cpu": lambda component: 0,
    "threads": lambda component: component.capacity.threads,
    "pool_size": lambda component: component.capacity.pool_size,
    "leaked_connections": lambda component: 0,
    # Bytes, and bytes a second since the container started.
    "memory_limit": lambda component: component.capacity.memory_limit,
    "memory": lambda component: component.demand.memory,
    "memory_leak": lambda component: 0,
    "cache_size": lambda component: component.capacity.cache_size,
    "working_set": lambda component: component.demand.working_set,
    # Bytes on its volume beyond the usual.
    "extra_disk": lambda component: 0,
    # The share of the time for which another session holds a database's locks, and for how long at once.
    "lock_share": lambda component: 0,
    "lock_seconds": lambda component: 0,
    "packet_loss": lambda component: 0,
    # The requests a second that it accepts.
    "quota": lambda component: 1e9,
}
# Factors for an operation on a pod: on the work that a request waits for, and on its follow-up work.
OPERATION_PARAMETERS = ("work", "follow_up")
# Load from outside the system: a host's cores and the bytes a second on its link, and a device's busy time.
HOST_PARAMETERS, DEVICE_PARAMETERS = ("host_cpu", "link_load"), ("device_load",)


class Parameters:
    def __init__(
        self, network: Network, timeline: Timeline, fleet: Fleet, arrivals: Table | None = None
    ) -> None:
        """`arrivals` are those of a timeline with the same traffic, if they are at hand."""
        self.network, self.timeline, self.fleet = network, timeline, fleet
        self.system, self.period = network.system, timeline.period
        self._times = self.period.step_times()
        self.tables = self._usual()
        self.tables["arrivals"] = self._arrivals() if arrivals is None else arrivals
        places = {*self.system.components, *self.system.operations, *network.host_row, *network.device_row}
        for applied in timeline.applied(Placed):
            if applied.where.target not in places:
                raise ValueError(
                    f"{applied.cause} names {applied.where.target!r}, which is no role or operation here"
                )
            if isinstance(applied.effect, Adjust):
                self._adjust(applied, applied.effect)
            elif isinstance(applied.effect, CallEffect):
                self._change_calls(applied)
            elif isinstance(applied.effect, ScrapeGap):
                role = applied.where.target
                self._add_chance("unscraped", self.network.slots_of[role], self._on_pods(applied, role))
        for backlog in timeline.effects_of(Backlog):
            self._hold_back(backlog)

    def _usual(self) -> Tables:
        network, system = self.network, self.system
        stations, edges, slots = len(network.station_op), network.edges, len(network.slots)
        tables = {name: network.of_slots(usual) for name, usual in POD_PARAMETERS.items()}
        counts = {
            **dict.fromkeys(("delay", "delay_square", "rare_delay", "errors", "rejections"), stations),
            **dict.fromkeys(("wait", "wait_square", "blocked", "call_errors", "skipped"), len(edges)),
            **dict.fromkeys(HOST_PARAMETERS, len(system.hosts) + 1),
            **dict.fromkeys(DEVICE_PARAMETERS, len(system.devices)),
            "unscraped": slots,
        }
        tables |= {name: np.zeros((count, 1), np.float32) for name, count in counts.items()}
        tables |= {name: np.ones((stations, 1), np.float32) for name in OPERATION_PARAMETERS}
        tables["calls"] = column(not edge.extra for edge in edges)
        tables["timeout"] = column(edge.call.timeout for edge in edges)
        tables["retries"] = column(edge.call.retries for edge in edges)
        tables["miss"] = column(op.miss for op in network.ops)
        # A consumer's most, against the rate at which messages arrive.
        tables["pace"] = np.full((len(system.graph.consumers) * system.partitions, 1), 1e9, np.float32)
        return tables

    def _arrivals(self) -> Table:
        system, period = self.system, self.period
        level, rates = rhythm(system, period), []
        for op in system.graph.ops_of[system.entry]:
            surges = (
                surge_rates(op, one, period) for one in self.timeline.effects_of(Traffic) if one.op == op.key
            )
            rates.append(sum(surges, usual_rates(op, self.timeline, level))[:: period.step // period.tick])
        return np.array(rates, np.float32) * np.float32(system.weight)

    def _adjust(self, applied: Applied[Any], effect: Adjust) -> None:
        network, name, target = self.network, effect.parameter, effect.where.target
        places: list[tuple[Sequence[int], Floats]]
        if name in POD_PARAMETERS:
            places = [(network.slots_of[role_of(target)], self._on_pods(applied, role_of(target)))]
        elif name in OPERATION_PARAMETERS:
            strength = self._on_pods(applied, role_of(target)) * self._traffic_share(applied)
            places = [(network.stations_of[op], strength) for op in self._ops(target)]
        elif name in (*HOST_PARAMETERS, *DEVICE_PARAMETERS):
            rows = network.host_row if name in HOST_PARAMETERS else network.device_row
            if target not in rows:
                raise ValueError(f"{name} needs one of {', '.join(rows)} as its target, not {target!r}")
            places = [([rows[target]], self._strength(applied))]
        else:
            known = (*POD_PARAMETERS, *OPERATION_PARAMETERS, *HOST_PARAMETERS, *DEVICE_PARAMETERS)
            raise ValueError(f"the load has no parameter {name!r}; it has {', '.join(known)}")
        for rows_there, strength in places:
            table = self._table(name, strength)
            usual = table[rows_there]
            goal = usual * effect.times + effect.plus if effect.to is None else effect.to
            reached = strength * applied.exposed
            table[rows_there] = usual * (1 - reached) + goal * reached

    def _change_calls(self, applied: Applied[Any]) -> None:
        effect, network, role = applied.effect, self.network, role_of(applied.where.target)
        ops, share = self._ops(applied.where.target), applied.exposed * self._traffic_share(applied)
        share *= getattr(effect, "share", 1)
        if isinstance(effect, Slow | Fail) and not applied.where.caller:
            strength = self._on_pods(applied, role)
            for op in ops:
                if isinstance(effect, Slow) and share < _OUTLIERS:
                    rare = share * effect.seconds * strength * moments(DELAY_SPREAD)[0]
                    self._table("rare_delay", rare)[network.stations_of[op]] += rare
                elif isinstance(effect, Slow):
                    self._add_delay("delay", network.stations_of[op], share, effect.seconds * strength)
                else:
                    kind = "errors" if effect.failure.is_retried else "rejections"
                    self._add_chance(kind, network.stations_of[op], share * strength)
            return
        strength = self._strength(applied)
        reach = self._fraction(role, applied.pods) * self._fraction(
            applied.where.caller, applied.calling_pods
        )
        into = (row for op in ops for row in network.edges_into[op])
        edges = [row for row in into if applied.where.caller in ("", network.edges[row].op.role)]
        if isinstance(effect, Slow | Wait):
            self._add_delay("wait", edges, share * reach, effect.seconds * strength)
        elif isinstance(effect, Fail):
            self._add_chance("call_errors", edges, share * reach * strength)
        elif isinstance(effect, Block):
            self._add_chance("blocked", edges, share * reach * strength)
            self._add_delay("wait", edges, share * reach * strength, np.array([effect.seconds]))
        elif isinstance(effect, Miss):
            self._add_chance("miss", [network.op_row[op] for op in ops], share * reach * strength)
        elif isinstance(effect, Skip):
            self._add_chance("skipped", edges, share * reach * strength)
        elif isinstance(effect, ExtraCalls):
            added = [row for row in network.edges_into[effect.op] if network.edges[row].extra]
            more = effect.times * share * reach * strength
            self._table("calls", more)[[row for row in added if network.edges[row].op.key in ops]] += more
        elif isinstance(effect, RetryPolicy):
            holds = (strength > 0) & (reach > 0.5)
            for name, value in (("timeout", effect.timeout), ("retries", effect.retries)):
                table = self._table(name, holds)
                table[edges] = np.where(holds, value, table[edges])

    def _hold_back(self, backlog: Backlog) -> None:
        partitions = self.system.partitions
        first = [op.role for op in self.system.graph.consumers].index(backlog.role) * partitions
        rows = [first + one for one in range(partitions) if backlog.partition in (None, one)]
        held = backlog.when.strength(self._times) > 0
        table = self._table("pace", held)
        table[rows] = np.where(held, backlog.speed, table[rows])

    def _ops(self, target: str) -> list[str]:
        return (
            [target]
            if target in self.system.operations
            else [op.key for op in self.system.graph.ops_of[target]]
        )

    def _table(self, name: str, change: Any) -> Table:
        if change.shape[-1] > self.tables[name].shape[1]:
            self.tables[name] = np.repeat(self.tables[name], self.period.steps, axis=1)
        return self.tables[name]

    def _add_chance(self, name: str, rows: Sequence[int], chance: Floats) -> None:
        table = self._table(name, chance)
        table[rows] += (1 - table[rows]) * chance

    def _add_delay(self, name: str, rows: Sequence[int], share: Floats | float, seconds: Floats) -> None:
        first, second = moments(DELAY_SPREAD)
        mean = share * seconds * first
        self._table(name, mean)[rows] += mean
        self._table(f"{name}_square", mean)[rows] += share * seconds * seconds * second

    def _strength(self, applied: Applied[Any]) -> Floats:
        constant = applied.effect.when == ALWAYS and applied.end == FOREVER and applied.start <= 0
        return np.ones(1) if constant else applied.strength(self._times)

    def _on_pods(self, applied: Applied[Any], role: str) -> Floats:
        """By slot and step."""
        strength = self._strength(applied)
        return strength if applied.pods == ANY_POD else strength * self._presence(role, applied.pods)

    def _presence(self, role: str, wanted: PodFilter) -> Floats:
        there = np.zeros((len(self.network.slots_of[role]), self.period.steps))
        for pod in (self.fleet.pods[index] for index in self.fleet.matching(role, wanted)):
            there[pod.slot, steps_between(pod.born, pod.gone, self.period.step)] = 1
        return there

    def _fraction(self, role: str, wanted: PodFilter) -> Floats:
        """Of a role's pods."""
        if not role or wanted == ANY_POD:
            return np.ones(1)
        replicas = self.system.components[role].capacity.replicas
        return np.asarray(self._presence(role, wanted)[:replicas].sum(axis=0) / replicas)

    def _traffic_share(self, applied: Applied[Any]) -> float:
        where, clients = applied.where, self.system.vocabulary.clients
        shares = [
            1 if applied.tenants is None else sum(self.system.tenants[one] for one in applied.tenants),
            clients.count(where.client) / len(clients) if where.client else 1,
            1 if where.partition is None else 1 / self.system.partitions,
        ]
        return math.prod(shares)


def steps_between(start: int, end: int, step: int) -> slice:
    """Those that begin in that time."""
    return slice(max(0, -(-start // step)), max(0, -(-end // step)))


def extra_calls(ops: Sequence[Operation], timeline: Timeline) -> tuple[tuple[str, str], ...]:
    """The pairs of operations between which the timeline adds calls."""
    effects = [applied.effect for applied in timeline.applied(ExtraCalls)]
    pairs = ((op.key, one.op) for one in effects for op in ops if one.where.target in (op.key, op.role))
    return tuple(dict.fromkeys(pairs))
