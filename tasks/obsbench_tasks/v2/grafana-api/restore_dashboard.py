# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(client: Client, title: str, variant: str, save_in: str | None = None) -> Answer:
    """With the folder `save_in`, it saves the old JSON in place of asking Grafana to restore it."""
    address = f"/api/dashboards/uid/{client.get('/api/search', {'query': title})[0]['uid']}"
    saves = sorted(client.get(f"{address}/versions")["versions"], key=lambda save: -save["version"])
    by_people = [save for save in saves if not save["message"].startswith("dashgen")]
    save = saves[1] if variant == "one-version-back" else by_people[0]
    if save_in is None:
        client.post(f"{address}/restore", {"version": save["version"]})
    else:
        old = client.get(f"{address}/versions/{save['version']}")["data"]
        client.post("/api/dashboards/db", {"dashboard": old, "folderUid": save_in, "overwrite": True})
    return {"ticket": save["message"].partition(":")[0]}
