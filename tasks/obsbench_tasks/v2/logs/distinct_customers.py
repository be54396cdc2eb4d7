# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(
    client: Client, service: str, route: str, since: int, until: int, variant: str, who: str = "user"
) -> Answer:
    path = route.replace("{id}", "[^/]*[0-9]") + "([?].*)?"
    failures = (
        f'{{service_name="{service}", log_type="access"}}'
        f' | pattern `<address> - <user> [<_>] "<_> <path> <_>" <status> <_>`'
        f' | path =~ "{path}" | status >= 500'
    )
    groups = client.loki.query(f"sum by ({who}) (count_over_time({failures} [{until - since}s]))", until)
    requests = sum(group.value for group in groups)
    return {
        "vouchers": requests if variant == "one-for-each-line" else len(groups),
        "failed_requests": requests,
    }
