# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""The changes that were made to a component, and which of them brought a fault in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from obsbench_client import Client

from .signs import Sign

_HOURS = 20
# The first word of an annotation gives its trigger, and which word is the change's own name.
_ANNOTATED = {
    "Deploy": ("deploy", 2),
    "Config": ("config-change", 3),
    "Flag": ("feature-flag", 1),
    "Job": ("scheduled-job", 1),
}
_LOGGED = {"config-change": r"reloaded, revision (\w+)", "feature-flag": r"flag (\S+) is now"}


@dataclass(frozen=True)
class Change:
    trigger: str
    time: float
    # The version, revision, flag or job.
    value: str
    # The component, or for a job its own name.
    subject: str
    canary: bool = False
    # It waits for a restart, so its time is not the fault's.
    dormant: bool = False


def annotated(client: Client) -> list[Change]:
    """Oldest first."""
    span = {"from": client.ago(hours=_HOURS) * 1000, "to": client.now * 1000, "limit": 500}
    changes = []
    for note in client.get("/api/annotations", span):
        words = note["text"].split()
        if words[0] in _ANNOTATED:
            trigger, name = _ANNOTATED[words[0]]
            subject = next(tag for tag in note["tags"] if tag in words[1])
            changes.append(Change(trigger, note["time"] / 1000, words[name], subject, "(canary)" in words))
    return sorted(changes, key=lambda change: change.time)


def logged(client: Client, component: str) -> Iterator[Change]:
    """Not every change is announced, but each leaves a line."""
    since = client.ago(hours=_HOURS)
    for line in client.loki.lines(f'{{service_name="{component}"}} |~ "reloaded, revision|is now on"', since):
        for trigger, pattern in _LOGGED.items():
            if found := re.search(pattern, line.text):
                yield Change(
                    trigger, line.time, found[1], component, dormant="pending a restart" in line.text
                )
    for line in client.loki.lines(
        f'{{service_name=~".+", pod=""}} |= "job started" |= "={component}"', since
    ):
        yield Change("scheduled-job", line.time, line.labels["service_name"], line.labels["service_name"])


def released(client: Client, component: str) -> Iterator[Change]:
    """Pods also start when they crash or are scaled, so a deploy is told by its new version."""
    since = client.ago(hours=7)
    for series in client.prometheus.query_range(
        f'count by (version) (app_build_info{{job="{component}"}})', since
    ):
        if (first := series.points[0].time) > since + 60:
            yield Change("deploy", first, series.labels["version"], component)


def cause(sign: Sign, changes: list[Change]) -> Change | None:
    """The latest of the changes that came in time to cause it, each counted from when it was first seen."""
    earliest: dict[str, Change] = {}
    for change in sorted(changes, key=lambda change: (not change.dormant, change.time)):
        if _could_cause(change, sign):
            earliest.setdefault(change.value, change)
    return max(earliest.values(), key=lambda change: change.time, default=None)


def _could_cause(change: Change, sign: Sign) -> bool:
    before = sign.spell.first - change.time
    if change.trigger == "scheduled-job":
        return sign.mechanism == "lock-contention" and -60 <= before < 8 * 60
    # A flag may be on for a few requests long before anything shows.
    lingers = change.dormant or change.trigger == "feature-flag"
    return change.subject == sign.component and before > -600 and (lingers or before < 45 * 60)


def cleared(sign: Sign, announced: list[Change]) -> set[str]:
    """The changes that were undone to no effect, and canaries whose peers suffered as much."""
    own = [one for one in announced if one.subject == sign.component and one.time < sign.spell.last - 600]
    # One slow pod can lift a service's mean, but no other signature comes from a canary alone.
    values = {one.value for one in own if one.canary and sign.mechanism != "slow-code"}
    for trigger in ("deploy", "config-change"):
        if len(alike := [one.value for one in own if one.trigger == trigger]) > 1:
            values.update(alike)
    return values
