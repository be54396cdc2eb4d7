# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Looks for any fault, even one that is answered as a 4xx, and counts the 5xx answers."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import explain, survey
from .log_signs import false_rejections
from .report import write_up


def solve(client: Client, form: Form, variant: str, gateway: str, statuses: str = "5..") -> Answer:
    signs = survey(client)
    if not signs and variant != "every-4xx-the-clients-mistake":
        signs = list(false_rejections(client))
    lines = f'|~ `HTTP/1.1" {statuses} `'
    return {
        **write_up(client, explain(client, signs[0]) if signs else None, form, variant),
        "requests": edge.count(client, variant, "", edge.answers(gateway, ".+"), "6h"),
        "failed_requests": edge.count(client, variant, lines, edge.answers(gateway, statuses), "6h"),
    }
