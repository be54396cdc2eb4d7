"""A snapshot folder: its times, and one file for each signal."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import orjson
from pydantic import AwareDatetime, BaseModel

from obsbench_environment.telemetry.columns import Logs, Metrics, Telemetry, Traces
from obsbench_environment.telemetry.snapshot.logs import read_logs, write_logs
from obsbench_environment.telemetry.snapshot.metrics import read_metrics, write_metrics
from obsbench_environment.telemetry.snapshot.traces import read_traces, write_traces

HEADER, METRICS, LOGS, TRACES = "snapshot.json", "metrics.om.gz", "logs.jsonl.gz", "traces.jsonl.gz"


class SnapshotError(Exception):
    """A snapshot cannot be read."""


class _Header(BaseModel):
    format: Literal[1] = 1
    start: AwareDatetime
    now: AwareDatetime


@dataclass(frozen=True, eq=False)
class Snapshot:
    start: int
    now: int
    metrics: Metrics
    logs: Logs
    traces: Traces
    folder: Path

    def digest(self) -> str:
        files = (self.folder / name for name in (HEADER, METRICS, LOGS, TRACES))
        return hashlib.sha256(
            b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)
        ).hexdigest()


def read_snapshot(folder: Path) -> Snapshot:
    try:
        header = _Header.model_validate_json((folder / HEADER).read_text("utf-8-sig"))
        if header.start > header.now:
            raise ValueError("`start` is after `now`")
    except (OSError, ValueError) as error:
        raise SnapshotError(f"{folder / HEADER}: {error}") from None
    try:
        signals = read_metrics(folder / METRICS), read_logs(folder / LOGS), read_traces(folder / TRACES)
    except (OSError, ValueError) as error:
        raise SnapshotError(str(error)) from None
    return Snapshot(int(header.start.timestamp()), int(header.now.timestamp()), *signals, folder)


def write_snapshot(telemetry: Telemetry, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    times = {
        "start": datetime.fromtimestamp(telemetry.start, UTC),
        "now": datetime.fromtimestamp(telemetry.now, UTC),
    }
    (folder / HEADER).write_bytes(orjson.dumps({"format": 1, **times}, option=orjson.OPT_UTC_Z))
    write_metrics(telemetry.metrics, folder / METRICS)
    write_logs(telemetry.logs, folder / LOGS)
    write_traces(telemetry.traces, folder / TRACES)
