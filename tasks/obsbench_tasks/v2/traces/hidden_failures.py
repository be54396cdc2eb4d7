# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client


def solve(client: Client, edge: str, variant: str) -> Answer:
    def counts(spans: str, by: str) -> dict[str, float]:
        samples = client.tempo.query(f"{spans} | count_over_time() by ({by})", client.ago(days=1))
        return {sample.labels[by]: sample.value for sample in samples}

    ok = f'resource.service.name = "{edge}" && kind = server && span.http.response.status_code = 200'
    short = {}
    for route, served in counts(f"{{ {ok} }}", "span.http.route").items():
        below = f'{{ {ok} && span.http.route = "{route}" }} >> '
        done = counts(below + "{ (kind = client || kind = producer) && status != error }", "name")
        # A call that nearly every request makes is part of its work. A cache has a database behind it.
        usual = {name: times for name, times in done.items() if name != "GET" and times > 0.9 * served}
        rarest = min(usual, key=lambda name: usual[name])
        missing = served - usual[rarest]
        if missing > 0 and variant == "only-calls-that-failed":
            missing = counts(below + "{ kind = client && status = error }", "name").get(rarest, 0)
        if missing > 0:
            short[route] = missing
    total = max if variant == "only-the-worst-route" else sum
    return {"requests": total(short.values()), "routes": list(short)}
