"""A system as rows of tables, in an order in which each level can be worked out from those below it.

A slot holds one pod at a time, and a station is one operation on one slot. An edge is one call that an
operation makes, and a pool is one slot's connections to one database.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..chance import Ints
from ..system import Dependency, Operation, System, role_of
from .laws import Table


class Groups:
    """Adds rows up by group, always in the order given, so that no sum depends on a table's shape."""

    def __init__(self, groups: Iterable[int], count: int, order: Sequence[int] | None = None) -> None:
        self._count, members = count, list(groups)
        ranks: list[list[int]] = []
        seen = [0] * count
        for row in range(len(members)) if order is None else order:
            if seen[members[row]] == len(ranks):
                ranks.append([])
            ranks[seen[members[row]]].append(row)
            seen[members[row]] += 1
        ranks = [sorted(rows, key=members.__getitem__) for rows in ranks]
        self._ranks = [(_selector(rows), _selector([members[row] for row in rows])) for rows in ranks]

    def sum(self, table: Table) -> Table:
        total = np.zeros((self._count, table.shape[1]), np.float32)
        for rows, groups in self._ranks:
            total[groups] += table[rows]
        return total


@dataclass(frozen=True, slots=True)
class Edge:
    """An `extra` call is made only under an effect. One that `delivers` takes a message to a worker."""

    op: Operation
    call: Dependency
    position: int
    extra: bool = False
    delivers: bool = False


@dataclass(frozen=True, slots=True)
class Level:
    """The rows of the components at one height. Its groups number their rows from its own first."""

    slots: slice
    ops: slice
    stations: slice
    edges: slice
    station_op: Ints
    station_slot: Ints
    by_op: Groups
    by_slot: Groups
    # For each place in an operation's list of calls: the edges there, and their callers.
    positions: Sequence[tuple[Ints, Ints]]
    inbound: Ints
    by_callee: Groups


