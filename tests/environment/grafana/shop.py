"""A tiny system whose every value can be worked out by hand, and a Grafana in front of it.

`load` is 1, 2 and 3 for the three services, except that cart's is 10 from 40 to 20 minutes ago and
pay.v2's is 10 for the last 8 minutes. `requests_total` rises by 1, 2 and 3 a second. `flaky` has samples
until an hour ago. Each service logs a line every 10 s, and every third of cart's is an error.
"""

from functools import cache

import numpy as np
import pyarrow as pa

from obsbench_environment.grafana import Grafana
from obsbench_environment.stores.logql import Loki
from obsbench_environment.stores.promql import Prometheus
from obsbench_environment.telemetry.columns import Logs, Metrics
from obsbench_environment.wire import JSON, Request, Response, to_params

NOW = 1_700_006_400
START = NOW - 8 * 3600
SERVICES = {"api": "front", "cart": "back", "pay.v2": "back"}
PROMETHEUS = {"type": "prometheus", "uid": "prometheus"}
LOKI = {"type": "loki", "uid": "loki"}
TEMPO = {"type": "tempo", "uid": "tempo"}
EXPRESSION = {"type": "__expr__", "uid": "__expr__"}


def _metrics():
    times = np.arange(START, NOW, 30) + 0.25
    ago = NOW - times
    spikes = {"api": ago < 0, "cart": (ago < 2400) & (ago > 1200), "pay.v2": ago < 480}
    series = [({"__name__": "flaky", "service": "api"}, times[ago > 3600], np.ones((ago > 3600).sum()))]
    for number, (service, tier) in enumerate(SERVICES.items(), 1):
        labels = {"service": service, "tier": tier}
        series.append(({"__name__": "load", **labels}, times, np.where(spikes[service], 10.0, number)))
        series.append(({"__name__": "requests_total", **labels}, times, (times - START) * number))
    labels, stamps, values = zip(*series, strict=True)
    offsets = np.cumsum([0, *map(len, stamps)])
    return Metrics(labels, offsets, (np.concatenate(stamps) * 1000).astype(np.int64), np.concatenate(values))


def _logs():
    rows = [
        (
            second * 10**9 + 500_000_123 + stream,
            stream,
            "error" if stream == 1 and second % 30 == 0 else "info",
        )
        for second in range(NOW - 4 * 3600, NOW, 10)
        for stream in range(3)
    ]
    times, streams, levels = zip(*rows, strict=True)
    return Logs(
        [{"service": service} for service in SERVICES],
        np.array(streams, np.int32),
        np.array(times, np.int64),
        pa.array([f"level={level} msg=handled" for level in levels]),
        {"detected_level": pa.array(levels)},
    )


@cache
def stores():
    return {
        "prometheus": Prometheus(_metrics(), NOW),
        "loki": Loki(_logs(), NOW),
        "tempo": lambda request: Response.of_text("no traces here", 404),
    }


class Client:
    def __init__(self, **other_stores):
        self.grafana = Grafana(stores() | other_stores, NOW)

    def send(self, method, path, body=None, headers=None, **params):
        content = b"" if body is None else Response.of_json(body).body
        headers = {"content-type": JSON, **(headers or {})}
        return self.grafana(Request(method, path, to_params(params), headers, content))

    def expect(self, status, method, path, body=None, headers=None, **params):
        reply = self.send(method, path, body, headers, **params)
        assert reply.status == status, reply.text
        return reply.json() if reply.body else None

    def get(self, path, **params):
        return self.expect(200, "GET", path, **params)

    def post(self, path, body, status=200):
        return self.expect(status, "POST", path, body)


def query_node(ref_id, expr, uid="prometheus", seconds=600, **model):
    window = {"from": seconds, "to": 0}
    return {
        "refId": ref_id,
        "datasourceUid": uid,
        "relativeTimeRange": window,
        "model": {"expr": expr, **model},
    }


def expression_node(ref_id, **model):
    return {"refId": ref_id, "datasourceUid": "__expr__", "model": model}


def above(ref_id, source, limit, **condition):
    conditions = [{"evaluator": {"type": "gt", "params": [limit]}, **condition}]
    return expression_node(ref_id, type="threshold", expression=source, conditions=conditions)


def rule(*nodes, **fields):
    nodes = nodes or (query_node("A", "load", instant=True), above("B", "A", 5))
    return {
        "title": "High load",
        "folderUID": "ops",
        "ruleGroup": "shop",
        "condition": nodes[-1]["refId"],
        "data": list(nodes),
        "noDataState": "NoData",
        "execErrState": "Error",
        "for": "5m",
        **fields,
    }
