# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and counts the 5xx answers at the edge."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, gateway: str, at: int) -> Answer:
    failed: float | None
    if variant == "from-access-log":
        failed = edge.logged(client, edge.FAILED, "15m", at)
    elif variant == "errors-of-every-hop":
        failed = client.loki.value('sum(count_over_time({service_name=~".+"} |= "request failed" [15m]))', at)
    else:
        failed = edge.counted(client, edge.answers(gateway), "15m", at)
    return {**report(client, form, variant), "failed_requests": failed}
