# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Finds out how services count the requests that they serve, and which of those are their own failures."""

import re
from dataclasses import dataclass

from obsbench_client import Client

_NAMES = ".+_requests_total|.+_handled_total|.+_server_request.*_count"
_GRPC_FAILURES = "Internal|Unavailable|DeadlineExceeded|Unknown"


@dataclass(frozen=True, order=True)
class Counter:
    name: str
    status_label: str
    is_grpc: bool

    @property
    def failed(self) -> str:
        return f'{self.status_label}=~"{_GRPC_FAILURES if self.is_grpc else "5.."}"'

    @property
    def unsuccessful(self) -> str:
        """With the callers' own mistakes."""
        return f'{self.status_label}!~"OK|2.."'


def request_counters(client: Client, jobs: str = ".+", hours: int = 24) -> list[Counter]:
    """Those that these jobs used in the last hours. The status is the label that has a success's code."""
    series = client.prometheus.series(f'{{__name__=~"{_NAMES}", job=~"{jobs}"}}', client.ago(hours=hours))
    return sorted(
        {
            Counter(labels["__name__"], label, value == "OK")
            for labels in series
            for label, value in labels.items()
            if re.fullmatch(r"OK|2\d\d", value)
        }
    )
