# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import SEVERAL_OR_ALL, Dashboard

DISK = (
    'kubelet_volume_stats_used_bytes{persistentvolumeclaim="data-$database-0"}'
    " / kubelet_volume_stats_capacity_bytes"
)
OPEN = 'pg_stat_database_numbackends{job="$database"}'
ALLOWED = 'pg_settings_max_connections{job="$database"}'
POOLS = 'max by (service) (db_pool_connections_in_use{pool="$database"} / db_pool_connections_max)'
SECONDS = 'pg_stat_statements_seconds_total{job="$database"}'
MEAN_TIME = f"rate({SECONDS}[$__rate_interval]) / rate(pg_stat_statements_calls_total[$__rate_interval])"


def solve(client: Client, title: str, warn: int, page: int, variant: str) -> None:
    board = Dashboard.new(client, title, "Data stores")
    board.variable("database", query="label_values(pg_settings_max_connections, job)", **SEVERAL_OR_ALL)
    row = board.add("Server $database", "row")
    row.json["repeat"] = "database"
    disk = board.add("Disk", "gauge").set(query=f"100 * {DISK}", unit="percent")
    disk.set(thresholds={None: "green", warn: "orange", page: "red"})
    connections = board.add("Connections").set(query=f"sum({OPEN}) / sum({ALLOWED})", unit="percentunit")
    board.add("Client pools").set(query=POOLS, legend="{{service}}", unit="percentunit")
    statements = board.add("Heaviest statements").set(legend="{{query}}", unit="s")
    statements.set(query=f"{MEAN_TIME} and topk(2, rate({SECONDS}[$__range] @ ${{__to:date:seconds}}))")
    match variant:
        case "ratio-with-relative-thresholds":
            row.json["title"] = "Server: ${database}"
            disk.set(query=DISK.replace('="data-$database-0"', '=~"data-${database}-.*"'), unit="percentunit")
            disk.set(defaults={"min": 0, "max": 1, "thresholds": {"mode": "percentage"}})
            board.collapse(row)
        case "row-does-not-repeat":
            del row.json["repeat"]
        case "percent-thresholds-on-a-ratio":
            disk.set(query=DISK, unit="percentunit")
        case "labels-do-not-match":
            connections.set(query=f"{OPEN} / {ALLOWED}")
        case "top-two-of-each-step":
            statements.set(query=f"{MEAN_TIME} and topk(2, rate({SECONDS}[5m]))")
    board.save()
