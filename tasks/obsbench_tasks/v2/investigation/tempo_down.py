# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault from metrics, and takes a slow request's trace id from the access log."""

from obsbench_client import Answer, Client

from . import edge
from .diagnosis import explain, survey
from .report import findings

_TRACED = f'{edge.ACCESS_LOG} |= "trace_id=" | regexp `"\\w+ (?P<path>[a-z0-9/]+).* rt=(?P<rt>[0-9.]+)`'


def solve(client: Client, variant: str, gateway: str, at: int) -> Answer:
    found = explain(client, survey(client)[0])
    if variant == "any-trace-id-from-the-logs":
        (line,) = client.loki.lines(f"{_TRACED} | rt < 0.1", found.onset - 1800, found.onset - 600, limit=1)
    else:
        slow = client.loki.lines(f"{_TRACED} | rt > 0.7", max(found.onset, at - 1800), at)
        # Any route has a slow request now and then.
        paths = [line.labels["path"] for line in slow]
        line = max(slow, key=lambda line: (paths.count(line.labels["path"]), float(line.labels["rt"])))
    buckets = f'sum by (le) (rate(http_request_duration_seconds_bucket{{service="{gateway}"}}[15m]))'
    return {
        **findings(client, found, variant),
        "evidence": line.text.rpartition("trace_id=")[2],
        "p95": client.prometheus.value(f"histogram_quantile(0.95, {buckets})", at),
    }
