"""What a service's lines hold, so that generated queries match some of them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np

from obsbench_environment.telemetry.columns import Labels, Logs

LINES_A_SERVICE = 60
_PAIR = re.compile(r'([A-Za-z_][\w.]*)=("[^"]*"|[^\s"]*)')


@dataclass
class Words:
    """`fields` has the values of each label that a parser or the line's metadata gives."""

    streams: list[Labels] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    seconds: list[int] = field(default_factory=list)
    fields: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    json_paths: list[str] = field(default_factory=list)


def words_of(logs: Logs, random: Random) -> list[Words]:
    services = np.array([labels["service_name"] for labels in logs.streams])
    found = []
    for service in np.unique(services):
        rows, words = np.flatnonzero((services == service)[logs.stream]).tolist(), Words()
        for row in random.sample(rows, min(len(rows), LINES_A_SERVICE)):
            words.streams.append(logs.streams[logs.stream[row]])
            words.lines.append(line := logs.lines[row].as_py())
            words.seconds.append(int(logs.times_ns[row]) // 10**9)
            for name, column in logs.metadata.items():
                if column[row].is_valid:
                    words.fields[name].append(column[row].as_py())
            try:
                for path, name, value in _leaves(json.loads(line), "", ""):
                    words.json_paths.append(path)
                    words.fields[re.sub(r"\W", "_", name)].append(value)
            except ValueError:
                for name, value in _PAIR.findall(line):
                    words.fields[name.replace(".", "_")].append(value.strip('"'))
        found += [words] if rows else []
    return found


def _leaves(value: Any, path: str, name: str) -> Iterator[tuple[str, str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            step = f"{'.' * bool(path)}{key}" if key.isidentifier() else f'["{key}"]'
            yield from _leaves(inner, path + step, f"{name}_{key}" if name else key)
    elif isinstance(value, list) and value:
        yield from _leaves(value[0], f"{path}[0]", name)
    if name:
        yield path, name, value if isinstance(value, str) else json.dumps(value)
