# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from collections import Counter

from obsbench_client import Answer, Client

from .reading import every_line, transaction


def solve(client: Client, worker: str, now: int, variant: str, hours: int = 24) -> Answer:
    lines = every_line(
        client, f'{{service_name="{worker}"}} |= "message failed"', client.ago(hours=hours), now
    )
    if variant != "every-line-a-delivery":
        lines = list({line.text: line for line in lines}.values())
    failures = Counter(map(transaction, lines))
    stuck = [
        id
        for id, times in failures.most_common(1)
        if times > 3 or variant == "commonest-failure-called-stuck"
    ]
    different = {
        "judged-by-the-latest-page": len(set(map(transaction, lines[-100:]))),
        "one-id-for-each-failure": len(lines),
    }.get(variant, len(failures))
    return {"failed_deliveries": len(lines), "transactions": different, "stuck": stuck[0] if stuck else None}
