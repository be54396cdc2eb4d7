# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses whatever is wrong, and measures one tenant's requests."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, tenant: str, at: int) -> Answer:
    theirs, series = f'|= "tenant={tenant} "', f'tenant_requests_total{{tenant="{tenant}"}}'
    times = f"{edge.ACCESS_LOG} {theirs} {edge.PARSED} | unwrap rt [15m]"
    p95 = f"avg_over_time({times})" if variant == "mean-for-p95" else f"quantile_over_time(0.95, {times})"
    return {
        **report(client, form, variant),
        "requests": edge.count(client, variant, theirs, series, "15m", at),
        "p95": client.loki.value(f"{p95} by ()", at),
    }
