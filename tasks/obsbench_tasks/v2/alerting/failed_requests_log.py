# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .rules import Rule

FAILURES = '{service_name=~".+"} |= "request failed"'
# A second collector ships some lines again, under a label of its own.
SHIPPED_ONCE = '{service_name=~".+", collector=""}'


def solve(client: Client, title: str, limit: int, wait: int, variant: str) -> None:
    query, math = _count(f'{SHIPPED_ONCE} |= "request failed" | detected_level="error"'), None
    rule = Rule.new(client, title, "Services", wait)
    match variant:
        case "rate-with-a-math-condition":
            query = f"sum by (service_name) (max by (service_name, pod) (rate({FAILURES} [5m])))"
            math = f"$A * 300 > {limit}"
        case "distinct-request-ids":
            with_id = FAILURES + r' | regexp `(request_id|reqId)"?[=:]"?(?P<id>\w+)`'
            query = f"count by (service_name) ({_count(with_id, by='service_name, id')})"
        case "every-line-a-request":
            query = _count(FAILURES)
        case "every-error-line":
            query = _count(f'{SHIPPED_ONCE} | detected_level="error"')
        case "json-logs-only":
            query = _count(f'{SHIPPED_ONCE} |= `"msg":"request failed"`')
        case "default-no-data-state":
            rule.json["noDataState"] = "NoData"
    rule.fire(query, above=limit, math=math, source="loki").save()


def _count(lines: str, by: str = "service_name") -> str:
    return f"sum by ({by}) (count_over_time({lines} [5m]))"
