# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, provider: str, title: str, folder: str, variant: str) -> None:
    own = f'job="{service}", pod=~"$pod"'
    count = "http_server_requests_seconds_count"
    p95 = f"histogram_quantile(0.95, sum by (le) (rate(http_server_requests_seconds_bucket{{{own}}}[5m])))"
    failed_calls = f'dependency_request_errors_total{{{own}, dependency="{provider}"}}'
    usage = f'container_cpu_usage_seconds_total{{container="{service}", pod=~"$pod"}}'

    board = Dashboard.open(client, "Payments")
    board.json["title"] = title
    board.move_to(folder)
    board.variable("pod", query=f'label_values(up{{job="{service}"}}, pod)')
    board.panel("Requests").set(query=f"60 * sum(rate({count}{{{own}}}[5m]))")
    latency = board.panel("p95 latency").set(query=f"1000 * {p95}")
    failures = board.panel("Provider failures").set(
        source=None if variant == "datasource-that-is-gone" else "prometheus",
        query=f"sum(rate({failed_calls}[$__rate_interval])) or vector(0)",
    )
    cpu = board.panel("CPU by pod").set(query=f"sum by (pod) (rate({usage}[5m]))", legend="{{pod}}")
    declined = board.panel("Cards declined").set(
        query=f'sum(increase({count}{{{own}, outcome="CLIENT_ERROR"}}[$__range]))', target={"instant": True}
    )
    match variant:
        case "own-errors-for-the-provider":
            failures.set(query=f'sum(rate({count}{{{own}, outcome!="SUCCESS"}}[5m]))')
        case "seconds-under-a-line-in-milliseconds":
            latency.set(query=p95, unit="s")
        case "all-is-the-whole-cluster":
            cpu.set(query='sum by (pod) (rate(container_cpu_usage_seconds_total{pod=~"$pod"}[5m]))')
        case "still-adds-up-the-steps":
            declined.set(target={"instant": False})
        case "a-copy-under-a-new-uid":
            board.json.update(id=None, uid=None)
    board.save()
