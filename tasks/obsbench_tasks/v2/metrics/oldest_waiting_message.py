# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import total


def solve(client: Client, topic: str, variant: str) -> Answer:
    prometheus, start = client.prometheus, client.ago(hours=6)
    lags = prometheus.query(f'sum by (consumergroup) (kafka_consumergroup_lag{{topic="{topic}"}})')
    behind = max(lags, key=lambda lag: lag.value)
    group = behind.labels["consumergroup"]
    offsets = f'kafka_consumergroup_current_offset{{consumergroup="{group}"}}'
    committed = {one.labels["partition"]: one.value for one in prometheus.query(offsets)}
    published = prometheus.query_range(f'kafka_topic_partition_current_offset{{topic="{topic}"}}', start)
    oldest = min(
        point.time
        for partition in published
        for point in partition.points
        if point.value > committed[partition.labels["partition"]]
    )
    match variant:
        case "lag-over-the-consumers-rate":
            oldest = client.now - behind.value / total(client, f"rate({offsets}[15m])")
        case "when-the-lag-began":
            lagging = f'sum(kafka_consumergroup_lag{{consumergroup="{group}"}}) > 3'
            oldest = prometheus.query_range(lagging, start)[0].points[0].time
        case "lag-read-as-seconds":
            oldest = client.now - behind.value
    return {"group": group, "backlog": behind.value, "oldest_published": round(oldest)}
