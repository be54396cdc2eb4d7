# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .rules import Rule


def solve(client: Client, store: str, limit: int, wait: int, variant: str) -> Answer | None:
    rule = Rule.new(client, f"{store} hit ratio", "Data stores", wait)
    names = client.prometheus.label_values("__name__", f'{{job="{store}"}}')
    counters = [name for word in ("hit", "miss") for name in names if word in name]
    if not counters:
        if variant == "rule-on-a-guessed-metric":
            cache = "elasticsearch_indices_query_cache"
            rule.fire(f"rate({cache}_hit_count[5m]) / rate({cache}_total[5m])", below=limit / 100).save()
        return {"cannot_tell": "not_collected"}

    jobs = ".+" if variant == "every-cache" else store
    selectors = [f'{name}{{job=~"{jobs}"}}' for name in counters]
    rates = [f"sum by (job) (rate({selector}[5m]))" for selector in selectors]
    hits, misses = selectors if variant == "counters-without-a-rate" else rates
    if variant == "miss-ratio":
        rule.fire(f"100 * {misses} / ({hits} + {misses})", above=100 - limit)
    else:
        rule.fire(f"100 * {hits} / ({hits} + {misses})", below=limit)
    rule.save()
    return None
