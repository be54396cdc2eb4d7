# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .._helpers.request_counters import Counter, request_counters
from .editing import Dashboard


def solve(
    client: Client, board: str, title: str, plain: str, other: str, legacy: str, java: str, variant: str
) -> None:
    # A release may have renamed a service's counter during the day.
    counters = {job: request_counters(client, job) for job in (plain, other, legacy, java)}

    def total(job: str, used: list[Counter], window: str, part: str = "") -> str:
        def matchers(counter: Counter) -> str:
            parts = {"failed": counter.failed, "unsuccessful": counter.unsuccessful}
            parts["the rest"] = counter.failed.replace("=~", "!~")
            return f'job="{job}", {parts[part]}' if part else f'job="{job}"'

        each = " or ".join(f"increase({one.name}{{{matchers(one)}}}[{window}])" for one in used)
        return f"sum by (job) ({each})"

    def percent(job: str, used: list[Counter], window: str = "$__rate_interval", part: str = "failed") -> str:
        return f"100 * {total(job, used, window, part)} / {total(job, used, window)}"

    def overall(job: str, used: list[Counter]) -> str:
        served = total(job, used, "$__range")
        return f"({total(job, used, '$__range', 'failed')} or 0 * {served}) / {served}"

    def p95(unit: str) -> str:
        buckets = f'{{__name__=~".+_{unit}_bucket", job=~"{"|".join(counters)}"}}'
        return f"histogram_quantile(0.95, sum by (job, le) (rate({buckets}[5m])))"

    shares = {job: percent(job, used) for job, used in counters.items()}
    period = " or ".join(overall(job, used) for job, used in counters.items())
    latency = f"{p95('seconds')} or {p95('milliseconds')} / 1000"
    match variant:
        case "one-minus-the-rest":
            shares[plain] = f"100 - {percent(plain, counters[plain], '10m', 'the rest')}"
        case "every-code-but-ok":
            shares = {job: percent(job, used, part="unsuccessful") for job, used in counters.items()}
        case "todays-metric-only":
            shares[legacy] = percent(legacy, request_counters(client, legacy, hours=1))
        case "old-name-or-else-the-new":
            period = " or ".join(overall(job, [one]) for job, used in counters.items() for one in used)
        case "new-name-or-else-the-old":
            period = " or ".join(overall(job, [one]) for job, used in counters.items() for one in used[::-1])
        case "milliseconds-as-seconds":
            latency = f"{p95('seconds')} or {p95('milliseconds')}"

    dashboard = Dashboard.open(client, board)
    dashboard.add(title).set_queries(shares).set(unit="percent")
    bars = dashboard.add("Whole period", "bargauge")
    bars.set(query=period, legend="{{job}}", target={"instant": True}, unit="percentunit")
    dashboard.add("Response time").set(query=latency, legend="{{job}}", unit="s")
    dashboard.save()
