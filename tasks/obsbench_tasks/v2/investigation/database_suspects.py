# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and takes one route's mean response time."""

from obsbench_client import Answer, Client, Form

from .report import report


def solve(
    client: Client, form: Form, variant: str, gateway: str, route: str, at: int, window: str = "15m"
) -> Answer:
    series = f'{{service="{gateway}", route="{route}"}}[{window}]'
    seconds, requests = (
        f"sum(rate(http_request_duration_seconds_{part}{series}))" for part in ("sum", "count")
    )
    return {**report(client, form, variant), "mean": client.prometheus.value(f"{seconds} / {requests}", at)}
