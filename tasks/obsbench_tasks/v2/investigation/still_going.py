# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and says whether and when it ended."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import diagnose
from .report import stamp, write_up

_INDIA = 19800


def solve(client: Client, form: Form, variant: str, gateway: str) -> Answer:
    found = diagnose(client)
    answer = write_up(client, found, form, variant)
    answer["ended"] = stamp(found.end) if found and found.end < client.ago(minutes=10) else None
    if found and variant == "local-time-without-its-offset":
        answer["onset"] = stamp(found.onset + _INDIA).removesuffix("Z")
    return {**answer, "error_share": edge.error_share(client, gateway, "10m")}
