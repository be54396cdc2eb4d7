"""`metrics.om.gz`: OpenMetrics text with timestamps, which `promtool tsdb create-blocks-from` loads."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.telemetry.columns import Labels, MetricInfo, Metrics

BYTES_AT_ONCE = 16 * 2**20
SAMPLES_AT_ONCE = 2**17

_NAME = r"[a-zA-Z_:][a-zA-Z0-9_:]*"
_LABEL_NAME = r"[a-zA-Z_][a-zA-Z0-9_]*"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LABEL = re.compile(rf"(?:({_LABEL_NAME}|{_QUOTED})=)?({_QUOTED})")
_SERIES = re.compile(rf"(?P<name>{_NAME})?(?:\{{(?P<labels>(?:{_LABEL.pattern}(?:,|(?=\}})))*+)\}})?")
_DESCRIPTOR = re.compile(rf"# (TYPE|HELP|UNIT) ({_NAME}|{_QUOTED})(?: (.*))?")
_EXEMPLAR = r'^((?:[^"#]|"(?:[^"\\]|\\.)*")*) # \{.*$'
_TYPES = ("counter", "gauge", "histogram", "gaugehistogram", "summary", "info", "stateset", "unknown")
_SUFFIXES = ("_total", "_bucket", "_count", "_sum", "_created", "_gcount", "_gsum", "_info")


def write_metrics(metrics: Metrics, path: Path) -> None:
    """The same metrics always give the same bytes."""
    # An empty file name and a zero time keep both out of the gzip header.
    with path.open("wb") as file, gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
        for family, rows in _families(metrics).items():
            if family in metrics.metadata:
                packed.write(_descriptors(family, metrics.metadata[family]).encode())
            for lines in _sample_lines(metrics, np.array(rows, np.intp)):
                packed.write(lines)
        packed.write(b"# EOF\n")


def _families(metrics: Metrics) -> dict[str, list[int]]:
    """The format wants the series of a family together, after its metadata."""
    families: dict[str, list[int]] = {}
    for row, labels in enumerate(metrics.labels):
        name = labels["__name__"]
        stems = (name.removesuffix(suffix) for suffix in ("", *_SUFFIXES))
        families.setdefault(next((stem for stem in stems if stem in metrics.metadata), name), []).append(row)
    return families | {name: [] for name in metrics.metadata if name not in families}


def _descriptors(name: str, info: MetricInfo) -> str:
    family = name.removesuffix("_total") if info.type == "counter" else name
    # Prometheus refuses a file in which a unit is not the end of its family's name.
    fields = {
        "TYPE": info.type,
        "UNIT": info.unit * family.endswith(f"_{info.unit}"),
        "HELP": _escape(info.help),
    }
    return "".join(f"# {field} {_spell(family, _NAME)} {text}\n" for field, text in fields.items() if text)


def _sample_lines(metrics: Metrics, rows: NDArray[np.intp]) -> Iterator[Any]:
    starts, counts = metrics.offsets[rows], np.diff(metrics.offsets)[rows]
    size = max(1, SAMPLES_AT_ONCE // int(counts.max(initial=1)))
    for some in (slice(first, first + size) for first in range(0, len(rows), size)):
        series = np.repeat(np.arange(len(rows[some])), counts[some])
        index = np.arange(len(series)) + (starts[some] - (np.cumsum(counts[some]) - counts[some]))[series]
        names = pa.array([_series_text(metrics.labels[row]) for row in rows[some].tolist()])
        times = pa.array(metrics.times_ms[index]).dictionary_encode()
        endings = pa.array(_seconds(times.dictionary.to_numpy())).take(times.indices)
        lines = pc.binary_join_element_wise(names.take(series), _numbers(metrics.values[index]), endings, " ")
        if len(lines):
            yield lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def _numbers(values: NDArray[np.float64]) -> Any:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (whole.astype(float).view(np.int64) == values.view(np.int64)).all():
        return pa.array(whole).cast(pa.string())
    texts = pa.array(values).cast(pa.string())
    for spelling, where in (
        ("NaN", np.isnan(values)),
        ("+Inf", values == np.inf),
        ("-Inf", values == -np.inf),
    ):
        texts = pc.if_else(where, spelling, texts) if where.any() else texts
    return texts


def _seconds(times_ms: NDArray[np.int64]) -> Any:
    """With the line's end. Prometheus multiplies by 1000 and truncates, which can lose a millisecond.

    Where it would, a further digit puts the time safely inside the right one.
    """
    whole, fraction = np.divmod(np.abs(times_ms), 1000)
    lossy = (times_ms / 1000 * 1000).astype(np.int64) != times_ms
    endings = pa.array(
        [f".{part:03d}{guard}\n" if part else "\n" for guard in ("", "1") for part in range(1000)]
    )
    sign = pc.if_else(times_ms < 0, "-", "")
    return pc.binary_join_element_wise(
        sign, pa.array(whole).cast(pa.string()), endings.take(fraction + 1000 * lossy), ""
    )


def _series_text(labels: Labels) -> str:
    name = _spell(labels["__name__"], _NAME)
    pairs = [
        f'{_spell(key, _LABEL_NAME)}="{_escape(value)}"' for key, value in labels.items() if key != "__name__"
    ]
    if name.startswith('"'):
        return f"{{{','.join([name, *pairs])}}}"
    return f"{name}{{{','.join(pairs)}}}" if pairs else name


def _spell(name: str, plain: str) -> str:
    return name if re.fullmatch(plain, name) else f'"{_escape(name)}"'


def _escape(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


def _unescape(text: str) -> str:
    return re.sub(r'\\([\\"n])', lambda match: "\n" if match[1] == "n" else match[1], text)


def _unquote(text: str) -> str:
    return _unescape(text[1:-1]) if text.startswith('"') else text


def read_metrics(path: Path) -> Metrics:
    """Raises ValueError, naming the line, for a file that Prometheus would not load whole."""
    reader = _Reader()
    try:
        with gzip.open(path) as file:
            text = file.read(BYTES_AT_ONCE).removeprefix(codecs.BOM_UTF8)
            while text:
                reader.add(text + file.readline())
                text = file.read(BYTES_AT_ONCE)
        return reader.finish()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: not a whole gzip file: {error}") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


class _Reader:
    def __init__(self) -> None:
        self._lines_read = 0
        self._end_line: int | None = None
        self._series_by_text: dict[str, int] = {}
        self._series: dict[frozenset[tuple[str, str]], int] = {}
        self._labels: list[Labels] = []
        self._described: dict[str, dict[str, str]] = {}
        # Of the samples, a list of arrays each: series, time, value and line number.
        self._columns: list[list[Any]] = [
            [np.empty(0, kind)] for kind in (np.int32, np.int64, float, np.int32)
        ]

    def add(self, text: bytes) -> None:
        raw = pc.split_pattern(pa.array([text.removesuffix(b"\n")]), "\n").values
        numbers = np.arange(len(raw), dtype=np.int32) + self._lines_read + 1
        self._lines_read += len(raw)
        lines = pc.ascii_trim_whitespace(_cast(raw, pa.string(), numbers, "UTF-8 text"))
        comments = pc.starts_with(lines, "#").to_numpy(zero_copy_only=False)
        for row in np.flatnonzero(comments).tolist():
            self._comment(lines[row].as_py(), int(numbers[row]))
        samples = ~comments & (pc.binary_length(lines).to_numpy() > 0)
        lines, numbers = lines.filter(samples), numbers[samples]
        if self._end_line:
            _refuse(numbers > self._end_line, numbers, "a sample after # EOF")
        if b" # {" in text:
            lines = pc.replace_substring_regex(lines, _EXEMPLAR, r"\1")
        if len(lines):
            self._samples(lines, numbers)

    def _comment(self, line: str, number: int) -> None:
        if line == "# EOF":
            self._end_line = self._end_line or number
        elif match := _DESCRIPTOR.fullmatch(line):
            field, text = match[1].lower(), _unescape(match[3] or "")
            if field == "type" and text not in _TYPES:
                raise ValueError(f"line {number}: the type {text!r} is not one of {', '.join(_TYPES)}")
            self._described.setdefault(_unquote(match[2]), {"type": "unknown"})[field] = text
        else:
            raise ValueError(f"line {number}: expected # TYPE, # HELP, # UNIT or # EOF")

    def _samples(self, lines: Any, numbers: NDArray[np.int32]) -> None:
        fields = pc.split_pattern(lines, " ", max_splits=2, reverse=True)
        _refuse(
            pc.list_value_length(fields).to_numpy() != 3,
            numbers,
            "expected a series, a value and a timestamp",
        )
        names, values, times = (pc.list_element(fields, index) for index in range(3))
        values = _cast(values, pa.float64(), numbers, "a value and a timestamp").to_numpy()
        seconds = _cast(times, pa.float64(), numbers, "a timestamp in seconds").to_numpy()
        _refuse(~(np.abs(seconds) < 1e15), numbers, "the timestamp is out of range")
        runs = pc.run_end_encode(names)
        lengths = np.diff(runs.run_ends.to_numpy(), prepend=0)
        texts = runs.values.dictionary_encode()
        codes = texts.indices.to_numpy()
        first_lines = numbers[(np.cumsum(lengths) - lengths)[np.unique(codes, return_index=True)[1]]]
        series = np.array(list(map(self._identify, texts.dictionary.to_pylist(), first_lines)), np.int32)
        # Truncated, as Prometheus does it.
        parts = (np.repeat(series[codes], lengths), (seconds * 1000).astype(np.int64), values, numbers)
        for column, part in zip(self._columns, parts, strict=True):
            column.append(part)

    def _identify(self, text: str, number: int) -> int:
        if text not in self._series_by_text:
            labels = _parse_series(text, number)
            series = self._series.setdefault(frozenset(labels.items()), len(self._labels))
            if series == len(self._labels):
                self._labels.append(labels)
            self._series_by_text[text] = series
        return self._series_by_text[text]

    def finish(self) -> Metrics:
        if not self._end_line:
            raise ValueError(f"line {self._lines_read + 1}: expected # EOF; the file may be cut short")
        series, times, values, numbers = (np.concatenate(self._columns.pop(0)) for _ in range(4))
        if (series[1:] < series[:-1]).any():
            order = np.argsort(series, kind="stable")
            series, times, values, numbers = series[order], times[order], values[order], numbers[order]
        backwards = (series[1:] == series[:-1]) & (times[1:] <= times[:-1])
        _refuse(backwards, numbers[1:], "the sample is not later than the one before it in its series")
        offsets = np.searchsorted(series, np.arange(len(self._labels) + 1, dtype=np.int32))
        return Metrics(self._labels, offsets, times, values, self._metadata())

    def _metadata(self) -> Mapping[str, MetricInfo]:
        """A counter goes by the name of its series, which is what a query needs."""
        names = {labels["__name__"] for labels in self._labels}
        metadata = {}
        for family, fields in self._described.items():
            suffixed = fields["type"] == "counter" and family not in names and not family.endswith("_total")
            metadata[f"{family}_total" if suffixed else family] = MetricInfo(**fields)
        return metadata


def _parse_series(text: str, number: int) -> Labels:
    if match := _SERIES.fullmatch(text):
        pairs = [("__name__", match["name"])] if match["name"] else []
        pairs += [
            (_unquote(key) or "__name__", _unquote(value))
            for key, value in _LABEL.findall(match["labels"] or "")
        ]
        if len(dict(pairs)) == len(pairs) and dict(pairs).get("__name__"):
            return {key: value for key, value in pairs if value}
    raise ValueError(f'line {number}: expected a series such as name{{label="value"}}, with each label once')


def _refuse(wrong: NDArray[np.bool_], numbers: NDArray[np.int32], problem: str) -> None:
    if wrong.any():
        raise ValueError(f"line {numbers[wrong].min()}: {problem}")


def _cast(column: Any, kind: Any, numbers: NDArray[np.int32], expected: str) -> Any:
    """Arrow does not say which row it could not convert, so a failure is narrowed down by halves."""
    try:
        return column.cast(kind)
    except pa.ArrowInvalid:
        if len(column) == 1:
            raise ValueError(f"line {numbers[0]}: expected {expected}") from None
        half = len(column) // 2
        _cast(column[:half], kind, numbers[:half], expected)
        _cast(column[half:], kind, numbers[half:], expected)
        raise
