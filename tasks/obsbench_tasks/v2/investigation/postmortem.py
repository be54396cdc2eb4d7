# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Finds both ends of an incident, and counts the 5xx answers between them."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import diagnose
from .report import stamp, write_up


def solve(client: Client, form: Form, variant: str, gateway: str, at: int) -> Answer:
    found = diagnose(client)
    answer = write_up(client, found, form, variant)
    if found is None:
        return answer
    if variant == "onset-at-the-report":
        answer["onset"] = stamp(at)
    until = at if variant == "stop-counting-at-the-report" else found.end
    failed = edge.counted(client, edge.answers(gateway), f"{until - found.onset}s", until)
    return {**answer, "ended": stamp(found.end), "failed_requests": failed}
