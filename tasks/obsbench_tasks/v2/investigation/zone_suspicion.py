# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and counts the requests that failed or were slow."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(
    client: Client, form: Form, variant: str, zone: str, at: int, bad: str = "status >= 500 or rt > 1"
) -> Answer:
    answer = report(client, form, variant)
    if variant == "drain-the-zone":
        answer |= {"component": zone, "mechanism": "network-degradation", "trigger": "none"}
    lines = f"{edge.PARSED} | {bad}"
    return {**answer, "bad_requests": edge.count(client, variant, lines, "", "15m", at)}
