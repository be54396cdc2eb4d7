"""Looks at a world as a user would: through the embedded Prometheus and Loki."""

from functools import cached_property

import numpy as np

from obsbench_environment.stores.logql import Loki
from obsbench_environment.stores.promql import Prometheus
from obsbench_environment.wire import Request
from obsbench_environment.world import build_world


class Observed:
    def __init__(self, *arguments, world=None):
        self.world = world or build_world(*arguments)
        self.truth = self.world.truth

    @classmethod
    def of(cls, world):
        return cls(world=world)

    @cached_property
    def prometheus(self):
        return Prometheus(self.world.metrics, self.world.now)

    @cached_property
    def loki(self):
        return Loki(self.world.logs, self.world.now)

    def promql(self, query, at=None):
        """The values of an instant query."""
        return _values(self.prometheus, "/api/v1/query", query, at or self.world.now)

    def logql(self, query, at=None):
        return _values(self.loki, "/loki/api/v1/query", query, (at or self.world.now) * 10**9)

    def entry_spans(self, routes, start, end):
        """The seconds and HTTP statuses of the sampled requests to these entry routes."""
        traces = self.world.traces
        rows = traces.offsets[:-1]
        rows = rows[(traces.start_ns[rows] >= start * 10**9) & (traces.end_ns[rows] < end * 10**9)]
        columns = dict(traces.attributes)
        rows = rows[[route in routes for route in columns["http.route"].take(rows).to_pylist()]]
        statuses = np.array(columns["http.response.status_code"].take(rows).to_pylist())
        return (traces.end_ns[rows] - traces.start_ns[rows]) / 1e9, statuses


def _values(store, path, query, at):
    reply = store(Request.get(path, {"query": query, "time": at}))
    assert reply.ok, reply.text
    return [float(item["value"][1]) for item in reply.json()["data"]["result"]]
