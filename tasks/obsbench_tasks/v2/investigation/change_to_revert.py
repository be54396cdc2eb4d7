# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Finds the harmful change, and the share of requests that missed the objective."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import diagnose
from .report import write_up


def solve(
    client: Client, form: Form, variant: str, at: int, bad: str = "status >= 500 or rt > 0.5"
) -> Answer:
    found = diagnose(client)
    answer = write_up(client, found, form, variant)
    if found and variant == "the-version-before":
        running = client.prometheus.query(f'app_build_info{{job="{found.sign.component}"}}', found.onset - 60)
        answer["evidence"] = running[0].labels["version"]
    share = edge.logged(client, f"{edge.PARSED} | {bad}", "15m", at) / edge.logged(client, "", "15m", at)
    return {**answer, "bad_share": 100 * share}
