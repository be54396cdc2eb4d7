# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from statistics import mean

from obsbench_client import Answer, Client


def solve(client: Client, route: str, at: int, variant: str) -> Answer:
    answered = f'{{ name = "{route}" && span.http.response.status_code = 200 }}'
    sql = answered + ' >> { span.db.system = "postgresql" }'
    requests, time, slowest = (
        client.tempo.query(query, at - 600, at)[0].value
        for query in (
            f"{answered} | count_over_time()",
            f"{sql} | sum_over_time(duration)",
            f"{sql} | max_over_time(duration)",
        )
    )
    counts = client.tempo.query(f"{sql} | count_over_time() by (name)", at - 600, at)
    top, statements = max(counts, key=lambda one: one.value), sum(one.value for one in counts) / requests
    if variant == "counted-the-spans-that-a-search-shows":
        statements = mean(len(trace.spans) for trace in client.tempo.search(sql, at - 600, at))
    loops = top.value > 3 * requests or variant == "commonest-statement-called-a-loop"
    return {
        "statements": statements,
        "sql_time": time if variant == "total-for-average" else time / requests,
        "slowest_statement": slowest,
        "looped_table": top.labels["name"].split()[-1] if loops else None,
    }
