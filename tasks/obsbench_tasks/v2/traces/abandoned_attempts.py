# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(client: Client, id: str, caller: str, callee: str, variant: str) -> Answer:
    trace = client.tempo.trace(id)
    calls = [
        span
        for span in trace
        if span.error and span.service == caller and span.attributes.get("peer.service") == callee
    ]
    if variant == "first-attempt-left-out":
        calls = [call for call in calls if "retry.attempt" in call.attributes]
    pairs = [(call, served) for call in calls for served in trace.children(call)]
    match variant:
        case "by-end-times":
            wasted = sum(served.end - call.end for call, served in pairs)
        case "all-the-servers-time":
            wasted = sum(served.duration for _, served in pairs)
        case _:
            # No call can begin before it is sent, so the two clocks disagree. Durations need neither.
            wasted = sum(max(served.duration - call.duration, 0) for call, served in pairs)
    return {
        "abandoned": len(calls),
        "finished_anyway": sum(not served.error for _, served in pairs),
        "wasted": wasted,
    }
