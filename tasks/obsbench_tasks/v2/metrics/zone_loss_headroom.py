# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(client: Client, zone: str, variant: str) -> Answer:
    # Only services and workers have a CPU quota.
    used = "rate(container_cpu_usage_seconds_total[10m]) and on (pod) container_cpu_cfs_periods_total"
    survives = f'and on (pod) up{{zone!="{zone}"}}'
    match variant:
        case "zones-from-nodes":
            survives = f'unless on (node) node_netstat_Tcp_RetransSegs{{zone="{zone}"}}'
        case "zone-matcher-on-series-without-one":
            survives = f'and on (pod) container_cpu_usage_seconds_total{{zone!="{zone}"}}'
        case "pods-from-build-info":
            survives = f'and on (pod) app_build_info{{zone!="{zone}"}}'
        case "load-lost-with-the-zone":
            used = f"{used} {survives}"
    limits = f'kube_pod_container_resource_limits{{resource="cpu"}} {survives}'
    shares = client.prometheus.query(f"sum by (container) ({used}) / sum by (container) ({limits})")
    top = max(shares, key=lambda share: share.value)
    return {"service": top.labels["container"], "cpu_used": 100 * top.value}
