# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .rules import Rule


def solve(client: Client, limit: int, wait: int, variant: str) -> None:
    rule = Rule.open(client, "Consumer lag").wait(wait)
    rule.json["isPaused"] = variant == "still-paused"
    if variant != "old-threshold":
        rule.fire("sum by (consumergroup) (kafka_consumergroup_lag)", above=limit)
    if variant == "contact-point-lost":
        rule.json["notification_settings"] = None
    rule.save()
