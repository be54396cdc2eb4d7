"""logs.jsonl.gz: one stream a line, in the JSON that Loki's push endpoint takes."""

import codecs
import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from obsbench_environment.telemetry.columns import Logs

type Entry = tuple[int, str, dict[str, str]]

_LABEL_NAME = re.compile(r"[a-zA-Z_][a-zA-Z0-9_]*")
_NANOSECONDS = re.compile(r"[0-9]{1,19}")


def push_streams(logs: Logs) -> Iterator[dict[str, Any]]:
    """`{"stream": labels, "values": [[nanoseconds, line, metadata], ...]}` for each stream with lines."""
    order = np.argsort(logs.stream, kind="stable")
    ends = np.cumsum(np.bincount(logs.stream, minlength=len(logs.streams)))
    for labels, rows in zip(logs.streams, np.split(order, ends[:-1]), strict=False):
        metadata: list[dict[str, str]] = [{} for _ in rows]
        for name in sorted(logs.metadata):
            for own, value in zip(
                metadata, logs.metadata[name].take(rows).cast(pa.string()).to_pylist(), strict=True
            ):
                if value is not None:
                    own[name] = value
        entries = zip(logs.times_ns[rows].tolist(), logs.lines.take(rows).to_pylist(), metadata, strict=True)
        if values := [[str(time), line, own] if own else [str(time), line] for time, line, own in entries]:
            yield {"stream": dict(sorted(labels.items())), "values": values}


def write_logs(logs: Logs, path: Path) -> None:
    """The same logs give the same bytes."""
    with path.open("wb") as file, gzip.GzipFile("", "wb", 6, file, mtime=0) as packed:
        for stream in push_streams(logs):
            packed.write(orjson.dumps(stream, option=orjson.OPT_APPEND_NEWLINE))


def read_logs(path: Path) -> Logs:
    """A stream may be spread over several lines, and its entries may come in any order."""
    streams: defaultdict[tuple[tuple[str, str], ...], list[Entry]] = defaultdict(list)
    try:
        with gzip.open(path) as file:
            for number, line in enumerate(file, 1):
                if text := line.removeprefix(codecs.BOM_UTF8).strip():
                    try:
                        labels, entries = _read_stream(orjson.loads(text))
                    except ValueError as error:
                        raise ValueError(f"{path}, line {number}: {error}") from None
                    if entries:
                        streams[tuple(sorted(labels.items()))] += entries
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None

    entries = [entry for own in streams.values() for entry in own]
    times = np.array([time for time, _, _ in entries], np.int64)
    order = np.argsort(times, kind="stable")
    entries = [entries[row] for row in order.tolist()]
    names = sorted({name for _, _, metadata in entries for name in metadata})
    return Logs(
        streams=[dict(key) for key in streams],
        stream=np.repeat(np.arange(len(streams), dtype=np.int32), [len(own) for own in streams.values()])[
            order
        ],
        times_ns=times[order],
        lines=pa.array([line for _, line, _ in entries], pa.string()),
        metadata={
            name: pa.array(
                [metadata.get(name) for _, _, metadata in entries], pa.string()
            ).dictionary_encode()
            for name in names
        },
    )


def _read_stream(document: object) -> tuple[dict[str, str], list[Entry]]:
    match document:
        case {"stream": dict(stream), "values": list(values)}:
            labels = _read_labels(stream)
            if not labels:
                raise ValueError("a stream needs at least one label")
            return labels, [_read_entry(place, value) for place, value in enumerate(values, 1)]
    raise ValueError('expected {"stream": {labels}, "values": [entries]}')


def _read_entry(place: int, entry: object) -> Entry:
    match entry:
        case [str(time), str(line), *rest] if _NANOSECONDS.fullmatch(time) and int(time) < 2**63:
            match rest or [{}]:
                case [dict(metadata)]:
                    return int(time), line, _read_labels(metadata)
    raise ValueError(
        f'entry {place} is not ["epoch nanoseconds", "line"] with an optional object of metadata'
    )


def _read_labels(labels: dict[str, object]) -> dict[str, str]:
    """As in Loki, a label with an empty value is no label."""
    for name, value in labels.items():
        if not _LABEL_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a valid label name")
        if not isinstance(value, str):
            raise ValueError(f"the value of {name} must be a string")
    return {name: str(value) for name, value in labels.items() if value}
