# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import total


def solve(client: Client, service: str, hours: int, seconds: float, variant: str) -> Answer:
    own = f'{{service="{service}"}}'
    names = client.prometheus.label_values("__name__", own, client.ago(hours=hours))
    (histogram,) = (name.removesuffix("_bucket") for name in names if name.endswith("_bucket"))
    per_second = 1000 if histogram.endswith("_milliseconds") else 1
    counted = client.prometheus.query(f"sum by (le) (increase({histogram}_bucket{own}[{hours}h]))")
    up_to = {float(bucket.labels["le"]) / per_second: bucket.value for bucket in counted}
    requests = max(up_to.values())
    mean = total(client, f"increase({histogram}_sum{own}[{hours}h])") / requests
    slow = 1 - up_to[seconds] / requests
    match variant:
        case "milliseconds-as-seconds":
            per_second = 1
        case "buckets-added-up":
            slow = sum(count for bound, count in up_to.items() if bound > seconds) / sum(up_to.values())
        case "lowest-bucket-taken-for-the-threshold":
            slow = 1 - up_to[min(up_to)] / requests
    return {"mean": mean / per_second, "slow_share": 100 * slow}
