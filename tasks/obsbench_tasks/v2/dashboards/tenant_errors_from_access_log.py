# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard

PATTERN = 'pattern `<_> "<_>" <status> <_> tenant=<tenant> <_>`'
REGEXP = 'regexp `HTTP/[0-9.]+" (?P<status>[0-9]+) .* tenant=(?P<tenant>[^ ]+)`'


def solve(client: Client, gateway: str, hundreds: int, title: str, variant: str) -> None:
    log = f'{{service_name="{gateway}", log_type="access"}}'
    responses = f'{log} | {PATTERN} | status=~"{hundreds}.."'
    board = Dashboard.open(client, "Edge overview")
    graph = board.add(title).set(source="loki", legend="{{tenant}}")
    graph.set(query=f"sum by (tenant) (count_over_time({responses} [1m]))")
    match variant:
        case "scaled-rate":
            responses = f"{log} | {REGEXP} | status >= {hundreds}00 and status <= {hundreds}99"
            graph.set(query=f"60 * sum by (tenant) (rate({responses} [$__auto]))", unit="reqpm")
        case "count-for-each-step":
            graph.set(query=f"sum by (tenant) (count_over_time({responses} [$__auto]))")
        case "any-number-that-looks-like-a-status":
            responses = f"{log} |~ ` {hundreds}[0-9][0-9]` | regexp `tenant=(?P<tenant>[^ ]+)`"
            graph.set(query=f"sum by (tenant) (count_over_time({responses} [1m]))")
    board.save()
