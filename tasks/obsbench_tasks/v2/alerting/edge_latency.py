# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .rules import Rule


def solve(
    client: Client, title: str, gateway: str, limit: int, wait: int, severity: str, variant: str
) -> None:
    buckets = f'rate(http_request_duration_seconds_bucket{{job="{gateway}"}}[5m])'
    p95 = f"histogram_quantile(0.95, sum by (le) ({buckets}))"
    rule = Rule.new(client, title, "Platform", wait).fire(p95, above=limit / 1000).notify("platform-email")
    rule.json["labels"] = {"severity": severity}
    match variant:
        case "reduced-range-in-milliseconds":
            milliseconds = f"1000 * histogram_quantile(0.95, sum by (le, job) ({buckets}))"
            rule.fire(milliseconds, above=limit, instant=False, reducer="last")
        case "milliseconds-against-seconds":
            rule.fire(p95, above=limit)
        case "range-query-not-reduced":
            rule.fire(p95, above=limit / 1000, instant=False)
        case "no-pending-period":
            rule.wait(0)
        case "default-contact-point":
            del rule.json["notification_settings"]
    rule.save()
