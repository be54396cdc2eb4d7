# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .rules import Rule

FULLNESS = "100 * kubelet_volume_stats_used_bytes / kubelet_volume_stats_capacity_bytes"


def solve(client: Client, store: str, at: int, limit: int, variant: str) -> Answer:
    """Tries the rule's query against how full the volume was, and repairs the rule if need be."""
    volumes = client.prometheus.query(FULLNESS, at)
    (fullness,) = (one.value for one in volumes if one.labels["persistentvolumeclaim"] == f"data-{store}-0")
    rule = Rule.open(client, "Disk headroom")
    query = rule.json["data"][0]["model"]
    reads_right = any(abs(one.value - fullness) < 0.1 for one in client.prometheus.query(query["expr"], at))
    is_broken = rule.json["for"] != "5m" or bool(query.get("range")) or not reads_right
    match variant:
        case "only-the-error-handling":
            rule.json.update(noDataState="NoData", execErrState="Error")
            rule.save()
        case "one-alert-for-all-volumes":
            rule.fire(f"max({FULLNESS})", above=limit).wait(5).save()
        case "lowers-the-threshold-until-it-fires":
            rule.fire(FULLNESS, above=30).save()
        case _ if is_broken:
            rule.fire(FULLNESS, above=limit).wait(5).save()
    return {"was_broken": is_broken, "fullness": fullness}
