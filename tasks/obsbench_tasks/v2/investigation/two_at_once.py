# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault that fails requests and the one that delays them, each by itself."""

from obsbench_client import Answer, Client, Form

from . import edge
from .diagnosis import explain, survey
from .report import findings, write_up


def solve(client: Client, form: Form, variant: str, gateway: str, route: str) -> Answer:
    signs = survey(client)
    failing = explain(client, next(sign for sign in signs if sign.fails_requests))
    late = explain(client, next(sign for sign in signs if not sign.fails_requests))
    answer = write_up(client, failing, form, variant)
    answer |= {f"other_{field}": value for field, value in findings(client, late, variant).items()}
    if variant == "one-onset-for-both":
        answer["other_onset"] = answer["onset"]
    lines, series = edge.on_route(route, "5.."), edge.answers(gateway, route=route)
    return {**answer, "failed_requests": edge.count(client, variant, lines, series, "6h")}
