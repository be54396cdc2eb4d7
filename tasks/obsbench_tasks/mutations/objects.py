"""Spoils the annotations, contact points, folders and dashboard settings that a `state` check is about.

A key is changed only if a check names it, since a request may leave the others open.
"""

import re
from collections.abc import Collection, Iterator

from obsbench_environment.grafana.alerting.provisioning import BASE
from obsbench_environment.grafana.bodies import Json
from obsbench_environment.wire import Request
from obsbench_tasks.mutations.base import Mutation, Solved
from obsbench_verifiers.checks.state import StateHolds

NOTES = "/api/annotations"
FIVE_MINUTES_MS = 300_000


def _first(solved: Solved, kind: str, gone: bool = False) -> list[Json]:
    """The first object that the solution made, or deleted, if there is one."""
    having, lacking = (solved.before, solved.after) if gone else (solved.after, solved.before)
    return [dict(one) for uid, one in having[kind].items() if uid not in lacking[kind]][:1]


def _spoiled(found: Json, changes: Json, named: Collection[str]) -> Iterator[tuple[str, Json]]:
    for key, value in changes.items():
        if key in named and value != found.get(key):
            yield f"changing `{key}` of", found | {key: value}


def _annotations(solved: Solved, named: Collection[str]) -> Iterator[Mutation]:
    for note in _first(solved, "annotation"):
        changes = {
            "time": note["time"] - FIVE_MINUTES_MS,
            "timeEnd": note["timeEnd"] + FIVE_MINUTES_MS,
            "tags": [],
            "text": "Something happened",
            "dashboardUID": "",
            "panelId": 0 if note.get("panelId") else 1,
        }
        # Its place cannot be edited, so it is made again.
        deletion = Request("DELETE", f"{NOTES}/{note['id']}")
        for words, spoiled in _spoiled(note | {"dashboardId": 0}, changes, named):
            yield Mutation(
                f"{words} the new annotation", [deletion, Request.with_json("POST", NOTES, spoiled)]
            )
    for note in _first(solved, "annotation", gone=True):
        yield Mutation("putting a deleted annotation back", [Request.with_json("POST", NOTES, note)])
        for other in [uid for uid in solved.after["annotation"] if uid in solved.before["annotation"]][:1]:
            yield Mutation("deleting one more annotation", [Request("DELETE", f"{NOTES}/{other}")])


def _contact_points(solved: Solved, named: Collection[str]) -> Iterator[Mutation]:
    for point in _first(solved, "contact_point"):
        settings = {
            key: f"{value}0" if isinstance(value, str) else value for key, value in point["settings"].items()
        }
        for words, spoiled in _spoiled(point, {"name": "another-name", "settings": settings}, named):
            save = Request.with_json("PUT", f"{BASE}/contact-points/{point['uid']}", spoiled)
            yield Mutation(f"{words} the new contact point", [save])


def _folders(solved: Solved, named: Collection[str]) -> Iterator[Mutation]:
    for folder in _first(solved, "folder"):
        path = f"/api/folders/{folder['uid']}"
        for words, spoiled in _spoiled(folder, {"title": "Another name"}, named):
            yield Mutation(
                f"{words} the new folder", [Request.with_json("PUT", path, spoiled | {"overwrite": True})]
            )
        for words, spoiled in _spoiled(folder, {"parentUid": ""}, named):
            yield Mutation(f"{words} the new folder", [Request.with_json("POST", f"{path}/move", spoiled)])


def _dashboards(solved: Solved, named: Collection[str]) -> Iterator[Mutation]:
    before, after = solved.before["dashboard"], solved.after["dashboard"]
    for uid in [uid for uid in before if uid in after and before[uid] != after[uid]][-1:]:
        earlier = {key: before[uid].get(key) for key in ("folderUid", "tags", "time", "refresh", "panels")}
        for words, model in _spoiled(dict(after[uid]), earlier, named):
            body = {"folderUid": model.pop("folderUid"), "dashboard": model, "overwrite": True}
            save = Request.with_json("POST", "/api/dashboards/db", body)
            yield Mutation(f"{words} the dashboard {model['title']!r} back", [save])


_BY_KIND = {
    "annotation": _annotations,
    "contact_point": _contact_points,
    "folder": _folders,
    "dashboard": _dashboards,
}


def mutations(solved: Solved) -> list[Mutation]:
    checks = [check for check in solved.checks if isinstance(check, StateHolds)]
    named = {word for check in checks for word in re.findall(r"\w+", f"{check.find} {check.test}")}
    return [one for kind, spoil in _BY_KIND.items() if kind in named for one in spoil(solved, named)]
