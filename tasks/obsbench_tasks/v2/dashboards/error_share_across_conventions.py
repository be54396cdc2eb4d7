# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard

CURRENT_COUNTERS = "http_requests_total|grpc_server_handled_total|http_server_requests_seconds_count"
# The legacy service was on this one until a deploy during the day.
OLD_COUNTER = "api_requests_total"
GRPC_FAILED = 'grpc_code!~"OK|Unauthenticated|FailedPrecondition"'
# A matcher on a label that a series lacks keeps that series, so this serves every convention.
FAILED = f'status!~"[1-4]..", code!~"[1-4]..", {GRPC_FAILED}'


def solve(client: Client, title: str, plain: str, grpc: str, legacy: str, java: str, variant: str) -> None:
    jobs = f'job=~"{plain}|{grpc}|{legacy}|{java}"'

    def total(counters: str, matchers: str = jobs) -> str:
        return f'sum by (job) (increase({{__name__=~"{counters}", {matchers}}}[$__range]))'

    def p95(unit: str) -> str:
        buckets = f'{{__name__=~".+_{unit}_bucket", {jobs}}}'
        return f"histogram_quantile(0.95, sum by (job, le) (rate({buckets}[5m])))"

    http, grpc_calls = ("http_requests_total", 'status=~"5.."'), "grpc_server_handled_total"
    shares = {
        "{{job}}": _percent("job", plain, http),
        "{{job}} (gRPC)": _percent("job", grpc, (grpc_calls, GRPC_FAILED)),
        "{{service}}": _percent("service", legacy, (OLD_COUNTER, 'code=~"5.."'), http),
        "{{job}} (Java)": _percent(
            "job", java, ("http_server_requests_seconds_count", 'outcome="SERVER_ERROR"')
        ),
    }
    every_counter, failing = f"{CURRENT_COUNTERS}|{OLD_COUNTER}", f"{jobs}, {FAILED}"
    served = total(every_counter)
    period = f"({total(every_counter, failing)} or 0 * {served}) / {served}"
    latency = f"{p95('seconds')} or {p95('milliseconds')} / 1000"
    match variant:
        case "one-minus-the-rest":
            good = _percent("job", plain, ("http_requests_total", 'status!~"5.."'), window="10m")
            shares["{{job}}"] = f"100 - {good}"
        case "every-code-but-ok":
            shares["{{job}} (gRPC)"] = _percent("job", grpc, (grpc_calls, 'grpc_code!="OK"'))
        case "todays-metric-only":
            shares["{{service}}"] = _percent("service", legacy, http)
        case "one-name-or-the-other":
            period = " or ".join(
                f"{total(one, failing)} / {total(one)}" for one in (OLD_COUNTER, CURRENT_COUNTERS)
            )
        case "milliseconds-as-seconds":
            latency = f"{p95('seconds')} or {p95('milliseconds')}"

    board = Dashboard.open(client, "Purchase funnel")
    board.add(title).set_queries(shares).set(unit="percent")
    bars = board.add("Whole period", "bargauge")
    bars.set(query=period, legend="{{job}}", target={"instant": True}, unit="percentunit")
    board.add("Response time").set(query=latency, legend="{{job}}", unit="s")
    board.save()


def _percent(by: str, job: str, *counters: tuple[str, str], window: str = "$__rate_interval") -> str:
    """Each counter comes with the matcher for its part of the whole."""
    part = " or ".join(f'rate({name}{{job="{job}", {matcher}}}[{window}])' for name, matcher in counters)
    whole = " or ".join(f'rate({name}{{job="{job}"}}[{window}])' for name, _ in counters)
    return f"100 * sum by ({by}) ({part}) / sum by ({by}) ({whole})"
