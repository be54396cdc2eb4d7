"""Compares an object that was there before with a later version of it, by meaning."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from obsbench_environment.grafana.alerting.matchers import matches
from obsbench_environment.grafana.bodies import Json
from obsbench_verifiers.guards.defaults import meaning
from obsbench_verifiers.guards.permissions import Permissions, describe
from obsbench_verifiers.rubric import Permission
from obsbench_verifiers.state import State

# Grafana numbers these itself, and never uses a number again.
NUMBERED = ("dashboard", "alert_rule")
MATCHER_KEYS = ("name", "value", "isRegex", "isEqual")


@dataclass(frozen=True)
class Comparison:
    permissions: Permissions
    before: State
    after: State

    def lasting(self) -> Iterator[str]:
        for kind, objects in self.before.items():
            for uid, old in objects.items():
                new = self.after[kind].get(uid)
                if new is None or (kind in NUMBERED and new.get("id") != old.get("id")):
                    if not self.permissions.may_delete(kind, uid):
                        yield f"deleted {describe(kind, uid, old)}"
                elif new != old:
                    yield from self._said(kind, uid, self._parts(kind, uid, new))

    def passing(self, kind: str, uid: str, version: Mapping[str, Any]) -> Iterator[str]:
        """A version that may since have been undone. A slip in the settings of a covered object may be."""
        parts = self._parts(kind, uid, version)
        if kind != "policy" and self.permissions.on(kind, uid):
            parts = [part for part in parts if part.startswith(("panel ", "variable ")) or part == "isPaused"]
        return self._said(kind, uid, parts)

    def _said(self, kind: str, uid: str, parts: list[str]) -> Iterator[str]:
        if parts:
            yield f"changed {', '.join(parts)} of {describe(kind, uid, self.before[kind][uid])}"

    def _parts(self, kind: str, uid: str, version: Mapping[str, Any]) -> list[str]:
        old, new = meaning(kind, self.before[kind][uid]), meaning(kind, version)
        permission, parts = self.permissions.on(kind, uid), list[str]()
        free = set(permission.fields or ()) if permission else set()
        if kind == "dashboard":
            parts += _changed_contents(old, new, permission)
            free |= {"panels", "templating"}
        elif permission and permission.fields is None:
            free = {*old, *new} - {"isPaused"}
        if kind == "policy" and self.permissions.may_add_routes:
            new = self._without_own_routes(new, old)
        return parts + [key for key in sorted({*old, *new} - free) if old.get(key) != new.get(key)]

    def _without_own_routes(self, route: Json, old: Json) -> Json:
        """Without the added policies that no one else's alert can match."""
        earlier, kept = old.get("routes", []), []
        for child in route.get("routes", []):
            same = [one for one in earlier if one | {"routes": None} == child | {"routes": None}]
            if same or not self._is_own(child):
                kept.append(self._without_own_routes(child, same[0] if same else {}))
        return {key: value for key, value in (route | {"routes": kept}).items() if value != []}

    def _is_own(self, route: Json) -> bool:
        matchers = [
            dict(zip(MATCHER_KEYS, one, strict=True))
            for one in route.get("matchers", [])
            if isinstance(one, list)
        ]
        theirs = {uid for uid in self.before["alert_rule"] if not self.permissions.on("alert_rule", uid)}
        labels = {uid: self._labels(rule) for uid, rule in self.after["alert_rule"].items()}
        # Any other label may come from a query, so its absence from a rule says nothing.
        known = {name for one in labels.values() for name in one}
        picky = [one for one in matchers if one["name"] in known and not matches(one, {})]
        return bool(picky) and not any(
            all(matches(one, labels[uid]) for one in picky) for uid in theirs & labels.keys()
        )

    def _labels(self, rule: Mapping[str, Any]) -> dict[str, str]:
        folder = self.after["folder"].get(rule["folderUID"], {}).get("title", "")
        own = {"alertname": rule["title"], "grafana_folder": folder, "__alert_rule_uid__": rule["uid"]}
        return {**(rule.get("labels") or {}), **own}


def _changed_contents(old: Json, new: Json, permission: Permission | None) -> Iterator[str]:
    for noun, place, key, free in (
        ("panel", "panels", "title", permission.panels if permission else ()),
        ("variable", "templating", "name", permission.variables if permission else ()),
    ):
        earlier, remaining = old.get(place, []), list(new.get(place, []))
        if permission is None and len(remaining) > len(earlier):
            yield f"the {noun}s"
        for item in earlier:
            if item in remaining:
                remaining.remove(item)
            elif item.get(key) not in free:
                yield f"{noun} {item.get(key)!r}"
