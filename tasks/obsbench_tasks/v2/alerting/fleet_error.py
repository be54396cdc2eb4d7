# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .._helpers.request_counters import Counter, request_counters
from .rules import Rule


def solve(client: Client, title: str, limit: int, wait: int, variant: str) -> None:
    def own_share(counter: Counter) -> str:
        served = f"sum by (service) (rate({counter.name}[5m]))"
        failed = f"sum by (service) (rate({counter.name}{{{counter.failed}}}[5m]))"
        busy = served if variant == "zero-over-zero-hides-the-callers" else f"{served} > 0"
        return f"({failed} or 0 * {served}) / ({busy})"

    counters = request_counters(client)
    callers = f"{_calls('errors_total')} / {_calls('duration_seconds_count')}"
    fallback = f"({callers} and on (service) last_over_time(app_build_info[1d]))"
    match variant:
        case "misses-the-service-without-a-counter":
            counters = [counter for counter in counters if counter.name.endswith("_total")]
        case "only-services-that-are-scraped-now":
            fallback = f"({callers} and on (service) app_build_info)"
        case "third-parties-too":
            fallback = callers
    views = [own_share(counter) for counter in counters]
    if variant != "misses-the-service-without-a-counter":
        views.append(fallback)
    share, rule = " or ".join(views), Rule.new(client, title, "Services", wait)
    if variant == "threshold-in-the-query":
        rule.fire(f"({share}) > {limit / 100}", above=0)
    else:
        rule.fire(share, above=limit / (50 if variant == "another-threshold" else 100))
    rule.save()


def _calls(series: str) -> str:
    """By the service that was called."""
    rate = f"rate(dependency_request_{series}[5m])"
    return f'sum by (service) (label_replace({rate}, "service", "$1", "dependency", "(.+)"))'
