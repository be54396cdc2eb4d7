"""The ways in which teams name and label the metrics of the requests that they serve."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class MetricConvention:
    """Without a `counter`, the histogram has the status label, and its `_count` counts requests."""

    name: str
    counter: str
    histogram: str
    route_label: str
    status_label: str
    method_label: str = ""
    # The histogram's units in a second.
    per_second: int = 1


PROMETHEUS = MetricConvention(
    "prometheus", "http_requests_total", "http_request_duration_seconds", "route", "status", "method"
)
MICROMETER = MetricConvention("micrometer", "", "http_server_requests_seconds", "uri", "status", "method")
LEGACY = MetricConvention(
    "legacy", "api_requests_total", "api_request_latency_milliseconds", "handler", "code", per_second=1000
)
GRPC = MetricConvention(
    "grpc",
    "grpc_server_handled_total",
    "grpc_server_handling_seconds",
    "grpc_method",
    "grpc_code",
    "grpc_service",
)
OPENTELEMETRY = MetricConvention(
    "opentelemetry",
    "",
    "http_server_request_duration_seconds",
    "http_route",
    "http_response_status_code",
    "http_request_method",
)
WORKER = MetricConvention(
    "worker", "messages_processed_total", "message_processing_seconds", "topic", "result"
)


def in_house(team: str, unit: str, route_label: str, status_label: str) -> MetricConvention:
    """A library that a team wrote for itself. `unit` is `seconds` or `milliseconds`."""
    return MetricConvention(
        "in-house",
        f"{team}_requests_total",
        f"{team}_request_duration_{unit}",
        route_label,
        status_label,
        per_second=1000 if unit == "milliseconds" else 1,
    )
