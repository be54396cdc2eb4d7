# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .editing import Dashboard, Panel


def solve(client: Client, title: str, currency: str, variant: str) -> None:
    (sample,) = client.loki.lines(
        '{service_name=~".+"} |= "amount=" |= "currency="', client.ago(minutes=10), limit=1
    )
    # A release changed the message during the day, and a second collector ships some lines again.
    todays_wording = sample.text.partition(" : ")[2].partition(" method=")[0]
    wording = todays_wording if variant == "todays-wording-only" else "amount="
    collector = ".*" if variant == "every-line-a-charge" else ""
    stream = f'{{service_name="{sample.labels["service_name"]}", collector=~"{collector}"}}'
    charges = f'{stream} |= "{wording}" | logfmt'

    def amounts(window: str) -> str:
        return f'{charges} | currency="{currency}" | unwrap amount [{window}]'

    def total(window: str) -> str:
        return f"sum(sum_over_time({amounts(window)}))"

    def mean(window: str) -> str:
        return f"avg_over_time({amounts(window)}) by (currency)"

    def top_three(window: str) -> str:
        return f"topk(3, sum by (tenant) (sum_over_time({amounts(window)})))"

    def add(name: str, kind: str, query: str) -> Panel:
        panel = board.add(name, kind).set(source="loki", unit=f"currency{currency}")
        return panel.set(query=query, target={"queryType": "instant"})

    board = Dashboard.open(client, "Purchase funnel")
    takings = add(title, "stat", total("$__range"))
    average = add("Average charge", "stat", mean("$__range"))
    tenants = add("Top tenants", "bargauge", top_three("$__range")).set(legend="{{tenant}}")
    each_step = {"queryType": "range"}
    match variant:
        case "total-of-the-steps":
            takings.set(query=total("$__auto"), target=each_step, reduce="sum")
        case "last-step-only":
            takings.set(query=total("$__auto"), target=each_step)
        case "fixed-day":
            takings.set(query=total("24h"))
        case "every-currency":
            takings.set(query=f"sum(sum_over_time({charges} | unwrap amount [$__range]))")
        case "mean-of-the-last-step":
            average.set(query=mean("$__auto"), target=each_step)
        case "top-three-of-each-step":
            tenants.set(query=top_three("$__auto"), target=each_step, reduce="sum")
    board.save()
