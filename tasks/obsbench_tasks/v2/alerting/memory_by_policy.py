# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
from collections.abc import Iterator

from obsbench_client import Client

from .rules import PROVISIONING, Json, Rule

USED = "container_memory_working_set_bytes"
ALLOWED = 'kube_pod_container_resource_limits{resource="memory"}'


def solve(client: Client, title: str, limit: int, variant: str) -> None:
    policies = _policies(client.get(f"{PROVISIONING}/policies"))
    (paging,) = (policy for policy in policies if policy.get("receiver") == "oncall-pager")
    key, _, value = paging["object_matchers"][0]
    rule = Rule.new(client, title, "Platform", 2)
    rule.fire(f"100 * {USED} / on (pod, container) {ALLOWED}", above=limit)
    rule.json["labels"] = {"team": "platform", "severity": "warning", "env": "production", key: value}
    rule.json["annotations"] = {"summary": "{{ $labels.pod }} is close to its memory limit"}
    match variant:
        case "copies-the-other-rules-labels":
            rule.json["labels"]["severity"] = "critical"
        case "keeps-a-label-that-is-muted-at-times":
            by_pod = "sum by (namespace, pod)"
            rule.fire(f"100 * {by_pod} ({USED}) / {by_pod} ({ALLOWED})", above=limit)
        case "contact-point-on-the-rule":
            rule.notify("oncall-pager")
        case "labels-do-not-match":
            rule.fire(f"100 * {USED} / {ALLOWED}", above=limit)
    rule.save()


def _policies(policy: Json) -> Iterator[Json]:
    yield policy
    for child in policy.get("routes") or ():
        yield from _policies(child)
