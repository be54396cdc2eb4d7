# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, title: str, worker: str, warn: int, page: int, variant: str) -> None:
    lag = f'kafka_consumergroup_lag{{consumergroup="{worker}"}}'
    board = Dashboard.open(client, "Caches and queues")
    stat = board.add(title, "stat").set(query=f"sum({lag})", target={"instant": True})
    stat.set(thresholds={None: "green", warn: "orange", page: "red"})
    match variant:
        case "last-of-a-range":
            stat.set(query=f"sum by (consumergroup) ({lag})", target={"instant": False, "range": True})
            stat.set(thresholds={0: "dark-green", warn: "#EAB839", page: "semi-dark-red"})
        case "mean-of-the-range":
            stat.set(target={"instant": False}, reduce="mean")
        case "one-number-for-each-partition":
            stat.set(query=lag)
        case "highest-of-the-range":
            stat.set(query=f"max_over_time(sum({lag})[$__range:30s])")
        case "every-consumer-group":
            stat.set(query="sum(kafka_consumergroup_lag)")
        case "whichever-group-is-furthest-behind":
            stat.set(query="max(sum by (consumergroup) (kafka_consumergroup_lag))")
        case "red-too-early":
            stat.set(thresholds={None: "green", warn: "red"})
    board.save()
