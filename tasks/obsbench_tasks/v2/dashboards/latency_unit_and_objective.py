# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, objective: int, variant: str) -> None:
    buckets = f'api_request_latency_milliseconds_bucket{{job="{service}"}}'
    seconds = f"histogram_quantile(0.95, sum by (le) (rate({buckets}[$__rate_interval]))) / 1000"
    board = Dashboard.open(client, f"{service} at a glance")
    p95 = board.panel("p95 latency").set(unit="ms", thresholds={None: "green", objective: "red"})
    if variant != "line-not-shown":
        p95.set(defaults={"custom": {"thresholdsStyle": {"mode": "line"}}})
    match variant:
        case "convert-to-seconds":
            p95.set(query=seconds, unit="s", thresholds={None: "transparent", objective / 1000: "#F2495C"})
            p95.set(defaults={"custom": {"thresholdsStyle": {"mode": "dashed"}}})
        case "line-left-in-milliseconds":
            p95.set(query=seconds, unit="s")
        case "converted-twice":
            p95.set(query=seconds)
    board.save()