class Network:
    def __init__(self, system: System, extra_calls: tuple[tuple[str, str], ...] = ()) -> None:
        """`extra_calls` are the pairs of operations that effects may add."""
        self.system, self.extra_calls = system, extra_calls
        graph, components = system.graph, system.components
        heights = graph.heights(extra_calls)
        self.roles = sorted(components, key=heights.__getitem__)
        self.ops = [op for role in self.roles for op in graph.ops_of[role]]
        self.slots = [(role, n) for role in self.roles for n in range(components[role].capacity.slots)]
        self.edges = [edge for op in self.ops for edge in self._edges_of(op)]
        self.role_row = {role: row for row, role in enumerate(self.roles)}
        self.op_row = {op.key: row for row, op in enumerate(self.ops)}
        self.slots_of = _ranges(role for role, _ in self.slots)
        stations = [(op, slot) for op in self.ops for slot in self.slots_of[op.role]]
        self.stations_of = _ranges(op.key for op, _ in stations)
        self.station_op = _ints(self.op_row[op.key] for op, _ in stations)
        self.station_slot = _ints(slot for _, slot in stations)
        self.slot_role = _ints(self.role_row[role] for role, _ in self.slots)
        self.op_role = _ints(self.role_row[op.role] for op in self.ops)
        self.caller = _ints(self.op_row[edge.op.key] for edge in self.edges)
        self.callee = _ints(self.op_row[edge.call.op] for edge in self.edges)
        self.edges_into: dict[str, list[int]] = {op.key: [] for op in self.ops}
        for row, edge in enumerate(self.edges):
            self.edges_into[edge.call.op].append(row)
        self.by_slot = Groups(self.station_slot.tolist(), len(self.slots))
        self.by_role = Groups(self.slot_role.tolist(), len(self.roles))
        self.ops_by_role = Groups(self.op_role.tolist(), len(self.roles))
        self._place_equipment()
        self._find_pools()
        self.levels = [
            self._level([r for r in self.roles if heights[r] == n]) for n in sorted({*heights.values()})
        ]

    def of_slots(self, value: Any) -> Table:
        """A column with `value(component)` for each slot."""
        return column(value(self.system.components[role]) for role, _ in self.slots)

    def _edges_of(self, op: Operation) -> list[Edge]:
        graph = self.system.graph
        edges = [Edge(op, call, position) for position, call in enumerate(op.calls)]
        added = (called for caller, called in self.extra_calls if caller == op.key)
        edges += [Edge(op, Dependency(called), len(edges) + n, extra=True) for n, called in enumerate(added)]
        if op is graph.publish:
            edges += [
                Edge(op, Dependency(one.key, 1e9, optional=True), -1, delivers=True)
                for one in graph.consumers
            ]
        return edges

    def _place_equipment(self) -> None:
        """The last host and the last device stand for none."""
        system, components = self.system, self.system.components
        self.host_row = {host.name: row for row, host in enumerate(system.hosts)}
        self.device_row = {name: row for row, name in enumerate(system.devices)}
        self.slot_host = _ints(
            len(system.hosts)
            if components[role].kind == "third-party"
            else self.host_row[system.host_of(role, n).name]
            for role, n in self.slots
        )
        self.slot_device = _ints(
            self.device_row.get(components[role].device, len(system.devices)) for role, _ in self.slots
        )
        stable = [slot for role in components for slot in self.slots_of[role]]
        self.by_host = Groups(self.slot_host.tolist(), len(system.hosts) + 1, stable)
        self.volumes = _ints(slot for slot in stable if components[self.slots[slot][0]].device)
        self.by_device = Groups(self.slot_device[self.volumes].tolist(), len(system.devices))

    def _find_pools(self) -> None:
        components = self.system.components
        pairs = {
            row: (edge.op.role, role_of(edge.call.op))
            for row, edge in enumerate(self.edges)
            if components[role_of(edge.call.op)].is_pooled
        }
        clients = list(dict.fromkeys(pairs.values()))
        self.pooled_edges = _ints(pairs)
        self.edge_client = _ints(clients.index(pair) for pair in pairs.values())
        self.pools_of = _ranges(pair for pair in clients for _ in self.slots_of[pair[0]])
        self.pool_slot = _ints(slot for role, _ in clients for slot in self.slots_of[role])
        self.pool_client = _ints(n for n, (role, _) in enumerate(clients) for _ in self.slots_of[role])
        self.edges_by_client = Groups(self.edge_client.tolist(), len(clients))
        self.pools_by_client = Groups(self.pool_client.tolist(), len(clients))

    def _level(self, roles: list[str]) -> Level:
        graph = self.system.graph
        keys = [op.key for role in roles for op in graph.ops_of[role]]
        slots = slice(self.slots_of[roles[0]].start, self.slots_of[roles[-1]].stop)
        ops = slice(self.op_row[keys[0]], self.op_row[keys[-1]] + 1)
        stations = slice(self.stations_of[keys[0]].start, self.stations_of[keys[-1]].stop)
        edges = slice(*np.searchsorted(self.caller, [ops.start, ops.stop]).tolist())
        station_op, station_slot = (
            self.station_op[stations] - ops.start,
            self.station_slot[stations] - slots.start,
        )
        places = _ints(edge.position for edge in self.edges[edges])
        at_each = [np.flatnonzero(places == place) for place in range(places.max(initial=-1) + 1)]
        # By name, since the order of rows depends on the extra calls.
        inbound = sorted((row for key in keys for row in self.edges_into[key]), key=self._edge_name)
        return Level(
            slots,
            ops,
            stations,
            edges,
            station_op,
            station_slot,
            Groups(station_op.tolist(), len(keys)),
            Groups(station_slot.tolist(), slots.stop - slots.start),
            [(rows, self.caller[edges][rows] - ops.start) for rows in at_each],
            _ints(inbound),
            Groups((self.callee[inbound] - ops.start).tolist(), len(keys)),
        )

    def _edge_name(self, row: int) -> tuple[str, int]:
        return self.edges[row].op.key, self.edges[row].position


def column(values: Iterable[float]) -> Table:
    return np.array(list(values), np.float32).reshape(-1, 1)


def _ints(values: Iterable[int]) -> Ints:
    return np.array(list(values), np.int64)


def _ranges[K](keys: Iterable[K]) -> dict[K, range]:
    """Where each key's run of rows is."""
    ranges: dict[K, range] = {}
    for row, key in enumerate(keys):
        ranges[key] = range(ranges[key].start if key in ranges else row, row + 1)
    return ranges


def _selector(rows: list[int]) -> slice | Ints:
    """A slice where one will do, since that copies nothing."""
    return slice(rows[0], rows[-1] + 1) if rows == list(range(rows[0], rows[0] + len(rows))) else _ints(rows)
