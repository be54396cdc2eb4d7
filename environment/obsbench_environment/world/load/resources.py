"""What given request rates do to each pod's CPU, locks, storage and network."""

from dataclasses import dataclass

import numpy as np

from . import laws
from .laws import Table
from .network import Network, column
from .parameters import Tables

# The share of a store's own work that waits for its device, and the most requests that share one.
_IO_SHARE, _DEVICE_QUEUE = 0.3, 200
# How long a write holds a lock at once, and the share of the time below which nobody notices locks.
_LOCK_SECONDS, _NOTICED = 0.005, 0.05
# A link drops packets above this utilisation.
_LINK_DROPS_ABOVE = 0.9


@dataclass(frozen=True, slots=True)
class Strain:
    """By slot, but for the last three. A pause is a wait for a lock, or a stall for memory."""

    rate: Table
    cores: Table
    utilisation: Table
    stretch: Table
    shed: Table
    over_quota: Table
    lock_share: Table
    lock_seconds: Table
    packet_loss: Table
    host_cores: Table
    link_bytes: Table
    device_busy: Table


class Resources:
    def __init__(self, network: Network) -> None:
        self._network, system, ops = network, network.system, network.ops
        self.own_seconds = column(op.mean_seconds for op in ops)[network.station_op]
        self._follow_up = column(op.follow_up for op in ops)[network.station_op]
        self._writes = column(op.writes for op in ops)
        self._run_queue = network.of_slots(lambda one: one.capacity.run_queue)
        self._sent_bytes = network.of_slots(lambda one: one.demand.sent_bytes)
        self._io_seconds = network.of_slots(lambda one: one.demand.io_seconds)[network.volumes]
        self._lock_seconds = network.of_slots(lambda one: one.demand.lock_seconds)[network.volumes]
        self._host_cores = column((*(host.cores for host in system.hosts), np.inf))
        self._links = column((*(host.link for host in system.hosts), np.inf))
        self._devices = column(system.devices.values())

    def cores(self, given: Tables, rate: Table, followed: Table, share: Table) -> Table:
        """What each slot's requests need. `followed` is the part of `rate` that brings follow-up work."""
        network = self._network
        own = np.float32(1 / network.system.weight) * self.own_seconds * given["work"]
        later = self._follow_up * given["follow_up"]
        needed = rate[network.station_op] * own + followed[network.station_op] * later
        return network.by_slot.sum(needed) * share

    def strain(self, given: Tables, rate: Table, followed: Table, share: Table) -> Strain:
        network, volumes, limit = self._network, self._network.volumes, given["cpu_limit"]
        cores = self.cores(given, rate, followed, share) + given["background_cpu"]
        running = (share > 0) * np.minimum(cores + given["low_priority_cpu"], limit)
        host_cores = network.by_host.sum(running) + given["host_cpu"]
        crowded = host_cores / self._host_cores
        # With many cores, a host's queue stays short until it is nearly full.
        crowded = np.minimum(crowded * crowded * crowded * crowded, crowded)
        utilisation = np.maximum(cores / limit, crowded[network.slot_host])
        stretch = laws.stretch(utilisation, self._run_queue)

        role_rate = network.ops_by_role.sum(followed)
        slot_rate = role_rate[network.slot_role] * share
        busy = (
            network.by_device.sum(slot_rate[volumes] * self._io_seconds) + given["device_load"]
        ) / self._devices
        stretch[volumes] += _IO_SHARE * (laws.stretch(busy, _DEVICE_QUEUE) - 1)[network.slot_device[volumes]]

        written = network.ops_by_role.sum(followed * self._writes)[network.slot_role[volumes]]
        lock_share, lock_seconds = np.zeros((2, *stretch.shape), np.float32)
        lock_share[volumes], lock_seconds[volumes] = _lock_waits(
            written * self._lock_seconds, given["lock_share"][volumes], given["lock_seconds"][volumes]
        )

        link_bytes = network.by_host.sum(slot_rate * self._sent_bytes) + given["link_load"]
        dropped = laws.overflow(link_bytes / self._links, _LINK_DROPS_ABOVE)
        every_call = (
            slot_rate if followed is rate else network.ops_by_role.sum(rate)[network.slot_role] * share
        )
        return Strain(
            rate=slot_rate,
            cores=running,
            utilisation=utilisation,
            stretch=stretch,
            shed=laws.overflow(utilisation, laws.SHEDS_ABOVE),
            over_quota=laws.overflow(every_call, given["quota"]),
            lock_share=lock_share,
            lock_seconds=lock_seconds,
            packet_loss=np.maximum(given["packet_loss"], dropped[network.slot_host]),
            host_cores=np.minimum(host_cores, self._host_cores),
            link_bytes=np.minimum(link_bytes, self._links),
            device_busy=np.minimum(busy, 1),
        )


def _lock_waits(by_writes: Table, by_others: Table, others_hold: Table) -> tuple[Table, Table]:
    """The share of statements that wait, and for how long, by the formula of Pollaczek and Khinchine."""
    held = np.minimum(by_writes + by_others, 0.98)
    residual = (by_writes * _LOCK_SECONDS + by_others * others_hold) / 2
    return held * (held > _NOTICED), residual / ((1 - held) * np.maximum(held, _NOTICED))
