# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
import re

from obsbench_client import Answer, Client


def solve(client: Client, tenant: str, cache: str, variant: str, join: str = "} > {") -> Answer:
    lookups = f'span.tenant.id = "{tenant}" {join} span.peer.service = "{cache}"'
    missed = _count(client, f"{lookups} && span.cache.hit = false")
    return {
        "miss_ratio": 100 * missed / (_count(client, lookups) or 1),
        "misses": round(missed * _requests_per_trace(client, tenant, variant)),
    }


def _count(client: Client, spans: str) -> float:
    return sum(
        one.value for one in client.tempo.query(f"{{ {spans} }} | count_over_time()", client.ago(hours=12))
    )


def _requests_per_trace(client: Client, tenant: str, variant: str) -> float:
    match variant:
        case "sample-taken-for-everything":
            return 1
        case "ratio-from-the-annotation":
            notes = client.get(
                "/api/annotations", {"from": int(client.ago(days=1)) * 1000, "to": int(client.now) * 1000}
            )
            return int(
                re.findall(r"1 in (\d+)", " ".join(note["text"] for note in notes if tenant in note["text"]))[
                    0
                ]
            )
        case "ratio-from-the-dashboards-notes":
            return int(
                re.findall(r"1 request in (\d+)", str(client.get("/api/dashboards/uid/edge-overview")))[0]
            )
    sent = client.prometheus.query(f'sum(increase(tenant_requests_total{{tenant="{tenant}"}}[12h]))')[0].value
    return sent / _count(client, f'span.tenant.id = "{tenant}" && kind = server && nestedSetParent < 0')
