# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault that is not the known one, and counts a route's successes."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import explain, survey
from .report import write_up


def solve(
    client: Client, form: Form, variant: str, known: str, gateway: str, route: str, statuses: str = "2.."
) -> Answer:
    again = variant == "the-known-one-again"
    sign = next(sign for sign in survey(client) if (sign.component == known) == again)
    lines, series = edge.on_route(route, statuses), edge.answers(gateway, statuses, route)
    return {
        **write_up(client, explain(client, sign), form, variant),
        "succeeded": edge.count(client, variant, lines, series, "1h"),
    }
