"""Runs the Prometheus project's own PromQL test files, which are read from ../shared."""

import re
import struct
from collections import Counter

import pytest

from obsbench_environment.stores.parsing import MILLISECOND, parse_api_duration, unquote
from obsbench_environment.stores.promql import Prometheus
from obsbench_environment.stores.promql.storage import STALE_BITS
from tests.environment.stores.promql.fixtures import ask, metrics_of, points
from tests.support import shared

STALE = struct.unpack("d", struct.pack("q", STALE_BITS))[0]
NATIVE = 987654.321
NUMBER = r"[+-]?(?:inf|nan|[\d.]+(?:e[+-]?\d+)?)"
QUOTED = r'"(?:[^"\\]|\\.)*"'
SERIES = re.compile(rf"([a-zA-Z_:][\w:]*(?=[{{\s]))?(\{{(?!\{{)(?:[^\"}}]|{QUOTED})*\}})?\s*(.*)")
EVAL = re.compile(r"eval(_fail)? (?:instant(?: at (\S+))?|range from (\S+) to (\S+) step (\S+)) (.*)")
EXPERIMENTAL = re.compile(
    r"\b(limitk|limit_ratio|double_exponential_smoothing|first_over_time|mad_over_time|ts_of_\w+|"
    r"sort_by_label\w*|info)\b"
)
# The files are written for a server with the promql-delayed-name-removal flag. These need it.
NEEDS_DELAYED_NAME_REMOVAL = re.compile(
    r'rate\(\{env="1"\}\[10m\]\)(?!\)$)|label_replace\(sum by \(__name__\)|'
    r'sum by \(__name__\) \((?=.*env="1")(?=.*env="2")'
)


def milliseconds(text):
    return parse_api_duration(text) // MILLISECOND


def commands(path):
    """Each command's line number, its text and the lines under it."""
    found = []
    for number, line in enumerate(map(str.strip, path.read_text().splitlines()), 1):
        if re.match(r"(load|load_with_nhcb|eval|eval_fail) |clear$", line):
            found.append((number, line, []))
        elif line and not line.startswith("#"):
            found[-1][2].append(line)
    return found


def expand(text):
    for item in text.split():
        if item.startswith("_"):
            yield from [None] * int(item[2:] or 1)
        elif match := re.fullmatch(rf"({NUMBER})((?=[+-]){NUMBER})?x(\d+)", item, re.IGNORECASE):
            value = float(match[1])
            for _ in range(int(match[3]) + 1):
                yield value
                value += float(match[2] or 0)
        else:
            yield STALE if item == "stale" else float(item)


def split_series(line):
    name, braces, values = SERIES.fullmatch(line).groups()
    labels = {"__name__": name} if name else {}
    for key, value in re.findall(rf"(?:(\w+|{QUOTED})\s*=\s*)?({QUOTED})", braces or ""):
        labels[key.strip('"') or "__name__"] = unquote(value)
    return frozenset(pair for pair in labels.items() if pair[1]), values


def timed(values, start, step):
    return {start + index * step: value for index, value in enumerate(expand(values)) if value is not None}


class Database:
    def __init__(self):
        self.floats, self.native = {}, {}

    def load(self, command, lines):
        step = milliseconds(command.split()[1])
        for labels, values in map(split_series, lines):
            # Each native histogram stands in as one number, which keeps the others in their places.
            samples = timed(re.sub(r"\{\{.*?\}\}(\+\{\{.*?\}\})?", str(NATIVE), values), 0, step)
            self.floats.setdefault(labels, {}).update(samples)
            if NATIVE in samples.values():
                self.native[labels] = {time: 0.0 for time, value in samples.items() if value == NATIVE}
            name = dict(labels).get("__name__", "")
            if command.startswith("load_with_nhcb") and name.endswith("_bucket"):
                converted = dict(labels) | {"__name__": name.removesuffix("_bucket"), "le": ""}
                self.native[frozenset(converted.items())] = {0: 0.0}
        self.prometheus, self.native_index = (
            Prometheus(metrics_of([(dict(labels), samples) for labels, samples in series.items()]), 0)
            for series in (self.floats, self.native)
        )

    def selects_native_histograms(self, command):
        """By the query's last moment."""
        _, at, _, end, _, query = EVAL.fullmatch(command).groups()
        until = {} if "@" in query else {"end": milliseconds(end or at or "0") / 1000}
        selectors = re.findall(rf"[\w:]*\{{(?:[^\"}}]|{QUOTED})*\}}|{QUOTED}|[\w:]+", query)
        return any(
            ask(self.native_index, "series", **{"match[]": selector}, **until).json().get("data")
            for selector in selectors
        )


def check(prometheus, command, lines):
    fails, at, start, end, step, query = EVAL.fullmatch(command).groups()
    expectations = [line.removeprefix("expect ") for line in lines if line.startswith("expect ")]
    if step:
        start, end, step = map(milliseconds, (start, end, step))
        reply = ask(
            prometheus, "query_range", query=query, start=start / 1000, end=end / 1000, step=step / 1000
        )
    else:
        start, step = milliseconds(at or "0"), 0
        reply = ask(prometheus, "query", query=query, time=start / 1000)
    if fails or any(each.startswith("fail") for each in expectations):
        assert reply.status in (400, 422), reply.text
        return
    assert reply.ok, reply.text
    data = reply.json()["data"]
    for each in expectations:
        if each.startswith("string "):
            assert data["result"][1] == unquote(each.removeprefix("string "))
            return
        if match := re.fullmatch(r"range vector from (\S+) to \S+ step (\S+)", each):
            start, step = map(milliseconds, match.groups())
    series = [split_series(line) for line in lines if not line.startswith("expect ")]
    wanted = {labels: samples for labels, values in series if (samples := timed(values, start, step))}
    got = points(data)
    assert got.keys() == wanted.keys()
    for labels, samples in wanted.items():
        assert got[labels] == pytest.approx(samples, rel=1e-6, abs=0, nan_ok=True)
    if "ordered" in expectations:
        assert list(got) == list(wanted)


def test_every_evaluation_in_scope_passes(capsys):
    tally, failures = Counter(), []
    for path in sorted(shared("promql-tests").glob("*.test")):
        for number, command, lines in [(0, "clear", []), *commands(path)]:
            if command == "clear":
                database = Database()
                database.load("load 1s", [])
            elif command.startswith("load"):
                database.load(command, lines)
            elif EXPERIMENTAL.search(command) or NEEDS_DELAYED_NAME_REMOVAL.search(command):
                tally["feature flags"] += 1
            elif database.selects_native_histograms(command):
                tally["native histograms"] += 1
            else:
                try:
                    check(database.prometheus, command, lines)
                    tally["passed"] += 1
                except AssertionError as error:
                    failures.append(f"{path.name}:{number} {command}: {str(error)[:300]}")
    with capsys.disabled():
        print(
            f"\nPromQL test files: {tally['passed']} passed, {len(failures)} failed, "
            f"{tally['native histograms'] + tally['feature flags']} skipped "
            f"({tally['native histograms']} native histograms, {tally['feature flags']} feature flags)"
        )
    assert not failures, "\n".join(failures)
    assert tally["passed"] > 700
