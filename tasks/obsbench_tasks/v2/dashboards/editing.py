# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Changes a dashboard's JSON as Grafana's editor would. Nothing reaches Grafana before `save`."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from obsbench_client import Client

Json = dict[str, Any]

SEVERAL_OR_ALL: Json = {"multi": True, "includeAll": True}


@dataclass
class Panel:
    json: Json

    @property
    def title(self) -> str:
        return str(self.json["title"])

    @property
    def targets(self) -> list[Json]:
        return list(self.json.get("targets", ()))

    def set(
        self,
        *,
        source: str | None = None,
        query: str | None = None,
        legend: str | None = None,
        target: Json | None = None,
        unit: str | None = None,
        thresholds: Mapping[float | None, str] | None = None,
        defaults: Json | None = None,
        reduce: str | None = None,
    ) -> "Panel":
        """Changes only what is given. `query`, `legend` and `target` are the first query's.

        `thresholds` has the colour from each value up, and `reduce` is a stat's calculation.
        """
        if source:
            self.json["datasource"] = {"type": source, "uid": source}
        if first := _given({"expr": query, "legendFormat": legend}) | (target or {}):
            self.json.setdefault("targets", [{"refId": "A"}])[0].update(first)
        steps = [{"value": value, "color": colour} for value, colour in (thresholds or {}).items()]
        style = _given({"unit": unit, "thresholds": {"mode": "absolute", "steps": steps} if steps else None})
        for change in filter(None, (style, defaults)):
            _merge(self.json, {"fieldConfig": {"defaults": change}})
        if reduce:
            _merge(self.json, {"options": {"reduceOptions": {"calcs": [reduce]}}})
        return self

    def set_queries(self, by_legend: Mapping[str, str]) -> "Panel":
        self.json["targets"] = [
            {"refId": chr(ord("A") + index), "legendFormat": legend, "expr": query}
            for index, (legend, query) in enumerate(by_legend.items())
        ]
        return self


@dataclass
class Dashboard:
    client: Client
    json: Json
    folder_uid: str | None = None

    @classmethod
    def open(cls, client: Client, title: str) -> "Dashboard":
        found = _search(client, "dash-db", title)
        saved = client.get(f"/api/dashboards/uid/{found['uid']}")
        return cls(client, saved["dashboard"], found.get("folderUid"))

    @classmethod
    def new(cls, client: Client, title: str, folder: str) -> "Dashboard":
        board = cls(client, {"title": title, "schemaVersion": 41, "panels": []})
        board.move_to(folder)
        return board

    @property
    def panels(self) -> list[Panel]:
        """With those inside collapsed rows."""
        return [Panel(one) for outer in self.json["panels"] for one in (outer, *outer.get("panels", ()))]

    def panel(self, title: str) -> Panel:
        (found,) = (panel for panel in self.panels if panel.title == title)
        return found

    def add(self, title: str, type: str = "timeseries") -> Panel:
        """At the bottom."""
        places = [one["gridPos"] for one in self.json["panels"]]
        added = {
            "id": 1 + max((panel.json["id"] for panel in self.panels), default=0),
            "title": title,
            "type": type,
            "gridPos": {"x": 0, "y": max((at["y"] + at["h"] for at in places), default=0), "w": 24, "h": 8},
        }
        self.json["panels"].append(added)
        return Panel(added)

    def remove(self, titles: Collection[str]) -> None:
        for holder in (*self.json["panels"], self.json):
            if "panels" in holder:
                holder["panels"] = [one for one in holder["panels"] if one["title"] not in titles]

    def collapse(self, row: Panel) -> None:
        """The last row, over all that is below it."""
        panels: Sequence[Json] = self.json["panels"]
        below = panels.index(row.json) + 1
        row.json.update(collapsed=True, panels=panels[below:])
        self.json["panels"] = panels[:below]

    def variable(self, name: str, **settings: Any) -> Json:
        """Changes the variable of that name, or adds one that queries Prometheus."""
        variables: list[Json] = self.json.setdefault("templating", {}).setdefault("list", [])
        if not any(one["name"] == name for one in variables):
            source = {"type": "prometheus", "uid": "prometheus"}
            variables.append({"name": name, "type": "query", "refresh": 2, "datasource": source})
        (found,) = (one for one in variables if one["name"] == name)
        found.update(settings)
        return found

    def move_to(self, folder: str) -> None:
        self.folder_uid = _search(self.client, "dash-folder", folder)["uid"]

    def save(self) -> None:
        body = {"dashboard": self.json, "folderUid": self.folder_uid, "overwrite": True}
        self.client.post("/api/dashboards/db", body)


def _search(client: Client, type: str, title: str) -> Json:
    hits: list[Json] = client.get("/api/search", {"type": type, "query": title})
    (found,) = (hit for hit in hits if hit["title"] == title)
    return found


def _given(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def _merge(into: Json, change: Json) -> None:
    for key, value in change.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value
