# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(client: Client, id: str, variant: str) -> Answer:
    trace = client.tempo.trace(id)
    times = [(span, span.duration - sum(child.duration for child in trace.children(span))) for span in trace]
    match variant:
        case "longest-below-the-root":
            times = [(span, span.duration) for span in trace if span.parent]
        case "longest-leaf":
            times = [(span, span.duration) for span in trace if not trace.children(span)]
    slowest, own_time = max(times, key=lambda timed: timed[1])
    return {"span": slowest.name, "service": slowest.service, "own_time": own_time}
