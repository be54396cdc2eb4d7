# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client, Series

from .counting import access_lines


def from_counters(client: Client, service: str, route: str, step: int = 60, window: str = "5m") -> Answer:
    own = f'service="{service}", route="{route}"'
    failed, answered = (
        f'sum(increase(http_requests_total{{{own}, status=~"{status}"}}[{window}]))'
        for status in ("5..", "...")
    )
    return _downtime(client.prometheus.query_range(f"{failed} / {answered}", client.ago(hours=6), step=step))


def from_access_log(client: Client, service: str, route: str) -> Answer:
    failed, answered = (
        f"sum(count_over_time({access_lines(service, route, status=status)} [5m]))"
        for status in ("5..", "...")
    )
    return _downtime(client.loki.query_range(f"{failed} / {answered}", client.ago(hours=6)))


def _downtime(ratios: list[Series]) -> Answer:
    over = [point.time for point in ratios[0].points if point.value > 0.1]
    return {"minutes": len(over), "first_minute": min(over, default=None)}
