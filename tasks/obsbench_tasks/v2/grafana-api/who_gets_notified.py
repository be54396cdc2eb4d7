# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from obsbench_client import Answer, Client

Json = dict[str, Any]

FIELDS = ("first", "second", "third", "fourth", "fifth", "sixth")
# The machine that runs a solution may have no time zone database.
UTC_OFFSETS = {"Asia/Singapore": 8 * 3600}


def solve(client: Client, services: list[str], at: int, variant: str) -> Answer:
    tree = client.get("/api/v1/provisioning/policies")
    folders = {folder["uid"]: folder["title"] for folder in client.get("/api/folders")}
    rules = {rule["title"]: rule for rule in client.get("/api/v1/provisioning/alert-rules")}
    timings = client.get("/api/v1/provisioning/mute-timings")
    muting = {timing["name"] for timing in timings if _applies(timing, at, variant)}
    answer = {}
    for field, service in zip(FIELDS, services, strict=True):
        rule = rules[f"{service} down"]
        (series,) = client.prometheus.query(rule["data"][0]["model"]["expr"])
        queried = {} if variant == "rule-labels-only" else series.labels
        labels = {**queried, **rule["labels"], "grafana_folder": folders[rule["folderUID"]]}
        reached = Alert(labels, muting, variant).receivers(rule.get("notification_settings") or tree)
        answer[field] = sorted(reached)
    return answer


def _applies(timing: Json, at: int, variant: str) -> bool:
    for interval in timing["time_intervals"]:
        offset = 0 if variant == "timings-read-as-utc" else UTC_OFFSETS[interval["location"]]
        clock = f"{int(at + offset) // 3600 % 24:02}:{int(at + offset) // 60 % 60:02}"
        if any(span["start_time"] <= clock < span["end_time"] for span in interval["times"]):
            return True
    return False


@dataclass
class Alert:
    labels: Mapping[str, str]
    # The mute timings that apply when it fires.
    muting: set[str]
    variant: str

    def receivers(self, policy: Json, inherited: str = "", muted_above: bool = False) -> set[str]:
        receiver = policy.get("receiver") or inherited
        muted = not self.muting.isdisjoint(policy.get("mute_time_intervals") or ())
        muted |= muted_above and self.variant == "timings-handed-down"
        if children := self.matching_children(policy):
            return {name for child in children for name in self.receivers(child, receiver, muted)}
        return set() if muted else {receiver}

    def matching_children(self, policy: Json) -> list[Json]:
        found = []
        for child in policy.get("routes") or ():
            if all(self.matches(*matcher) for matcher in child["object_matchers"]):
                found.append(child)
                goes_on = child.get("continue") or self.variant == "every-matching-policy"
                if not goes_on or self.variant == "first-match-only":
                    break
        return found

    def matches(self, label: str, operator: str, wanted: str) -> bool:
        value = self.labels.get(label, "")
        same = bool(re.fullmatch(wanted, value)) if operator.endswith("~") else value == wanted
        return same != operator.startswith("!")
