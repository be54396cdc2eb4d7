# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Finds where a service's requests are counted: in its own metrics, or in the access log."""

import re

from obsbench_client import Client

_REQUEST_COUNTERS = re.compile(r"(?!tenant_).+_(requests|handled)_total|http_server_.+_count")


def total(client: Client, query: str, at: float | None = None) -> float:
    return sum(sample.value for sample in client.prometheus.query(query, at))


def request_counters(client: Client, service: str = ".+") -> list[str]:
    """The metrics that count served requests, whichever library exports them."""
    names = client.prometheus.label_values("__name__", f'{{service=~"{service}"}}', client.ago(days=1))
    return [name for name in names if _REQUEST_COUNTERS.fullmatch(name)]


def access_lines(service: str, *routes: str, status: str = r"\d+") -> str:
    """A log query. The log has paths, where an id, unlike a fixed segment, has a digit."""
    paths = "|".join(route.replace("{id}", r"[\w-]*\d[\w-]*") for route in routes)
    return rf'{{service_name="{service}", log_type="access"}} |~ ` ({paths})(\?\S*)? HTTP/1.1" {status} `'


def count_lines(client: Client, lines: str, seconds: int, at: float | None = None) -> float:
    return client.loki.value(f"sum(count_over_time({lines} [{seconds}s]))", at) or 0
