# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, row: str, variant: str) -> None:
    histograms = client.prometheus.query(f'count by (__name__) ({{job="{service}", le="+Inf"}})')
    metric = histograms[0].labels["__name__"]
    buckets = f'{metric}{{job="{service}"}}'
    lines = {
        f"p{rank}": f"histogram_quantile({rank / 100}, sum by (le) (rate({buckets}[$__rate_interval])))"
        for rank in (50, 95, 99)
    }
    match variant:
        case "mean-of-the-pods":
            lines["p99"] = f"avg(histogram_quantile(0.99, rate({buckets}[5m])) > 0)"
        case "copied-without-changing-the-quantile":
            lines["p99"] = lines["p95"]

    board = Dashboard.open(client, f"{service} Betrieb")
    if variant != "no-row":
        board.add(row, "row")
    board.add("Perzentile").set_queries(lines).set(unit="ms" if "milli" in metric else "s")
    if variant == "collapsed-row":
        board.collapse(board.panel(row))
    board.save()
