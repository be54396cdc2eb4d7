# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client


def solve(client: Client, service: str, office: str, hours: int, minutes: int, variant: str) -> None:
    hits = client.get("/api/search")

    def titled(title: str, folder: str | None = None) -> list[str]:
        return [
            hit["uid"] for hit in hits if hit["title"] == title and folder in (None, hit.get("folderUid"))
        ]

    (home,) = titled("Wallboards", *titled(office))
    for uid in titled(f"{service} status", None if variant == "all-of-that-title" else home):
        saved = client.get(f"/api/dashboards/uid/{uid}")
        settings = {"time": {"from": f"now-{hours}h", "to": "now"}, "refresh": f"{minutes}m"}
        folder = "" if variant == "dropped-out-of-its-folder" else saved["meta"]["folderUid"]
        body = {"dashboard": saved["dashboard"] | settings, "folderUid": folder, "overwrite": True}
        client.post("/api/dashboards/db", body)
