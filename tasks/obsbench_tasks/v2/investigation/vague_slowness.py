# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and takes the share of slow requests."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, gateway: str, at: int, span: str = "15m") -> Answer:
    slow = edge.slower_than(client, gateway, "0.5", span, at)
    every = edge.counted(client, edge.answers(gateway, ".+"), span, at)
    return {**report(client, form, variant), "slow_share": 100 * slow / every}
