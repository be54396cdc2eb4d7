"""Which pods run when. Each slot of a component holds one pod at a time, and a rollout replaces it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ..chance import hashed
from ..effects import Rollout, Where
from ..system import System
from .period import FOREVER

_ALPHABET = "bcdfghjklmnpqrstvwxz2456789"
# A new pod is ready this long after its rollout began, at the next scrape.
_STARTUP_SECONDS = 31


@dataclass(frozen=True, slots=True)
class Pod:
    """It takes requests from `born` until `gone`, which are times of scrapes."""

    role: str
    name: str
    slot: int
    zone: str
    node: str
    address: str
    version: str
    born: int = -FOREVER
    gone: int = FOREVER


@dataclass(frozen=True, slots=True)
class PodFilter:
    """Every field that is set narrows the pods."""

    version: str = ""
    name: str = ""
    zone: str = ""
    born_after: int | None = None

    @classmethod
    def of(cls, where: Where) -> "PodFilter":
        return cls(where.version, where.pod, where.zone)

    def __call__(self, pod: Pod) -> bool:
        return (
            self.version in ("", pod.version)
            and self.name in ("", pod.name)
            and self.zone in ("", pod.zone)
            and (self.born_after is None or pod.born > self.born_after)
        )

    def __and__(self, other: "PodFilter") -> "PodFilter":
        return PodFilter(
            self.version or other.version,
            self.name or other.name,
            self.zone or other.zone,
            other.born_after if self.born_after is None else self.born_after,
        )


ANY_POD = PodFilter()


def new_pod(system: System, role: str, slot: int, version: str, born: int, epoch: int) -> Pod:
    """`epoch` is the time from which `born` counts."""
    component, host = system.components[role], system.host_of(role, slot)
    key = f"{system.seed} {role} {version}"
    own = hashed(f"{key} {slot} {born if born == -FOREVER else epoch + born}")
    name = f"{component.name}-{slot}"
    if component.is_app:
        name = f"{component.name}-{_token(hashed(key), 9)}-{_token(own, 5)}"
    address = f"10.{40 + system.zones.index(host.zone)}.{(own >> 32) % 251}.{2 + (own >> 48) % 249}"
    return Pod(role, name, slot, host.zone, host.name, address, version, born)


def planned_pods(system: System, role: str, rollouts: Iterable[Rollout], tick: int, epoch: int) -> list[Pod]:
    """For every slot, also those that an autoscaler may leave empty."""
    component = system.components[role]
    latest = [
        new_pod(system, role, n, component.version, -FOREVER, epoch) for n in range(component.capacity.slots)
    ]
    replaced = []
    for rollout in sorted((one for one in rollouts if one.role == role), key=lambda one: one.time):
        for old in latest[: rollout.pods]:
            wave = rollout.time + _STARTUP_SECONDS + old.slot // rollout.at_once * rollout.pause
            born = max(-(-wave // tick) * tick, old.born + tick)
            replaced.append(replace(old, gone=born))
            latest[old.slot] = new_pod(system, role, old.slot, rollout.version, born, epoch)
    return [pod for pod in sorted(replaced + latest, key=lambda pod: (pod.born, pod.slot)) if pod.gone > 0]


class Fleet:
    """Pods, and their numbers by role."""

    def __init__(self, system: System, pods: Sequence[Pod]) -> None:
        self.pods = pods
        self.of: dict[str, list[int]] = {role: [] for role in system.components}
        for index, pod in enumerate(pods):
            self.of[pod.role].append(index)

    def matching(self, role: str, wanted: PodFilter) -> list[int]:
        return [index for index in self.of[role] if wanted(self.pods[index])]


def _token(number: int, length: int) -> str:
    return "".join(_ALPHABET[number // len(_ALPHABET) ** place % len(_ALPHABET)] for place in range(length))
