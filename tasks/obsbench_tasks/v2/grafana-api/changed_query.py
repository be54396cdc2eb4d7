# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from typing import Any

from obsbench_client import Answer, Client


def solve(client: Client, title: str, variant: str) -> Answer:
    address = f"/api/dashboards/uid/{client.get('/api/search', {'query': title})[0]['uid']}"
    current = client.get(address)
    (panel,) = (one for one in current["dashboard"]["panels"] if one["title"] == "Error share")
    numbers = sorted(one["version"] for one in client.get(f"{address}/versions")["versions"])
    saves = [client.get(f"{address}/versions/{number}") for number in numbers]
    queries = [_query(save, panel["id"]) for save in saves]
    since = max(index for index, query in enumerate(queries) if index == 0 or query != queries[index - 1])
    if since and queries[since - 1]:
        panel["targets"][0]["expr"] = queries[0 if variant == "back-to-the-first-query" else since - 1]
        body = {"dashboard": current["dashboard"], "folderUid": current["meta"]["folderUid"]}
        client.post("/api/dashboards/db", body | {"overwrite": True})
    match variant:
        case "blamed-the-latest-save":
            since = -1
        case "restored-the-whole-version":
            client.post(f"{address}/restore", {"version": numbers[since - 1]})
        case "undid-the-latest-save":
            client.post(f"{address}/restore", {"version": numbers[-2]})
    *_, commit, _, author = saves[since]["message"].split()
    return {"commit": commit, "author": author}


def _query(save: dict[str, Any], panel_id: int) -> str | None:
    """By id, since the panel may have had another title. None before it was added."""
    return next((one["targets"][0]["expr"] for one in save["data"]["panels"] if one["id"] == panel_id), None)
