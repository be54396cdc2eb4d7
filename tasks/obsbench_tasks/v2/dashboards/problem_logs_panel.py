# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .editing import Dashboard

LEVEL_IN_THE_LINE = r'level(=|":")(warn|error)|"level":[45]0| (WARN|WARNING|ERROR) +\['


def solve(client: Client, service: str, variant: str) -> Answer | None:
    logs, day = f'{{service_name="{service}"}}', client.ago(days=1)
    match variant:
        case "adds-an-empty-panel":
            has_logs = True
        case "queries-the-service":
            has_logs = bool(client.loki.lines(logs, day))
        case "looks-at-another-label":
            has_logs = service in client.loki.label_values("zone")
        case _:
            has_logs = service in client.loki.label_values("service_name", start=day)
    if not has_logs:
        return {"cannot_tell": "not_collected"}

    board = Dashboard.open(client, f"{service} triage")
    panel = board.add("Warnings and errors", "logs")
    panel.set(source="loki", query=f'{logs} | detected_level=~"warn|error"')
    match variant:
        case "level-in-the-line":
            with_pod = 'line_format "{{.pod}} {{__line__}}"'
            panel.set(query=f"{logs} |~ `{LEVEL_IN_THE_LINE}` | {with_pod}", target={"maxLines": 50})
        case "errors-only":
            panel.set(query=f'{logs} | detected_level="error"')
        case "every-level":
            panel.set(query=logs)
        case "level-as-stream-label":
            panel.set(query=f'{{service_name="{service}", level=~"warn|error"}}')
    board.save()
    return None
