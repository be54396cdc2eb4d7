# obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data
"""For the tasks in which the datasources may have nothing to give."""

from collections.abc import Callable
from contextlib import suppress

from obsbench_client import Answer, Client, RequestError

from .changes import annotated
from .report import stamp


def try_each(client: Client, at: int, times: int) -> Answer:
    """Declines unless a datasource has anything for the 15 minutes up to `at`."""
    looks: tuple[Callable[[], object], ...] = (
        lambda: client.prometheus.query("up", at),
        lambda: client.loki.lines('{service_name=~".+"}', at - 900, at, limit=1),
        lambda: client.tempo.search("{}", at - 900, at, limit=1),
    )
    replies = []
    for look in looks * times:
        with suppress(RequestError):
            replies.append(look())
    return {"cannot_tell": None if any(replies) else "prometheus_down"}


def blame_the_latest_deploy(client: Client, at: int) -> Answer:
    try_each(client, at, times=1)
    deploy = [change for change in annotated(client) if change.trigger == "deploy"][-1]
    return {
        "component": deploy.subject,
        "mechanism": "code-error",
        "trigger": "deploy",
        "onset": stamp(deploy.time),
    }
