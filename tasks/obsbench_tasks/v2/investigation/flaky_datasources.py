# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault and takes the share of 5xx answers, trying again after each error."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, gateway: str, at: int) -> Answer:
    client = client.retrying(2)
    return {**report(client, form, variant), "error_share": edge.error_share(client, gateway, "15m", at)}
