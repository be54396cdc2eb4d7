# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import access_lines, count_lines, total


def solve(
    client: Client, service: str, route: str, target: float, variant: str, against: str = "5.."
) -> Answer:
    def answered(status: str) -> float:
        if variant == "from-access-log":
            return count_lines(client, access_lines(service, route, status=status), 86400)
        series = f'http_requests_total{{service="{service}", route="{route}", status=~"{status}"}}'
        return total(client, f"increase({series}[24h])")

    bad, requests = answered(against), answered("...")
    if variant == "budget-of-all-routes":
        requests = total(client, f'increase(http_requests_total{{service="{service}"}}[24h])')
    budget = requests if variant == "error-ratio-for-budget" else requests * (100 - target) / 100
    return {"bad_requests": round(bad), "budget_spent": 100 * bad / budget}
