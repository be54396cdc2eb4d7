# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Measures requests at the entry service, from its access log or its metrics."""

from obsbench_client import Client

FAILED = '|= `HTTP/1.1" 5`'
PARSED = '| regexp `" (?P<status>\\d+) .* rt=(?P<rt>[0-9.]+)`'
# Without the copies that a second collector sends.
ACCESS_LOG = '{log_type="access", collector=""}'


def on_route(route: str, statuses: str = "...") -> str:
    """A line filter. An id has a digit, which tells it from the last word of another route."""
    path = route.replace("{id}", "[^ /]*[0-9]")
    return f'|~ ` {path}(\\?[^ ]*)? HTTP/1.1" {statuses} `'


def logged(client: Client, lines: str, span: str, at: float | None = None) -> int:
    return round(client.loki.value(f"sum(count_over_time({ACCESS_LOG} {lines} [{span}]))", at) or 0)


def counted(client: Client, series: str, span: str, at: float | None = None) -> int:
    return round(client.prometheus.value(f"sum(increase({series}[{span}]))", at) or 0)


def count(client: Client, variant: str, lines: str, series: str, span: str, at: float | None = None) -> int:
    """Where lines may be shipped twice and a pod may be unscraped. Two mistakes trust the wrong signal."""
    if variant == "trust-the-counters":
        return counted(client, series, span, at)
    if variant == "trust-the-line-count":
        return round(
            client.loki.value(f'sum(count_over_time({{log_type="access"}} {lines} [{span}]))', at) or 0
        )
    return logged(client, lines, span, at)


def answers(gateway: str, statuses: str = "5..", route: str = "") -> str:
    of_route = f', route="{route}"' if route else ""
    return f'http_requests_total{{service="{gateway}", status=~"{statuses}"{of_route}}}'


def error_share(client: Client, gateway: str, span: str, at: float | None = None) -> float:
    return (
        100 * counted(client, answers(gateway), span, at) / counted(client, answers(gateway, ".+"), span, at)
    )


def slower_than(client: Client, gateway: str, bound: str, span: str, at: float) -> int:
    """`bound` is a bucket's, as its label spells it."""
    bucket = f'http_request_duration_seconds_bucket{{service="{gateway}", le="{{}}"}}'
    every, quick = (counted(client, bucket.replace("{}", le), span, at) for le in ("+Inf", bound))
    return every - quick
