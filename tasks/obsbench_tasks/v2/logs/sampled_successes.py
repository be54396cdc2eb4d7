# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .reading import count, every_line, field, served


def solve(client: Client, service: str, tenant: str, hours: int, now: int, variant: str) -> Answer:
    since = client.ago(hours=hours)
    at_the_edge = client.prometheus.query(f"sum by (tenant) (increase(tenant_requests_total[{hours}h]))")
    sent = {one.labels["tenant"]: one.value for one in at_the_edge}
    total = served(client, service, "2..|OK", hours)
    successes = f'{{service_name="{service}", collector=""}} |= "request completed"'
    own = every_line(client, rf'{successes} |~ `tenant\W+{tenant}["\s]`', since, now)
    match variant:
        case "scaled-by-the-tenants-own-ratio":
            traced = f'{{log_type="access", collector=""}} |= "tenant={tenant} " |= "trace_id="'
            calls = len(own) * sent[tenant] / count(client, traced, since, now)
        case "lines-taken-for-calls":
            calls = len(own)
        case "share-of-the-lines":
            calls = total * len(own) / count(client, successes, since, now)
        case "the-tenants-requests-at-the-edge":
            calls = sent[tenant]
        case _:
            calls = total * sent[tenant] / sum(sent.values())
    longest = max(float(field(line, "duration|duration_ms|responseTime").removesuffix("ms")) for line in own)
    return {"calls": round(calls), "longest": longest / 1000}
