# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard, Json

SERVICE = 'resource.service.name="$service"'


def solve(client: Client, title: str, slow: int, variant: str) -> None:
    search: Json = {"queryType": "traceql", "query": f"{{{SERVICE} && kind=server && duration > {slow}ms}}"}
    match variant:
        case "search-builder":
            service = {
                "id": "service-name",
                "scope": "resource",
                "tag": "service.name",
                "valueType": "string",
            }
            duration = {"id": "min-duration", "tag": "duration", "valueType": "duration"}
            filters = [
                {**service, "operator": "=", "value": ["$service"]},
                {**duration, "operator": ">", "value": f"{slow}ms"},
            ]
            search = {"queryType": "traceqlSearch", "limit": 10, "filters": filters}
        case "whole-trace-duration":
            search["query"] = f"{{{SERVICE} && traceDuration > {slow}ms}}"
        case "any-slow-span-in-the-trace":
            search["query"] = f"{{{SERVICE}}} && {{duration > {slow}ms}}"
    board = Dashboard.open(client, "HTTP services")
    board.add(title, "table").set(source="tempo", target=search)
    board.save()
