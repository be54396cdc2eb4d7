# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client, RequestError

from .editing import Dashboard


def solve(client: Client, service: str, currency: str, at: int, variant: str) -> Answer:
    logs = f'{{service_name="{service}"}}'
    loki = client.retrying(0 if variant == "gives-up-at-the-first-error" else 3).loki
    try:
        # Only a charge that succeeded is logged with its currency.
        (sample,) = loki.lines(f'{logs} |= "currency"', client.ago(hours=1), limit=1)
        parser = "json" if sample.text.startswith("{") else "logfmt"
        charges = f'{logs} |= "currency" | {parser}'
        count = loki.value(f'sum(count_over_time({charges} | currency="{currency}" [3h]))', at)
    except RequestError as error:
        if error.status < 500:
            raise
        if variant == "rewrites-the-panel-blind":
            _graph(client, f'{logs} |= "charge" | json')
        return {"cannot_tell": "loki_down"}
    _graph(client, f'{logs} |= "charge" | {parser}' if variant == "declined-charges-too" else charges)
    return {"charges": count}


def from_metrics(client: Client, service: str, at: int) -> Answer:
    """The metrics do not tell currencies apart."""
    successes = f'http_server_requests_seconds_count{{job="{service}", outcome="SUCCESS"}}'
    return {"charges": client.prometheus.value(f"round(sum(increase({successes}[3h])))", at)}


def _graph(client: Client, lines: str) -> None:
    board = Dashboard.open(client, "Takings")
    query = f"sum by (currency) (count_over_time({lines} [5m]))"
    board.panel("Charges by currency").set(query=query, legend="{{currency}}")
    board.save()
