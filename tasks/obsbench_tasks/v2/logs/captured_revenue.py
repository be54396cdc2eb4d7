# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .reading import count, every_line, field


def unwrap(
    client: Client, service: str, tenant: str, currency: str, since: int, until: int, variant: str
) -> Answer:
    if variant == "tokyo-time-read-as-utc":
        since, until = since + 9 * 3600, until + 9 * 3600
    charges = rf'{{service_name="{service}"}} |= "amount" |~ `tenant\W+{tenant}["\s]`'
    if variant != "currencies-added-together":
        charges += f' |= "{currency}"'
    amounts = rf"{charges} | regexp `amount\W+(?P<amount>[0-9.]+)` | unwrap amount"
    total = client.loki.value(f"sum(sum_over_time({amounts} [{until - since}s]))", until)
    return {"charges": count(client, charges, since, until), "total": total}


def add_up(client: Client, service: str, tenant: str, currency: str, since: int, until: int) -> Answer:
    lines = every_line(client, f'{{service_name="{service}"}} |= "{currency}" |= "{tenant}"', since, until)
    amounts = [float(field(line, "amount")) for line in lines if field(line, "tenant") == tenant]
    return {"charges": len(amounts), "total": sum(amounts)}
