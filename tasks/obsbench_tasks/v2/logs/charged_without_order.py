# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from obsbench_client import Answer, Client

from .reading import every_line, field, transaction


def solve(client: Client, worker: str, since: int, until: int, now: int, variant: str) -> Answer:
    charges = every_line(client, r'{service_name=~".+"} |~ `amount"?[=:]\d`', since, until)
    processed = every_line(client, f'{{service_name="{worker}"}} |= "message processed"', since - 60, now)
    unfulfilled = set(map(transaction, charges)) - set(map(transaction, processed))

    refunds = every_line(client, '{service_name=~".+"} |= "refund_id"', since, now)
    requested = {field(line, "refund_id"): transaction(line) for line in refunds if transaction(line)}
    settled = {field(line, "refund_id") for line in refunds if field(line, "state") == "succeeded"}
    repaid = {id for refund, id in requested.items() if refund in settled}
    match variant:
        case "refunds-overlooked":
            repaid = set()
        case "a-request-taken-for-a-refund":
            repaid = set(requested.values())
        case "only-failed-requests":
            unfulfilled = set(requested.values())
    return {"ids": sorted(unfulfilled - repaid)}
