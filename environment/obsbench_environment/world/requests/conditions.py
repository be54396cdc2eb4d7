"""The load as a request meets it: for one component, tables with a cell for each slot and tick."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..chance import Column, Words
from ..load import failures, laws
from ..load.laws import Table
from ..load.load import Load
from ..load.parameters import steps_between
from ..system import Failure, Operation

# A request's slot comes from this many bits of a draw.
_SLOT_BITS = 12


@dataclass(frozen=True, slots=True)
class Delay:
    """`share` of the calls take about `seconds` longer.

    With `gives_up`, the wait is before the server sees the call, which fails so once it passes `patience`.
    """

    name: str
    share: Table
    seconds: Table
    gives_up: Failure | None = None
    patience: float = np.inf


@dataclass(frozen=True, slots=True)
class Refusal:
    """`share` of the calls fail. With `unreached_after`, they do so in the caller after that long."""

    share: Table
    failure: Failure
    unreached_after: float | None = None
    only_writes: bool = False


class Conditions:
    def __init__(self, load: Load, role: str) -> None:
        self._load, self._role, self._period = load, role, load.period
        self._component = load.system.components[role]
        self.slots = self._component.capacity.slots
        self._own: dict[str, Table] = {}
        self._pools: dict[str, Delay | None] = {}

    def slots_for(self, draws: Words, tick: Column) -> Column:
        """The first cell of the slot that the balancer picks."""
        spot, bounds = (draws >> np.uint32(32 - _SLOT_BITS)).astype(np.intp), self._bounds
        if bounds.ndim == 1:
            return bounds.take(spot, mode="wrap")
        slot = np.zeros(len(spot), np.intp)
        for bound in bounds:
            slot += spot >= bound.take(tick)
        return slot * self._period.ticks

    def own_seconds(self, op: Operation) -> Table:
        """The median of an operation's own work."""
        if op.key not in self._own:
            stations = self._load.network.stations_of[op.key]
            work = self._load.given["work"][stations.start : stations.stop]
            self._own[op.key] = self._cells(self._of("stretch") * work * np.float32(op.ms / 1000))
        return self._own[op.key]

    def pool(self, database: str) -> Delay | None:
        """The wait for a connection, by the cells of this component, which is the database's client."""
        if database not in self._pools:
            rows = self._load.network.pools_of[self._role, database]
            share, seconds = (
                self._load.tables[f"pool_{name}"][rows.start : rows.stop] for name in ("waiting", "seconds")
            )
            wait = (failures.NO_CONNECTION, laws.POOL_PATIENCE)
            self._pools[database] = (
                Delay("pool", self._cells(share), self._cells(seconds), *wait) if share.any() else None
            )
        return self._pools[database]

    @cached_property
    def pods(self) -> Column:
        """The pod that takes each cell's requests. A neighbour stands in while a container restarts."""
        fleet, tick = self._load.fleet, self._period.tick
        table = np.full((self.slots, self._period.ticks), fleet.of[self._role][0], np.int32)
        slot_of = {}
        for index in fleet.of[self._role]:
            pod = fleet.pods[index]
            table[pod.slot, steps_between(pod.born, pod.gone, tick)], slot_of[pod.name] = index, pod.slot
        for restart in self._load.restarts:
            if restart.pod in slot_of:
                slot, down = slot_of[restart.pod], slice(restart.time // tick, restart.time // tick + 2)
                table[slot, down] = table[(slot - 1) % self._component.capacity.replicas, down]
        return table.ravel()

    @cached_property
    def delays(self) -> list[Delay]:
        delays = []
        if self._of("lock_share").any():
            delays.append(
                Delay("lock", self._cells(self._of("lock_share")), self._cells(self._of("lock_seconds")))
            )
        if self._of("thrashing").any():
            stalled = self._cells(self._of("thrashing") * laws.STALLED_SHARE)
            delays.append(Delay("stall", stalled, np.full(len(stalled), laws.STALL_SECONDS, np.float32)))
        if self._of("queued_share").any():
            share, seconds = (self._cells(self._of(f"queued_{name}")) for name in ("share", "seconds"))
            delays.append(Delay("thread", share, seconds, failures.SHED, laws.THREAD_PATIENCE))
        if self._is_called and self._of("packet_loss").any():
            share, seconds, _ = map(self._cells, laws.packet_loss(self._of("packet_loss")))
            delays.append(Delay("retransmission", share, seconds, failures.LOST))
        return delays

    @cached_property
    def refusals(self) -> list[Refusal]:
        shares = self._of("share")
        none_left = np.broadcast_to(~shares.any(axis=0), shares.shape) if not shares[0].all() else shares[:0]
        lost = laws.packet_loss(self._of("packet_loss"))[2] if self._of("packet_loss").any() else shares[:0]
        found = [
            (self._of("shed"), failures.SHED, None),
            (self._of("over_quota"), failures.SHED if self._component.is_app else failures.OVER_QUOTA, None),
            (self._of("thrashing") * laws.RESET_SHARE * self._is_called, failures.RESET, 0.0),
            (lost * self._is_called, failures.LOST, laws.DIAL_SECONDS),
            (none_left * self._is_called, failures.RESET, 0.0),
        ]
        refusals = [Refusal(self._cells(share), *rest) for share, *rest in found if share.any()]  # type: ignore[arg-type]
        if self._of("disk_full").any():
            full = failures.DISK_FULL[self._component.technology]
            refusals.append(Refusal(self._cells(self._of("disk_full")), full, only_writes=True))
        return refusals

    @property
    def _is_called(self) -> bool:
        return bool(self._load.system.graph.callers_of[self._role])

    @cached_property
    def _bounds(self) -> Column:
        """Where each slot's draws end in each tick; or, if that never changes, each draw's first cell."""
        ends = np.rint(np.cumsum(self._of("share"), axis=0)[:-1] * 2**_SLOT_BITS).astype(np.intp)
        ends[:, ~self._of("share").any(axis=0)] = 2**_SLOT_BITS
        if (ends == ends[:, :1]).all():
            return np.searchsorted(ends[:, 0], np.arange(2**_SLOT_BITS), side="right") * self._period.ticks
        return np.asarray(np.repeat(ends, self._period.step // self._period.tick, axis=1))

    def _of(self, name: str) -> Table:
        return self._load.of_role(name, self._role)

    def _cells(self, table: Table) -> Table:
        return np.repeat(
            table.astype(np.float32, copy=False), self._period.step // self._period.tick, axis=1
        ).ravel()
