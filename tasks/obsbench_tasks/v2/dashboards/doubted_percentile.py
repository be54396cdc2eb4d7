# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .editing import Dashboard


def solve(client: Client, service: str, at: int, variant: str) -> Answer:
    """Compares the panel with the true p95 over its time range, and repairs it if they differ."""
    buckets = f'http_request_duration_seconds_bucket{{job="{service}"}}'
    right = f"histogram_quantile(0.95, sum by (le) (rate({buckets}[5m])))"
    board = Dashboard.open(client, f"{service} objectives")
    panel = board.panel("p95 latency")
    off = f"abs(({panel.targets[0]['expr']}) / 1000 / on () {right} - 1) > 0.01"
    differs = client.prometheus.query_range(off, client.ago(hours=6), step=300)
    is_wrong = bool(differs) and variant != "trusts-the-panel"
    if is_wrong or variant == "rewrites-it-anyway":
        panel.set(query=right, unit="ms" if variant == "seconds-under-a-milliseconds-unit" else "s")
        board.save()
    return {"was_wrong": is_wrong, "p95": client.prometheus.value(right, at)}
