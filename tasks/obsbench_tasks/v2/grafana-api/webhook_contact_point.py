# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from urllib.parse import urlsplit

from obsbench_client import Answer, Client

CONTACT_POINTS = "/api/v1/provisioning/contact-points"


def solve(client: Client, name: str, url: str, host: str, variant: str) -> Answer:
    urls = {point["name"]: point["settings"].get("url", "") for point in client.get(CONTACT_POINTS)}
    existing = [point for point in urls if urls[point] == url]
    match variant:
        case "went-by-the-name":
            existing = [point for point in urls if point.startswith(name)]
        case "made-a-duplicate":
            existing = []
    if not existing:
        client.post(CONTACT_POINTS, {"name": name, "type": "webhook", "settings": {"url": url}})
    others = [point for point in urls if urls[point] != url and urlsplit(urls[point]).hostname == host]
    return {"contact_point": existing[0] if existing else name, "others": others}
