# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import count_lines, request_counters, total


def from_counters(client: Client, service: str, since: int, variant: str) -> Answer:
    (counter,) = request_counters(client, service)
    series, window = f'{counter}{{service="{service}"}}', f"{client.now - since}s"
    requests = f"increase({series}[{window}])"
    match variant:
        case "summed-before-the-increase":
            requests = f"increase(sum({series})[{window}:30s])"
        case "current-pods-only":
            requests += " and on (pod) up"
    restarts = f'increase(kube_pod_container_status_restarts_total{{container="{service}"}}[{window}])'
    return {"requests": round(total(client, requests)), "restarts": round(total(client, restarts))}


def from_callers_and_events(client: Client, service: str, since: int) -> Answer:
    seconds = client.now - since
    calls = f'increase(dependency_request_duration_seconds_count{{dependency="{service}"}}[{seconds}s])'
    unanswered = f'{{service_name=~".+"}} |= "connection reset" |= "{service}"'
    exits = f'{{service_name="kubernetes-events"}} |= "exited" |= "pod/{service}-"'
    return {
        "requests": round(total(client, calls) - count_lines(client, unanswered, seconds)),
        "restarts": count_lines(client, exits, seconds),
    }
