# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault and counts slow requests from metrics alone."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, gateway: str, at: int) -> Answer:
    return {
        **report(client, form, variant),
        "slow_requests": edge.slower_than(client, gateway, "1.0", "15m", at),
    }
