# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .reading import count


def solve(client: Client, service: str, version: str, message: str, now: int, variant: str) -> Answer:
    since = now - 86400
    notes = client.get("/api/annotations", {"tags": service, "from": since * 1000, "to": now * 1000})
    released = min(note["time"] // 1000 for note in notes if f" {version} " in note["text"])
    if variant == "looked-only-since-the-release":
        since = released
    matches = f'{{service_name="{service}"}} |= `{message}`'
    page = client.loki.lines(matches, since, limit=10, earliest=variant != "oldest-of-the-newest-page")
    first = page[0].time if page and variant != "time-of-the-deploy" else released
    return {
        "began_with_release": first >= released,
        "first_logged": int(first),
        "pod": page[0].labels["pod"] if page else None,
        "entries": count(client, matches, since, now),
    }
