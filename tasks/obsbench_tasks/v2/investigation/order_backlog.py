# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Diagnoses the fault, and reads the largest lag."""

from obsbench_client import Answer, Client, Form

from .report import report


def solve(client: Client, form: Form, variant: str, at: int, per: str = "consumergroup") -> Answer:
    lag = client.prometheus.value(f"max(sum by ({per}) (kafka_consumergroup_lag))", at)
    return {**report(client, form, variant), "waiting": lag}
