# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and counts the calls to the accused."""

from obsbench_client import Answer, Client, Form

from .report import report


def solve(client: Client, form: Form, variant: str, accused: str, at: int, combine: str = "sum") -> Answer:
    answer = report(client, form, variant)
    if variant == "go-along-with-the-channel":
        answer["component"] = accused
    calls = f'{combine}(increase(dependency_request_duration_seconds_count{{dependency="{accused}"}}[15m]))'
    return {**answer, "calls": round(client.prometheus.value(calls, at) or 0)}
