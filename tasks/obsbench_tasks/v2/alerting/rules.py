# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Changes an alert rule's JSON as Grafana's editor would. Nothing reaches Grafana before `save`."""

from dataclasses import dataclass
from typing import Any

from obsbench_client import Client

Json = dict[str, Any]

PROVISIONING = "/api/v1/provisioning"
_RULES = f"{PROVISIONING}/alert-rules"


@dataclass
class Rule:
    client: Client
    json: Json

    @classmethod
    def open(cls, client: Client, title: str) -> "Rule":
        (found,) = (rule for rule in client.get(_RULES) if rule["title"] == title)
        return cls(client, found)

    @classmethod
    def new(cls, client: Client, title: str, folder: str, minutes: int) -> "Rule":
        """In a group of its own, with a pending period of `minutes`, and quiet without data."""
        (home,) = (one["uid"] for one in client.get("/api/folders") if one["title"] == folder)
        states = {"noDataState": "OK", "execErrState": "Error"}
        return cls(client, {"title": title, "folderUID": home, "ruleGroup": title, **states}).wait(minutes)

    def wait(self, minutes: int) -> "Rule":
        self.json["for"] = f"{minutes}m"
        return self

    def notify(self, receiver: str) -> "Rule":
        self.json["notification_settings"] = {"receiver": receiver}
        return self

    def fire(
        self,
        query: str,
        *,
        above: float | None = None,
        below: float | None = None,
        math: str | None = None,
        source: str = "prometheus",
        instant: bool = True,
        reducer: str | None = None,
    ) -> "Rule":
        """Replaces the query and the condition. `math` reads the query as `$A`."""
        kind = "instant" if instant else "range"
        model = {"expr": query, "instant": instant, "intervalMs": 30000, "queryType": kind}
        nodes = [_node("A", model, source, seconds=600)]
        if reducer:
            nodes.append(_node("B", {"type": "reduce", "expression": "A", "reducer": reducer}))
        if math:
            condition: Json = {"type": "math", "expression": math}
        else:
            test = {"type": "gt", "params": [above]} if below is None else {"type": "lt", "params": [below]}
            tested = nodes[-1]["refId"]
            condition = {"type": "threshold", "expression": tested, "conditions": [{"evaluator": test}]}
        self.json.update(condition="C", data=[*nodes, _node("C", condition)])
        return self

    def save(self) -> None:
        if "uid" in self.json:
            self.client.put(f"{_RULES}/{self.json['uid']}", self.json)
        else:
            self.client.post(_RULES, self.json)

    def save_interval(self, seconds: int) -> None:
        """Saving one rule never changes its interval. A group saved without rules changes nothing else."""
        group = f"{PROVISIONING}/folder/{self.json['folderUID']}/rule-groups/{self.json['ruleGroup']}"
        self.client.put(group, {"interval": seconds})


def _node(name: str, model: Json, source: str = "__expr__", seconds: int = 0) -> Json:
    window = {"from": seconds, "to": 0}
    return {"refId": name, "datasourceUid": source, "relativeTimeRange": window, "model": model}
