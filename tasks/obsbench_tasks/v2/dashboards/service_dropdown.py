# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, opening: str, variant: str) -> None:
    board = Dashboard.open(client, "Service vitals")
    dropdown = board.variable(
        "service",
        query="label_values(http_request_duration_seconds_count, job)",
        current={"text": opening, "value": opening},
    )
    seconds = 'sum(rate(http_request_duration_seconds_sum{job="$service"}[5m]))'
    requests = 'sum(rate(http_request_duration_seconds_count{job="$service"}[5m]))'
    latency = board.panel("Mean latency").set(query=f"{seconds} / {requests}")
    board.panel("CPU").set(query='sum(rate(container_cpu_usage_seconds_total{container="$service"}[5m]))')
    if variant != "loki-panel-left-behind":
        board.panel("Log lines in 5 minutes").set(
            query='sum(count_over_time({service_name="${service}"}[5m]))'
        )
    match variant:
        case "from-a-query-result":
            dropdown["query"] = {"query": "query_result(count by (service) (http_requests_total))"}
            dropdown["regex"] = '/service="([^"]+)"/'
        case "denominator-left-behind":
            latency.set(query=f"{seconds} / {requests.replace('$service', service)}")
        case "todays-services-by-name":
            jobs = client.prometheus.query("count by (job) (http_request_duration_seconds_count)")
            listed = "|".join(job.labels["job"] for job in jobs)
            dropdown["query"] = f'label_values(up{{job=~"{listed}"}}, job)'
        case "every-job":
            dropdown["query"] = "label_values(job)"
    board.save()
