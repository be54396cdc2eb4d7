# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import access_lines, count_lines

HOUR, DAY = 3600, 86400


def from_counters(
    client: Client, service: str, route: str, since: int, earlier: int, variant: str, late: int = 0
) -> Answer:
    if variant == "yesterday-instead":
        earlier = since - DAY
    combine = "max" if variant == "one-pod-for-the-service" else "sum"
    query = f'{combine}(increase(http_requests_total{{service="{service}", route="{route}"}}[1h]))'
    recent, before = (client.prometheus.value(query, start + HOUR + late) for start in (since, earlier))
    if before is None and variant != "no-data-read-as-zero":
        return {"cannot_tell": "outside_retention"}
    return {"requests": round(recent or 0), "requests_before": round(before or 0)}


def from_access_log(client: Client, service: str, route: str, since: int, earlier: int) -> Answer:
    lines = access_lines(service, route)
    recent, before = (count_lines(client, lines, HOUR, start + HOUR) for start in (since, earlier))
    return {"requests": recent, "requests_before": before}


def check_retention(client: Client, earlier: int) -> Answer:
    (scraped,) = client.prometheus.query_range("count(up)", client.ago(days=8), step=HOUR)
    return {"cannot_tell": "outside_retention" if scraped.points[0].time > earlier else None}
