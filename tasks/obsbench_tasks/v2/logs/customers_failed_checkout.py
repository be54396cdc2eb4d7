# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from statistics import mode

from obsbench_client import Answer, Client, Line

from .reading import every_line, field


def solve(client: Client, route: str, since: int, until: int, now: int, variant: str) -> Answer:
    client = client.retrying(2)

    def answered(statuses: str, end: int) -> list[Line]:
        requests = f'{{log_type="access"}} |~ `"POST {route} HTTP/1.1" {statuses} `'
        return every_line(
            client, requests + ' | pattern `<_> - <user> [<_>] "<_>" <_> <_> "<app>" <_>`', since, end
        )

    failed = answered("5..", until)
    if variant != "only-the-5xx":
        failed += _wrongly_rejected(client, answered("400", until), since, until)
    succeeded = [] if variant == "those-who-came-back-too" else answered("2..", now)
    last_success = {line.labels["user"]: line.time for line in succeeded}
    lost = {line.labels["user"] for line in failed if line.time > last_success.get(line.labels["user"], 0)}
    return {"customers": sorted(lost)}


def _wrongly_rejected(client: Client, rejected: list[Line], since: int, until: int) -> list[Line]:
    """One app's 400s come in a run, between two switches of a flag on the service that rejects them."""
    app = mode(line.labels["app"] for line in rejected)
    of_app = [line for line in rejected if line.labels["app"] == app]
    request = field(of_app[len(of_app) // 2], "request_id")
    origin = client.loki.lines(
        f'{{service_name=~".+"}} |= "{request}" |= "rejected" != "dependency"', since, until
    )
    switches = client.loki.lines(
        f'{{service_name="{origin[0].labels["service_name"]}"}} |= " is now o"', since, until
    )
    return [line for line in of_app if switches[0].time < line.time < switches[-1].time]
