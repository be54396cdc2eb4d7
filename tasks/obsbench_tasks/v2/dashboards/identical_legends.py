# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, variant: str) -> None:
    usage = f'container_cpu_usage_seconds_total{{container="{service}"}}'
    board = Dashboard.open(client, f"{service} internals")
    calls = board.panel("Calls to each dependency")
    cpu = board.panel("CPU of each pod").set(legend="{{pod}}")
    if variant == "display-names":
        calls.set(defaults={"displayName": "${__field.labels.dependency}"})
        cpu.set(query=f"irate({usage}[5m])")
    else:
        calls.set(legend="__auto" if variant == "automatic-legend" else "{{dependency}}")
        if variant != "legend-without-the-grouping":
            cpu.set(query=f"sum by (pod) (rate({usage}[5m]))")
    board.save()
