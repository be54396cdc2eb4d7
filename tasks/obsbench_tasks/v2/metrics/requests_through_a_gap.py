# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import access_lines, count_lines, request_counters, total

# As the notes on the Edge overview dashboard say.
REQUESTS_A_TRACE = 8


def solve(client: Client, service: str, since: int, until: int, variant: str) -> Answer:
    calls, spent = (
        f'dependency_request_duration_seconds_{part}{{dependency="{service}"}}' for part in ("count", "sum")
    )
    counted = client.prometheus.query(f"sum by (service) (increase({calls}[{until - since}s]))", until)
    by_caller = {one.labels["service"]: one.value for one in counted}
    match variant:
        case "from-callers":
            unscraped = {one.labels.get("service") for one in client.prometheus.query("up == 0", until)}
            requests = sum(
                _logged_calls(client, caller, service, since, until) if caller in unscraped else count
                for caller, count in by_caller.items()
            )
        case "sampled-spans-scaled-up":
            spans = f'{{resource.service.name = "{service}" && kind = server}} | count_over_time()'
            requests = REQUESTS_A_TRACE * client.tempo.query(spans, since, until)[0].value
        case "callers-counters-as-they-are":
            requests = sum(by_caller.values())
        case "one-caller-of-several":
            requests = max(by_caller.values())
        case "its-own-counters" | "declined-at-the-gap":
            (counter,) = request_counters(client, service)
            requests = total(client, f'increase({counter}{{service="{service}"}}[{until - since}s])', until)
    mean = total(client, f"increase({spent}[12h])", since) / total(client, f"increase({calls}[12h])", since)
    return {"requests": round(requests), "mean_call": mean}


def _logged_calls(client: Client, caller: str, service: str, since: int, until: int) -> float:
    """Traces show which of the caller's routes call the service, and its access log counts them."""
    calling = f'{{resource.service.name = "{caller}" && span.peer.service = "{service}"}} < {{kind = server}}'
    found = client.tempo.query(f"{calling} | count_over_time() by (span.http.route)", since, until)
    routes = [one.labels["span.http.route"] for one in found]
    return count_lines(client, access_lines(caller, *routes), until - since, until)
