# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, title: str, variant: str) -> None:
    requests = f'http_requests_total{{job="{service}"}}'
    board = Dashboard.open(client, f"{service} overview")
    graph = board.add(title).set(
        query=f"sum by (route) (rate({requests}[$__rate_interval]))", legend="{{route}}", unit="reqps"
    )
    match variant:
        case "histogram-count-with-method":
            count = f'http_request_duration_seconds_count{{service="{service}"}}'
            query = f"sum by (method, route) (increase({count}[10m])) / 600"
            graph.set(query=query, legend="{{method}} {{route}}", unit="short")
        case "every-service":
            graph.set(query="sum by (route) (rate(http_requests_total[5m]))")
        case "not-summed-over-pods":
            graph.set(query=f"rate({requests}[5m])")
        case "window-of-one-scrape":
            graph.set(query=f"sum by (route) (rate({requests}[$__interval]))")
        case "replaces-the-other-panels":
            board.json["panels"] = [graph.json]
    board.save()
