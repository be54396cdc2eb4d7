# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""The signatures that faults leave in logs: kinds of failure that have become common."""

from collections.abc import Collection, Iterator

from obsbench_client import Client

from .baselines import bursts
from .metric_signs import flood, multiplies_calls
from .signs import Sign, Spell

# A second collector's lines are copies.
_SERVICES = '{service_name=~".+", log_type!="access", collector=""}'
# A caller's echo of a status says nothing about the cause.
_AT_SOURCE = '!= "unexpected status" != "rpc error"'
_KIND = 'error_?[tT]ype"?[=:]"?'
_DEPENDENCY = 'dependency"?[=:]"?'
_CALLERS_FAULT = {"dial_error": "dns-failure", "http_401": "bad-credentials", "28P01": "bad-credentials"}
_DEPENDENCYS_FAULT = {
    "tls_error": "expired-certificate",
    "http_429": "rate-limiting",
    "http_503": "provider-outage",
    "53100": "disk-full",
    "KAFKA_STORAGE_ERROR": "disk-full",
}


def signs_in_logs(client: Client, lagging: Collection[str]) -> Iterator[Sign]:
    """`lagging` names the consumers that are behind. The patterns fit JSON and key=value alike."""
    failures = (
        f'{_SERVICES} |= " failed" {_AT_SOURCE} | regexp `{_KIND}(?P<kind>[\\w.]+)` | kind != ""'
        f" | regexp `{_DEPENDENCY}(?P<dependency>[\\w-]+)`"
    )
    for labels, spell in bursts(client, failures, "service_name, dependency, kind"):
        service, kind, dependency = labels["service_name"], labels["kind"], labels.get("dependency")
        lines = f'{{service_name="{service}", collector=""}} {_AT_SOURCE} |~ `{_KIND}{kind}`'
        spans = f'resource.service.name = "{service}" && span.error.type = "{kind}"'
        if dependency:
            lines += f" |~ `{_DEPENDENCY}{dependency}`"
            spans += f' && span.peer.service = "{dependency}"'
        spans = f"{{{spans}}}"
        if kind == "queue_full":
            if surge := flood(client):
                yield Sign("overload", service, surge, spans)
        elif not dependency:
            mechanism = "poison-message" if service in lagging else _own_failure(client, lines, spell)
            yield Sign(mechanism, service, spell, spans, lines)
        elif kind in _CALLERS_FAULT:
            yield Sign(_CALLERS_FAULT[kind], service, spell, spans, lines)
        elif kind in _DEPENDENCYS_FAULT:
            yield Sign(_DEPENDENCYS_FAULT[kind], dependency, spell, spans, lines)
        elif kind == "timeout" and multiplies_calls(client, service, dependency):
            yield Sign("retry-storm", service, spell, spans, lines)


def _own_failure(client: Client, lines: str, spell: Spell) -> str:
    seconds = round(spell.last - spell.first) + 60
    pods = client.loki.query(f"sum by (pod) (count_over_time({lines} [{seconds}s]))", spell.last)
    return "bad-instance" if len(pods) == 1 else "code-error"


def false_rejections(client: Client) -> Iterator[Sign]:
    """Routes that now turn down far more requests with one status than they did."""
    rejected = (
        f'{_SERVICES} |= "request rejected" != "dependency" | regexp `route"?[=:]"?(?P<path>[^" ]+)`'
        ' | regexp `status(?:Code)?"?[=:]"?(?P<code>4\\d\\d)` | path != "" | code != ""'
    )
    for labels, spell in bursts(client, rejected, "service_name, path, code"):
        service, status = labels["service_name"], f"span.http.response.status_code = {labels['code']}"
        there = f'resource.service.name = "{service}" && span.http.route = "{labels["path"]}"'
        yield Sign("code-error", service, spell, f"{{{there} && {status}}}")
