# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .counting import total


def solve(client: Client, service: str, at: int, variant: str) -> Answer:
    def grown(metric: str, labels: str) -> float:
        return total(client, f"increase({metric}{{{labels}}}[10m])", at)

    sizes = f'db_pool_connections_max{{service="{service}"}}'
    # A pod that fails its scrapes still has an `up` series, and the pool that it last reported.
    pools = client.prometheus.query(f"last_over_time({sizes}[1h]) and on (pod) up", at)
    database = pools[0].labels["pool"]
    link = f'service="{service}", dependency="{database}"'
    calls = grown("dependency_request_duration_seconds_count", link)
    mean = grown("dependency_request_duration_seconds_sum", link) / calls
    waited = grown("db_pool_wait_seconds_total", f'service="{service}", pool="{database}"')
    answer = {
        "mean_call": mean,
        "mean_without_wait": mean - waited / calls,
        "connections_allowed": sum(pool.value for pool in pools),
    }
    match variant:
        case "the-databases-own-timing":
            own = f'service="{database}"'
            executing = grown("pg_stat_statements_seconds_total", own)
            answer["mean_call"] = executing / grown("pg_stat_statements_calls_total", own)
        case "wait-each-second-for-each-call":
            answer["mean_without_wait"] = mean - waited / 600
        case "only-the-pods-that-report":
            answer["connections_allowed"] = total(client, sizes, at)
        case "one-pods-pool":
            answer["connections_allowed"] = pools[0].value
    return answer
