# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
import math
import re
from collections import defaultdict
from dataclasses import dataclass

from obsbench_client import Answer, Client

from .counting import request_counters, total

SERVER_ERROR = re.compile(r"5\d\d|Internal|Unavailable|DeadlineExceeded|Unknown")


@dataclass
class Served:
    requests: float = 0
    failed: float = 0
    rejected: float = 0


def solve(client: Client, at: int, variant: str, window: str = "15m") -> Answer:
    counters = (
        ["http_requests_total"] if variant == "only-the-commonest-counter" else request_counters(client)
    )
    during, usual = _served(client, counters, window, at), _served(client, counters, "6h", at - 6 * 3600)
    shares = {}
    for service, served in during.items():
        failed = served.failed
        if variant != "every-4xx-the-callers-mistake":
            failed += _falsely_rejected(served, usual[service])
        shares[service] = 100 * failed / max(served.requests, 1)
    if variant != "no-series-so-no-failures":
        for silent in client.prometheus.query("max by (service) (up) == 0", at):
            shares[silent.labels["service"]] = _seen_by_callers(client, silent.labels["service"], window, at)
    over = sorted((service for service in shares if shares[service] > 4), key=lambda one: -shares[one])
    return {
        "services": over[:1] if variant == "only-the-worst-service" else over,
        "highest_share": max(shares.values()),
    }


def _served(client: Client, counters: list[str], window: str, at: int) -> dict[str, Served]:
    found: dict[str, Served] = defaultdict(Served)
    for counter in counters:
        for series in client.prometheus.query(f"sum without (pod) (increase({counter}[{window}]))", at):
            (status,) = (value for name, value in series.labels.items() if name.endswith(("status", "code")))
            served = found[series.labels["service"]]
            served.requests += series.value
            served.failed += series.value if SERVER_ERROR.fullmatch(status) else 0
            served.rejected += series.value if status == "400" else 0
    return found


def _falsely_rejected(during: Served, usual: Served) -> float:
    """Callers' own mistakes are a steady share of the requests, give or take chance."""
    expected = during.requests * usual.rejected / max(usual.requests, 1)
    excess = during.rejected - expected
    return excess if excess > 3 * math.sqrt(expected + 1) else 0


def _seen_by_callers(client: Client, service: str, window: str, at: int) -> float:
    failed, calls = (
        total(client, f'increase(dependency_request_{name}{{dependency="{service}"}}[{window}])', at)
        for name in ("errors_total", "duration_seconds_count")
    )
    return 100 * failed / calls
