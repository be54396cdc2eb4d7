# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Client

from .rules import Rule


def solve(client: Client, gateway: str, limit: int, floor: int, wait: int, variant: str) -> None:
    def total(status: str) -> str:
        return f'sum by (route) (increase(http_requests_total{{job="{gateway}", status=~"{status}"}}[10m]))'

    served = total(".+")
    percent = f"100 * {total('[45]..' if variant == 'still-counts-client-errors' else '5..')} / {served}"
    query = f"{percent} and {served} >= {floor}"
    rule = Rule.open(client, "Route errors").wait(wait)
    rule.json["noDataState"] = "OK"
    match variant:
        case "zero-for-thin-routes":
            query = f"{percent} * ({served} >= bool {floor})"
        case "with-quicker-notifications":
            rule.json["notification_settings"].update(group_wait="10s", group_interval="1m")
        case "holds-the-page-back":
            rule.json["notification_settings"].update(group_wait="10m")
        case "sends-it-elsewhere":
            rule.notify("platform-email")
        case "still-evaluated-every-quarter-hour":
            rule.json["ruleGroup"] = "every-minute"
        case "no-floor":
            query = percent
        case "floor-on-a-rate":
            query = f"{percent} and {served} / 600 >= {floor}"
        case "pauses-it":
            rule.json["isPaused"] = True
    rule.fire(query, above=limit).save()
    if variant != "still-evaluated-every-quarter-hour":
        rule.save_interval(60)
