# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""Finds the service that has the endpoint, and measures it at its callers."""

from obsbench_client import Answer, Client, Form

from . import edge
from .report import report


def solve(client: Client, form: Form, variant: str, endpoint: str, at: int) -> Answer:
    serving = f'{{kind = server && (span.http.route = "{endpoint}" || span.rpc.method = "{endpoint}")}}'
    (trace,) = client.tempo.search(
        f"{serving} | select(resource.service.name)", client.ago(hours=12), limit=1
    )
    service = trace.spans[0].attributes["service.name"]
    calls, failed = (
        edge.counted(client, f'dependency_request_{name}{{dependency="{service}"}}', "15m", at)
        for name in ("duration_seconds_count", "errors_total")
    )
    answer = {**report(client, form, variant), "calls": calls, "failed_share": 100 * failed / calls}
    return {**answer, "component": service} if variant == "only-the-monitoring" else answer
