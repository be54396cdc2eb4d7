# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
import re
from collections.abc import Iterator
from typing import Any

from obsbench_client import Answer, Client

Json = dict[str, Any]


def solve(client: Client, metric: str, variant: str) -> Answer:
    hits = client.get("/api/search", {"type": "dash-db"})
    boards = [client.get(f"/api/dashboards/uid/{hit['uid']}")["dashboard"] for hit in hits]
    rules = client.get("/api/v1/provisioning/alert-rules")

    def readers(saved: list[Json]) -> list[str]:
        return [
            one["title"]
            for one in saved
            if any(_reads(query, metric, variant) for query in _queries(one, variant))
        ]

    return {"dashboards": readers(boards), "alert_rules": readers(rules)}


def _queries(saved: Json, variant: str) -> list[str]:
    """Those of a dashboard or a rule, with every pick in its dropdowns."""
    searched: Any = saved
    if variant == "top-level-panels-only":
        searched = [saved.get("data"), *(panel.get("targets") for panel in saved.get("panels", ()))]
    queries = [text for key, text in _texts(searched) if key in ("expr", "query") or variant == "any-mention"]
    if variant != "commented-out-too":
        queries = [re.sub("#.*", "", query) for query in queries]
    for variable in saved.get("templating", {}).get("list", ()):
        if variable["type"] != "query" and variant != "names-as-written":
            name, picks = "${" + variable["name"] + "}", variable["query"].split(",")
            queries = [query.replace(name, pick) for query in queries for pick in picks]
    return queries


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string at any depth, with its key."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield from _texts(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _texts(inner, key)


def _reads(query: str, metric: str, variant: str) -> bool:
    if re.search(metric if variant == "part-of-a-longer-name" else rf"\b{metric}\b", query):
        return True
    patterns = [] if variant == "search-for-the-name" else re.findall(r'__name__=~"([^"]+)', query)
    return any(re.fullmatch(pattern, metric) for pattern in patterns)
