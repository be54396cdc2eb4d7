# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .rules import Rule


def solve(client: Client, title: str, folder: str, wait: int, variant: str) -> None:
    rule = Rule.new(client, title, folder, wait).fire("max by (job) (up)", below=1)
    match variant:
        case "count-of-dead-pods":
            rule.fire("count by (service) (up == 0)", above=0)
        case "zero-is-not-above-zero":
            rule.fire("max by (job) (up) == 0", above=0)
        case "one-for-each-pod":
            rule.fire("up", below=1)
        case "todays-services-by-name":
            jobs = "|".join(client.prometheus.label_values("job", "up"))
            rule.fire(f'max by (job) (up{{job=~"{jobs}"}})', below=1)
        case "no-data-while-all-is-well":
            rule.fire("count by (service) (up == 0)", above=0).json["noDataState"] = "NoData"
    rule.save()
