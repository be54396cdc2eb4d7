# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .._helpers.request_counters import request_counters
from .rules import Rule


def solve(client: Client, service: str, limit: float, wait: int, variant: str) -> None:
    def total(metric: str, *matchers: str, function: str = "rate") -> str:
        selector = ", ".join((f'job="{service}"', *matchers))
        return f"sum({function}({metric}{{{selector}}}[5m]))"

    (counter,) = request_counters(client, service)
    failed, served = total(counter.name, 'outcome="SERVER_ERROR"'), total(counter.name)
    rule = Rule.open(client, "Payment failures").wait(wait)
    match variant:
        case "zero-when-absent":
            failed = f"({total(counter.name, counter.failed, function='increase')} or vector(0))"
            served = total(counter.name, function="increase")
            rule.json.update(noDataState="NoData", keep_firing_for="3m")
        case "counts-declined-cards":
            failed = total(counter.name, counter.unsuccessful)
        case "provider-errors-only":
            failed = total("dependency_request_errors_total")
            served = total("dependency_request_duration_seconds_count")
    rule.fire(f"100 * {failed} / {served}", above=5 if variant == "threshold-of-the-edge-rule" else limit)
    rule.save()
