# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client, Series

from .editing import Dashboard, Panel


def solve(client: Client, variant: str) -> Answer:
    board = Dashboard.open(client, "Ops scrapbook")
    panels, since = board.panels, client.ago(hours=24)
    picks = [one.labels["job"] for one in client.prometheus.query("count by (job) (app_build_info)")]
    match variant:
        case "skips-the-collapsed-row":
            panels = [Panel(one) for one in board.json["panels"]]
        case "saved-pick-only":
            picks = [board.variable("service")["current"]["value"]]
        case "saved-range-only":
            since = client.ago(hours=1)
        case "every-service-at-once":
            picks = [".+"]

    def data_of(panel: Panel) -> list[Series]:
        shown = [target["expr"] for target in panel.targets if not target.get("hide")]
        queries = sorted({query.replace('="$service"', f'=~"{pick}"') for query in shown for pick in picks})
        return client.prometheus.query_range(" or ".join(f"({one})" for one in queries), since, step=120)

    data = {panel.title: data_of(panel) for panel in panels if panel.targets}
    if dead := [title for title, series in data.items() if not series]:
        board.remove(dead)
        board.save()
    last_shown = max((series.points[-1].time for series in data["Batch job running"]), default=None)
    return {"deleted": dead, "last_shown": last_shown}
