# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client, Form


def solve(client: Client, id: str, noun: str, worker: str, now: int, form: Form, variant: str) -> Answer:
    trace, attribute = client.tempo.trace(id), f"{noun}.id"
    transaction = next(span.attributes[attribute] for span in trace if attribute in span.attributes)
    blank = dict.fromkeys(form) | {"transaction": transaction}
    published = next((span.end for span in trace if span.kind == "producer"), None)
    if published is None:
        if variant == "still-waiting-in-the-backlog":
            return blank | {"queued_for": now - trace.spans[0].start}
        refusals = [span.attributes["peer.service"] for span in trace if span.error and span.kind == "client"]
        return blank | {
            "refused_by": refusals[0 if variant == "outermost-refusal" else -1],
        }

    same_message = f'link:traceID = "{id}"' if variant == "by-link" else f'span.{attribute} = "{transaction}"'
    consumer = f'resource.service.name {"!=" if variant == "the-other-consumer" else "="} "{worker}"'
    taken = client.tempo.search(
        f"{{ {same_message} && kind = consumer && {consumer} }}", trace.spans[0].start
    )[0]
    began = taken.start + taken.duration if variant == "until-it-was-done" else taken.start
    return blank | {"queued_for": began - published, "worker_trace": taken.id}
