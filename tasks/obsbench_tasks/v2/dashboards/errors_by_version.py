# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .._helpers.request_counters import request_counters
from .editing import SEVERAL_OR_ALL, Dashboard

RUNNING = 'app_build_info{version=~"$version"}'
WITH_VERSION = "* on (pod) group_left (version)"


def solve(client: Client, service: str, title: str, variant: str) -> None:
    # A release may have renamed the counter.
    counters = request_counters(client, service, hours=1 if variant == "todays-metric-only" else 24)
    names = "|".join(counter.name for counter in counters)
    # The empty alternative keeps the series of the other counter, which lack this label.
    failures = ", ".join(counter.failed.replace('=~"', '=~"|') for counter in counters)
    served = f'{{__name__=~"{names}", job="{service}"}}'
    failed = f'{{__name__=~"{names}", job="{service}", {failures}}}'

    def share(each: str) -> str:
        """`each` has REQUESTS in place of a selector."""
        return " / ".join(each.replace("REQUESTS", requests) for requests in (failed, served))

    def total(requests: str) -> str:
        pods = RUNNING if variant == "only-pods-that-still-run" else f"last_over_time({RUNNING}[$__range])"
        return f"sum by (version) (increase({requests}[$__range]) {WITH_VERSION} {pods})"

    board = Dashboard.open(client, f"{service} releases")
    versions = f'label_values(app_build_info{{job="{service}"}}, version)'
    dropdown = board.variable("version", query=versions, **SEVERAL_OR_ALL)
    graph = board.add(title).set(legend="{{version}}", unit="percentunit")
    graph.set(query=share(f"sum by (version) (rate(REQUESTS[$__rate_interval]) {WITH_VERSION} {RUNNING})"))
    overall = f"({total(failed)} or 0 * {total(served)}) / {total(served)}"
    for name, query, unit in (
        ("Requests served", total(served), None),
        ("Failed overall", overall, "percentunit"),
    ):
        board.add(name, "bargauge").set(
            query=query, legend="{{version}}", target={"instant": True}, unit=unit
        )
    match variant:
        case "join-on-instance":
            builds = f'max by (instance, version) (app_build_info{{job="{service}", version=~"$version"}})'
            joined = (
                f"sum by (instance) (increase(REQUESTS[10m])) * on (instance) group_left (version) {builds}"
            )
            graph.set(
                query="100 * " + share(f"sum by (version) ({joined})"), legend="v{{version}}", unit="percent"
            )
        case "dropdown-loaded-once":
            dropdown["refresh"] = 1
        case "label-that-is-not-there":
            graph.set(query=share("sum by (version) (rate(REQUESTS[5m]))"))
        case "mean-of-the-pods":
            by_pod = share("sum by (pod) (rate(REQUESTS[5m]))")
            graph.set(query=f"avg by (version) ({by_pod} {WITH_VERSION} {RUNNING})")
    board.save()
