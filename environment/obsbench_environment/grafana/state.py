"""Everything that one Grafana stores, and the limits on it.

Stored values are replaced, never changed, so one that was read under the lock stays valid after it.
"""

import hashlib
import re
import threading
from collections import Counter
from collections.abc import Callable, Mapping, Sized
from copy import copy
from dataclasses import dataclass, field

from obsbench_environment.grafana.bodies import Json
from obsbench_environment.grafana.times import rfc3339
from obsbench_environment.wire import Handler, HttpError, Response

MAX_OBJECTS = 2_000
MAX_WRITE_BYTES = 2 * 2**20
MAX_WRITTEN_BYTES = 32 * 2**20
MAX_WRITES = 20_000
MAX_UID_LENGTH = 40

LOGIN = "admin"
# It has no integration, so it is in no list of contact points, and what reaches it notifies nobody.
DEFAULT_RECEIVER = "empty"

# An endpoint takes the state, the request and the path's fields by name.
type Endpoint = Callable[..., Response]
type RouteTable = list[tuple[str, str, Endpoint]]


@dataclass(frozen=True, slots=True)
class Folder:
    id: int
    uid: str
    title: str
    parent_uid: str = ""
    description: str = ""
    version: int = 1


@dataclass(frozen=True, slots=True)
class Dashboard:
    """One saved version. `model` is the dashboard's JSON."""

    id: int
    uid: str
    title: str
    folder_uid: str
    version: int
    model: Json
    message: str
    restored_from: int
    previous: "Dashboard | None"

    def history(self) -> list["Dashboard"]:
        """Newest first."""
        versions = [self]
        while earlier := versions[-1].previous:
            versions.append(earlier)
        return versions


@dataclass(frozen=True, slots=True)
class Rule:
    """One saved version of an alert rule. `model` is its provisioning form."""

    model: Json
    interval: int
    version: int
    previous: "Rule | None"

    @property
    def uid(self) -> str:
        return str(self.model["uid"])

    @property
    def group(self) -> tuple[str, str]:
        """The folder's uid and the group's name."""
        return self.model["folderUID"], self.model["ruleGroup"]


def default_policy() -> Json:
    return {"receiver": DEFAULT_RECEIVER, "group_by": ["grafana_folder", "alertname"]}


@dataclass(slots=True)
class State:
    stores: Mapping[str, Handler]
    now: int
    datasources: dict[str, Json]
    lock: threading.RLock = field(default_factory=threading.RLock)
    folders: dict[str, Folder] = field(default_factory=dict)
    dashboards: dict[str, Dashboard] = field(default_factory=dict)
    annotations: dict[int, Json] = field(default_factory=dict)
    short_urls: dict[str, str] = field(default_factory=dict)
    rules: dict[str, Rule] = field(default_factory=dict)
    contact_points: dict[str, Json] = field(default_factory=dict)
    policy: Json = field(default_factory=default_policy)
    mute_timings: dict[str, Json] = field(default_factory=dict)
    templates: dict[str, Json] = field(default_factory=dict)
    silences: dict[str, Json] = field(default_factory=dict)
    writes: int = 0
    written_bytes: int = 0
    counters: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        # Recording rules are run by code that itself needs this module.
        from obsbench_environment.grafana.recording import with_recording

        self.stores = with_recording(self.stores, self._recording_rules)

    def _recording_rules(self) -> list[Json]:
        saved = list(self.rules.values())
        return [rule.model | {"interval": rule.interval} for rule in saved if rule.model["record"]]

    @property
    def receivers(self) -> set[str]:
        return {DEFAULT_RECEIVER, *(point["name"] for point in self.contact_points.values())}

    @property
    def stamp(self) -> str:
        return rfc3339(self.now)

    def next_id(self, kind: str) -> int:
        self.counters[kind] += 1
        return self.counters[kind]

    def digest(self, kind: str) -> str:
        """32 hex digits that depend only on how many were drawn before."""
        return hashlib.blake2b(f"{kind} {self.next_id(f'{kind} uid')}".encode(), digest_size=16).hexdigest()

    def new_uid(self, kind: str, taken: Mapping[str, object]) -> str:
        while (uid := "a" + self.digest(kind)[:13]) in taken:
            pass
        return uid

    def scratch_copy(self) -> "State":
        """For a dry run: writes to the copy leave this state as it was."""
        scratch = copy(self)
        for name in self.__slots__:
            if isinstance(value := getattr(self, name), dict):
                setattr(scratch, name, value.copy())
        return scratch

    def check_write(self, size: int) -> None:
        if size > MAX_WRITE_BYTES:
            raise HttpError(413, f"a saved object may be at most {MAX_WRITE_BYTES} bytes")
        if self.written_bytes + size > MAX_WRITTEN_BYTES or self.writes >= MAX_WRITES:
            raise HttpError(403, f"Quota reached: {MAX_WRITES} writes or {MAX_WRITTEN_BYTES} bytes in all")


def check_room(objects: Sized, kind: str, adding: int = 1) -> None:
    if len(objects) + adding > MAX_OBJECTS:
        raise HttpError(403, f"Quota reached: at most {MAX_OBJECTS} {kind}")


def check_uid(uid: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9_-]*", uid):
        raise HttpError(400, "uid contains illegal characters")
    if len(uid) > MAX_UID_LENGTH:
        raise HttpError(400, f"uid too long, max {MAX_UID_LENGTH} characters")


def slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9_]+", title.lower())) or title.encode().hex()[:50]
