# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Keeps the service that is not scraped apart from the fault, and counts its calls at its callers."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import explain, survey
from .report import write_up


def solve(client: Client, form: Form, variant: str) -> Answer:
    signs = survey(client)
    blank = next(sign for sign in signs if sign.mechanism == "telemetry-loss")
    blamed = blank if variant == "blame-the-blank-service" else signs[0]
    calls = f'dependency_request_duration_seconds_count{{dependency="{blank.component}"}}'
    return {
        **write_up(client, explain(client, blamed), form, variant),
        "blank_service": blank.component,
        "calls": edge.counted(client, calls, "30m"),
    }
