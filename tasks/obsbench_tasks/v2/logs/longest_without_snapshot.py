# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from itertools import pairwise

from obsbench_client import Answer, Client


def solve(client: Client, store: str, now: int, variant: str, hours_a_page: int = 3) -> Answer:
    saves, page = f'{{service_name="{store}"}} |= "saving terminated with success"', 3600 * hours_a_page
    lines = [
        line
        for start in range(now - 86400, now, page)
        for line in client.loki.lines(saves, start, start + page)
    ]
    if variant != "every-line-a-snapshot":
        lines = list({line.text: line for line in lines}.values())
    longest = max(later - earlier for earlier, later in pairwise(sorted(line.time for line in lines)))
    gap = {"mean-gap": 86400 / len(lines), "minutes-for-seconds": longest / 60}.get(variant, longest)
    return {"snapshots": len(lines), "longest_gap": gap}
