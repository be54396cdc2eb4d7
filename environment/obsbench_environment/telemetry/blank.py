"""Telemetry with nothing in it, for a datasource that answers every query with no data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from obsbench_environment.arrays import strings
from obsbench_environment.telemetry.columns import Logs, Metrics, SpanEvents, SpanLinks, Traces


def _none(dtype: Any) -> Any:
    return np.empty(0, dtype)


_NO_TEXT = strings([])
_NO_IDS = np.empty((0, 2), np.uint64)
_NO_GROUPS = np.zeros(1, np.int64)


@dataclass(frozen=True)
class Blank:
    start: int
    now: int

    def digest(self) -> str:
        return f"blank-{self.start}-{self.now}"

    @property
    def metrics(self) -> Metrics:
        return Metrics([], _NO_GROUPS, _none(np.int64), _none(np.float64))

    @property
    def logs(self) -> Logs:
        return Logs([], _none(np.int32), _none(np.int64), _NO_TEXT)

    @property
    def traces(self) -> Traces:
        return Traces(
            trace_ids=_NO_IDS,
            offsets=_NO_GROUPS,
            span_id=_none(np.uint64),
            parent_id=_none(np.uint64),
            name=_NO_TEXT,
            kind=_none(np.int8),
            start_ns=_none(np.int64),
            end_ns=_none(np.int64),
            status=_none(np.int8),
            status_message=_NO_TEXT,
            attributes=(),
            resource=_none(np.int32),
            resources=[],
            scope=_none(np.int32),
            scopes=[],
            events=SpanEvents(_none(np.int32), _none(np.int64), _NO_TEXT),
            links=SpanLinks(_none(np.int32), _NO_IDS, _none(np.uint64)),
        )
