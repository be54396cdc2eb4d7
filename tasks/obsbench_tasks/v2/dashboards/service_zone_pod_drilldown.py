# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import SEVERAL_OR_ALL, Dashboard

USAGE = "container_cpu_usage_seconds_total"
CPU = f'rate({USAGE}{{pod=~"$pod"}}[$__rate_interval])'
# Containers' metrics have no zone, and `up` has.
PLACED = 'up{service="$service", zone=~"$zone"}'
WITH_ZONE = "* on (pod) group_left (zone)"


def solve(client: Client, title: str, folder: str, opening: str, variant: str) -> None:
    board = Dashboard.new(client, title, folder)
    service = board.variable(
        "service", query="label_values(app_build_info, service)", current={"value": opening}
    )
    zone = board.variable("zone", query='label_values(up{service="$service"}, zone)', **SEVERAL_OR_ALL)
    pod = board.variable("pod", query=f"label_values({PLACED}, pod)", **SEVERAL_OR_ALL)
    by_pod = board.add("CPU by pod").set(query=f"sum by (pod) ({CPU})", legend="{{pod}}")
    by_zone = board.add("CPU by zone").set(legend="{{zone}}")
    # `up` is 0 for a pod whose scrape failed, which still runs.
    by_zone.set(query=f"sum by (zone) ({CPU} {WITH_ZONE} (1 + 0 * {PLACED}))")
    memory = f'sum(container_memory_working_set_bytes{{pod=~"$pod"}} and on (pod) {PLACED})'
    board.add("Memory", "stat").set(query=memory, unit="bytes")
    match variant:
        case "wildcard-and-a-join":
            zone["allValue"] = pod["allValue"] = ".*"
            placed = 'count by (pod, zone) (up{job="$service", zone=~"$zone"})'
            by_pod.set(
                query=f'rate({USAGE}{{pod=~"$pod"}}[5m]) {WITH_ZONE} {placed}', legend="{{pod}} ({{zone}})"
            )
        case "wildcard-forgets-the-zone":
            pod["allValue"] = ".*"
            by_pod.set(query=f'sum by (pod) (rate({USAGE}{{container="$service", pod=~"$pod"}}[5m]))')
        case "zone-on-a-metric-without-it":
            by_pod.set(query=f'sum by (pod) (rate({USAGE}{{zone=~"$zone", pod=~"$pod"}}[5m]))')
        case "zones-of-every-service":
            zone["query"] = "label_values(up, zone)"
        case "stores-among-the-services":
            service["query"] = "label_values(up, service)"
        case "times-up":
            by_zone.set(query=f"sum by (zone) ({CPU} {WITH_ZONE} up)")
    board.save()
