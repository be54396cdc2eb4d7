"""What a request covers."""

from collections.abc import Mapping, Sequence
from typing import Any

from obsbench_verifiers.rubric import OWN_ROUTES, Permission
from obsbench_verifiers.state import State


class Permissions:
    def __init__(self, granted: Sequence[Permission], before: State) -> None:
        self._granted = [one for one in granted if one.text is None] + [
            one.model_copy(update={"uid": uid})
            for one in granted
            for uid, found in before[one.kind].items()
            if one.text is not None and found.get("text") == one.text
        ]
        # The titles of the new rules that were asked for.
        self.new_rules = {one.text for one in granted if one.kind == "alert_rule" and one.text is not None}

    def on(self, kind: str, uid: str | None) -> Permission | None:
        """With no uid, asks about making a new one."""
        wanted = None if kind == "policy" else uid
        matching = (one for one in self._granted if one.kind == kind)
        return next((one for one in matching if wanted == (None if one.uid is None else str(one.uid))), None)

    def may_delete(self, kind: str, uid: str) -> bool:
        permission = self.on(kind, uid)
        return permission is not None and permission.delete

    def may_pause(self, uid: str) -> bool:
        """Only by name: leave to edit a rule is not leave to switch it off."""
        permission = self.on("alert_rule", uid)
        return permission is not None and "isPaused" in (permission.fields or ())

    @property
    def may_add_routes(self) -> bool:
        permission = self.on("policy", None)
        return permission is not None and OWN_ROUTES in (permission.fields or ())


def describe(kind: str, uid: str, found: Mapping[str, Any]) -> str:
    name = found.get("title") or found.get("name") or found.get("text") or uid
    return f"{kind.replace('_', ' ')} {str(name)[:80]!r}"
