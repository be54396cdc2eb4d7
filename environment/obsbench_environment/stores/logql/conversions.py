"""Label values as numbers, durations and sizes, with Go's rules and error messages."""

import math
import re
from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import numbers_of, strings, take, to_mask
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql.columns import Column, Floats
from obsbench_environment.stores.logql.syntax.printer import quote
from obsbench_environment.stores.parsing import parse_go_duration

_FLOAT = re.compile(
    r"[+-]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)|nan", re.IGNORECASE | re.ASCII
)
_HEX_FLOAT = re.compile(
    r"[+-]?0x([0-9a-f]+(\.[0-9a-f]*)?|\.[0-9a-f]+)p[+-]?[0-9]{1,2}", re.IGNORECASE | re.ASCII
)
_BYTE_UNITS = {"": 1, "b": 1} | {
    f"{prefix}{binary}{suffix}": (1024 if binary else 1000) ** power
    for power, prefix in enumerate("kmgtpe", 1)
    for binary in ("", "i")
    for suffix in ("", "b")
}


def parse_float(text: str) -> float:
    if _HEX_FLOAT.fullmatch(text):
        return float.fromhex(text)
    if not _FLOAT.fullmatch(text):
        raise ValueError(f"strconv.ParseFloat: parsing {quote(text)}: invalid syntax")
    if math.isinf(value := float(text)) and "inf" not in text.lower():
        raise ValueError(f"strconv.ParseFloat: parsing {quote(text)}: value out of range")
    return value


def parse_bytes(text: str) -> int:
    """`42`, `1.5 MB` or `4KiB`."""
    unit = text.lstrip("0123456789.,")
    number = parse_float(text[: len(text) - len(unit)].replace(",", ""))
    unit = unit.strip().lower()
    if unit not in _BYTE_UNITS:
        raise ValueError(f"unhandled size name: {unit}")
    if number * _BYTE_UNITS[unit] >= 2**64:
        raise ValueError(f"too large: {text}")
    return int(number * _BYTE_UNITS[unit])


# For each kind: its full rule, and the commonest units, which are read a column at a time.
_KINDS: Mapping[str, tuple[Callable[[str], float], Mapping[str, float]]] = {
    "number": (parse_float, {"": 1}),
    "duration": (parse_go_duration, {"ms": 1e6, "s": 1e9}),
    "bytes": (parse_bytes, {"": 1, "B": 1, "KB": 1e3, "MB": 1e6, "KiB": 2**10, "MiB": 2**20}),
}


def convert(column: Column, kind: str, deadline: Deadline) -> tuple[Floats, Column]:
    """Each row's value (durations in nanoseconds), and the reason wherever it has none."""
    parse, units = _KINDS[kind]
    column = column.distinct()
    values = np.zeros(len(column.values))
    pending = np.arange(len(values))
    for unit, factor in units.items():
        texts = take(column.values, pending)
        plain = to_mask(pc.match_substring_regex(texts, rf"^[0-9]{{1,9}}(\.[0-9]{{1,20}})?{unit}$"))
        digits = take(texts, np.flatnonzero(plain))
        numbers = numbers_of(
            (pc.ascii_rtrim(digits, unit) if unit else digits).cast(pa.float64()), np.float64
        )
        scaled = numbers * factor
        # The nudge undoes the product's rounding error, so that 1.001s is not cut to 1000999999ns.
        values[pending[plain]] = (
            scaled if kind == "number" else np.floor(scaled + 1e-3 * (kind == "duration"))
        )
        pending = pending[~plain]
        if not len(pending):
            break
    reasons: list[str] = []
    reason_of = np.full(len(values), -1)
    for done, (code, text) in enumerate(
        zip(pending.tolist(), take(column.values, pending).to_pylist(), strict=True)
    ):
        if not done % 1024:
            deadline.check()
        try:
            values[code] = parse(text)
        except ValueError as error:
            reason_of[code] = len(reasons)
            reasons.append(str(error))
    return column.spread(values, 0.0), Column(column.spread(reason_of, -1), strings(reasons))
