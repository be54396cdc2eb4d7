"""What one request in the audit log saved or tried to delete, whichever API it went through."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import orjson

from obsbench_environment.gateway.audit import Exchange
from obsbench_environment.grafana.alerting import ruler, rules
from obsbench_environment.grafana.bodies import Fields, Json, as_list, as_object
from obsbench_environment.grafana.resources import rule_specs
from obsbench_environment.grafana.resources.kinds import FOLDER, GROUP_LABEL
from obsbench_environment.grafana.times import duration_seconds
from obsbench_environment.wire import HttpError
from obsbench_verifiers.state import State

RESOURCE = r"/apis/[^/]+/[^/]+/namespaces/[^/]+"
# The address of one object. Without its last part, a resource path is the whole collection.
ADDRESSES = {
    "dashboard": rf"/api/dashboards/uid/([^/]+)|{RESOURCE}/dashboards(?:/([^/]+))?",
    "folder": rf"/api/folders/([^/]+)(?:/move)?|{RESOURCE}/folders(?:/([^/]+))?",
    "alert_rule": rf"/api/v1/provisioning/alert-rules/([^/]+)|{RESOURCE}/\w+rules(?:/([^/]+))?",
    "contact_point": r"/api/v1/provisioning/contact-points/([^/]+)",
    "policy": r"/api/v1/provisioning/policies",
    "mute_timing": r"/api/v1/provisioning/mute-timings/([^/]+)",
    "annotation": r"/api/annotations/([^/]+)",
    "silence": r"/api/alertmanager/[^/]+/api/v2/silence/([^/]+)",
}
RULE_GROUP = re.compile(
    r"/api/(?:ruler/grafana/api/v1/rules|v1/provisioning/folder)/([^/]+)(?:(?:/rule-groups)?/(.+))?"
)
# Every other route takes no notice of `dryRun`.
HAS_DRY_RUN = re.compile(rf"{RESOURCE}/(?:dashboards|folders)(?:/[^/]+)?")
DASHBOARD_SAVES = ("/api/dashboards/db", "/api/dashboards/import")

type Version = tuple[str, str, Mapping[str, Any]]


def _decoded(text: str) -> Fields:
    try:
        return Fields(as_object(orjson.loads(text)))
    except orjson.JSONDecodeError:
        return Fields({})


class Write:
    """`current` has the objects that were there at the start, as earlier requests have left them."""

    def __init__(self, exchange: Exchange, current: State) -> None:
        self.exchange, self._current = exchange, current
        self.group = RULE_GROUP.fullmatch(exchange.path)

    @cached_property
    def body(self) -> Fields:
        return _decoded(self.exchange.body)

    @property
    def is_dry_run(self) -> bool:
        in_body = self.exchange.method == "DELETE" and self.body.raw.get("dryRun") == ["All"]
        asked = in_body or ("dryRun", "All") in self.exchange.params
        return asked and bool(HAS_DRY_RUN.fullmatch(self.exchange.path))

    def addressed(self, kind: str) -> list[str]:
        match = re.fullmatch(ADDRESSES[kind], self.exchange.path)
        named = next(filter(None, match.groups()), None) if match else None
        if named and kind == "annotation":
            named = named.lstrip("+0")
        return [uid for uid in self._current[kind] if match and named in (uid, None)]

    def deleted(self) -> Iterator[tuple[str, str]]:
        deleting = self.exchange.method == "DELETE"
        if deleting:
            yield from ((kind, uid) for kind in ADDRESSES for uid in self.addressed(kind))
        # Saving a group deletes the rules that it leaves out. A refused save shows no wish to.
        if self.group and (deleting or self.exchange.status < 300):
            name, kept = self.group[2] or self.body.any("name"), {uid for _, uid, _ in self.saved()}
            for uid, rule in self._current["alert_rule"].items():
                if (
                    rule["folderUID"] == self.group[1]
                    and name in (rule["ruleGroup"], None)
                    and uid not in kept
                ):
                    yield "alert_rule", uid

    def saved(self) -> list[Version]:
        """The new versions of objects that were there at the start, as far as the exchange shows them."""
        found: list[Version] = []
        if self.exchange.status < 300 and self.exchange.method != "DELETE":
            with suppress(HttpError):
                found += self._versions(_decoded(self.exchange.reply))
        return [(kind, uid, version) for kind, uid, version in found if uid in self._current[kind]]

    def _versions(self, reply: Fields) -> Iterator[Version]:
        path = self.exchange.path
        if path in DASHBOARD_SAVES:
            uid, folder = reply.text("uid"), reply.text("folderUid")
            yield "dashboard", uid, self.body.object("dashboard").raw | {"uid": uid, "folderUid": folder}
        elif self.group:
            yield from self._rules_of_group(self.group[1], reply)
        elif self.exchange.method != "POST" or path.endswith("/move"):
            for kind in ADDRESSES:
                for uid in self.addressed(kind):
                    old = self._current[kind][uid]
                    in_apis = path.startswith("/apis/")
                    yield (
                        kind,
                        uid,
                        _resource(kind, old, reply) if in_apis else self._classic(kind, old, reply),
                    )

    def _rules_of_group(self, folder: str, reply: Fields) -> Iterator[Version]:
        if self.exchange.method == "PUT":
            for rule in reply.objects("rules"):
                yield "alert_rule", rule.text("uid"), rule.raw | {"interval": reply.integer("interval")}
            if "rules" not in self.body:  # it sets the interval alone, and the reply may list no rules
                for uid, old in self._current["alert_rule"].items():
                    if (old["folderUID"], old["ruleGroup"]) == (folder, reply.text("title")):
                        yield "alert_rule", uid, {**old, "interval": reply.integer("interval")}
            return
        interval = duration_seconds(self.body.text("interval", "0s")) or rules.DEFAULT_INTERVAL
        place = {"folderUID": folder, "ruleGroup": self.body.text("name"), "interval": interval}
        for item in self.body.objects("rules"):
            uid = item.object("grafana_alert").text("uid")
            yield (
                "alert_rule",
                uid,
                ruler.provisioning_form(item, self._current["alert_rule"].get(uid)) | place,
            )

    def _classic(self, kind: str, old: Mapping[str, Any], reply: Fields) -> Mapping[str, Any]:
        if kind == "alert_rule":
            return reply.raw | {"interval": old["interval"]}
        if kind == "folder":
            return {**old, "title": reply.text("title"), "parentUid": reply.text("parentUid")}
        if kind == "mute_timing":
            return reply.raw
        if kind == "policy":
            return self.body.raw
        # These replies say nothing of what was saved.
        keys = ("text", "tags", "time", "timeEnd", "data") if kind == "annotation" else old.keys() - {"uid"}
        return {**old, **{key: self.body.any(key) for key in keys if self.body.any(key)}}


def _resource(kind: str, old: Mapping[str, Any], reply: Fields) -> Json:
    metadata, spec = reply.object("metadata"), reply.object("spec")
    folder = metadata.text_map("annotations").get(FOLDER, "")
    if kind == "folder":
        return {**old, "title": spec.text("title"), "parentUid": folder}
    if kind == "alert_rule":
        group = metadata.text_map("labels").get(GROUP_LABEL, old["ruleGroup"])
        place = {"uid": old["uid"], "folderUID": folder, "ruleGroup": group}
        return rule_specs.provisioning_form(spec, bool(old.get("record"))) | place
    # A v2 dashboard has another form, so only the state at the end shows what became of it.
    is_v2 = "elements" in spec and not as_list(spec.any("panels"))
    return dict(old if is_v2 else spec.raw) | {"uid": old["uid"], "folderUid": folder}
