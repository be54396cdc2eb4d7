# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault and counts one tenant's failures from logs alone."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, tenant: str, at: int) -> Answer:
    theirs = "" if variant == "every-tenant" else f'|= "tenant={tenant} "'
    failed = edge.logged(client, f"{edge.FAILED} {theirs}", "30m", at)
    return {**report(client, form, variant), "failed_requests": failed}
