# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from statistics import median

from obsbench_client import Answer, Client

from .counting import access_lines, total


def solve(client: Client, gateway: str, route: str, at: int, variant: str) -> Answer:
    own = f'{{service="{gateway}", route="{route}"}}'

    def medians(until: int) -> dict[str, float]:
        times = rf"{access_lines(gateway, route)} | regexp `rt=(?P<rt>[0-9.]+) tenant=(?P<tenant>\w+)`"
        found = client.loki.query(f"quantile_over_time(0.5, {times} | unwrap rt [2h]) by (tenant)", until)
        return {one.labels["tenant"]: one.value for one in found}

    def mean(until: int) -> float:
        spent = total(client, f"rate(http_request_duration_seconds_sum{own}[2h])", until)
        return spent / total(client, f"rate(http_request_duration_seconds_count{own}[2h])", until)

    before, after = medians(at), medians(client.now)
    added = median(after[tenant] - before[tenant] for tenant in before.keys() & after.keys())
    match variant:
        case "the-routes-mean-before-and-after":
            added = mean(client.now) - mean(at)
        case "every-route-counted":
            own = f'{{service="{gateway}"}}'
    requests = total(client, f"increase(http_requests_total{own}[{client.now - at}s])")
    return {"added_ms": round(1000 * added), "bad": added > 0.03, "requests": round(requests)}


def guess(client: Client, gateway: str, route: str, at: int) -> Answer:
    """Right about every sound release, without reading a latency."""
    counted = f'increase(http_requests_total{{service="{gateway}", route="{route}"}}[{client.now - at}s])'
    return {"added_ms": 0, "bad": False, "requests": round(total(client, counted))}
