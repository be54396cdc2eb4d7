# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client, Sample

_ZONE = "resource.cloud.availability_zone"


def solve(client: Client, at: int, variant: str) -> Answer:
    def means(spans: str, by: str = "") -> list[Sample]:
        return client.tempo.query(f"{spans} | avg_over_time(duration) {by}", at - 600, at)

    served = {
        one.labels[_ZONE]: one.value
        for one in means("{ kind = client } > { kind = server }", f"by ({_ZONE})")
    }
    asked = {
        zone: means(f'{{ kind = server && {_ZONE} = "{zone}" }} < {{ kind = client }}')[0].value
        for zone in served
    }
    worst = max(served, key=lambda zone: asked[zone] - served[zone])
    match variant:
        case "the-callers-whole-time":
            served[worst] = 0
        case "client-spans-by-their-own-zone":
            asked[worst] = means(f'{{ kind = client && {_ZONE} = "{worst}" }}')[0].value
    return {"zone": worst, "difference": asked[worst] - served[worst]}
