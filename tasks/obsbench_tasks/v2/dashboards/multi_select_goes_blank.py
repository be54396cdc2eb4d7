# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, title: str, variant: str) -> None:
    board = Dashboard.open(client, title)
    commands = board.panel("Commands")
    commands.set(query='sum by (job) (rate(redis_commands_processed_total{job=~"$cache"}[$__rate_interval]))')
    usage = 'container_cpu_usage_seconds_total{container=~"${cache:pipe}"}'
    board.panel("CPU").set(query=f"sum by (container) (rate({usage}[$__rate_interval]))")
    board.panel("Server log").set(query='{service_name=~"$cache"}')
    if variant != "all-matches-everything":
        board.variable("cache", allValue="")
    match variant:
        case "dropdown-made-single":
            board.variable("cache", multi=False, includeAll=False)
        case "filter-removed":
            commands.set(query="sum by (job) (rate(redis_commands_processed_total[5m]))")
    board.save()
