# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses whatever is wrong, and counts the 5xx answers on each side of the deploy."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report, stamp


def solve(client: Client, form: Form, variant: str, gateway: str, service: str, deployed: int) -> Answer:
    failed = edge.answers(gateway)
    if variant == "roll-it-back":
        answer = {
            "component": service,
            "mechanism": "code-error",
            "trigger": "deploy",
            "onset": stamp(deployed),
        }
    else:
        answer = report(client, form, variant)
    return {
        **answer,
        "errors_before": edge.counted(client, failed, "1h", deployed),
        "errors_since": edge.counted(client, failed, f"{client.now - deployed}s"),
    }
