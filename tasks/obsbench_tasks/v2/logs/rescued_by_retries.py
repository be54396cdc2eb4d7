# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .reading import every_line, field


def solve(client: Client, service: str, dependency: str, until: int, variant: str) -> Answer:
    def request_ids(message: str, about: str = dependency) -> list[str]:
        lines = every_line(client, f'{{service_name="{service}"}} |= "{message}"', until - 600, until)
        if variant != "every-line-an-attempt":
            lines = list({line.text: line for line in lines}.values())
        return [field(line, "request_id|reqId") for line in lines if field(line, "dependency") == about]

    retried, lost = request_ids("call failed"), request_ids("request failed")
    hit = {*retried, *lost}
    rescued = hit if variant == "every-retried-request-rescued" else hit - set(lost)
    if variant == "rescues-from-success-lines":
        rescued = hit.intersection(request_ids("request completed", about=""))
    return {
        "requests_hit": len(retried if variant == "lines-for-requests" else hit),
        "requests_rescued": len(rescued),
        "failed_attempts": len(retried if variant == "last-attempts-forgotten" else retried + lost),
    }
