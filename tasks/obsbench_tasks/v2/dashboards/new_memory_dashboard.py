# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard


def solve(client: Client, service: str, folder: str, variant: str) -> None:
    memory = f'container_memory_working_set_bytes{{container="{service}"}}'
    board = Dashboard.new(client, f"{service} sizing", folder)
    graph = board.add("Memory per pod").set(
        query=memory,
        legend=None if variant == "raw-legend" else "{{pod}}",
        unit=None if variant == "no-unit" else "bytes",
    )
    match variant:
        case "mebibytes":
            graph.json["title"] = "memory per Pod"
            graph.set(query=f"max by (pod) ({memory}) / 1024 / 1024", legend="__auto", unit="mbytes")
        case "limit-for-usage":
            graph.set(query=f'kube_pod_container_resource_limits{{container="{service}", resource="memory"}}')
        case "no-folder":
            board.folder_uid = None
    board.save()
