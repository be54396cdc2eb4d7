# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and counts the users whom it failed on one route."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(
    client: Client, form: Form, variant: str, route: str, at: int, lines_with: str = "request_id="
) -> Answer:
    failed = f'{edge.ACCESS_LOG} {edge.on_route(route, "5..")} |= "{lines_with}" | pattern `<_> - <user> <_>`'
    users = client.loki.value(f"count(sum by (user) (count_over_time({failed} [15m])))", at)
    return {**report(client, form, variant), "users": users or 0}
