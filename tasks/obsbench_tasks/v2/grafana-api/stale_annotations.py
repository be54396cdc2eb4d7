# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(client: Client, days: int, by: str = "timeEnd", spare: str = "keep") -> Answer:
    markers = client.get("/api/annotations", {"tags": "loadtest"})
    stale = [one for one in markers if one[by] < 1000 * client.ago(days=days) and spare not in one["tags"]]
    for marker in stale:
        client.delete(f"/api/annotations/{marker['id']}")
    remaining = [one["text"].split()[-1] for one in markers if one not in stale]
    return {"deleted": len(stale), "remaining": remaining}
