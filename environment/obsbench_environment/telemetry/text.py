"""Columns of text, built without a Python loop over rows."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.arrays import array_of, strings

type Column = NDArray[Any]
# A column, or one text for every row.
type Text = pa.Array | str

_PLACEHOLDER = re.compile(r"\$([a-z_]+)")
_HEX_PAIRS = np.frombuffer("".join(f"{byte:02x}" for byte in range(256)).encode(), np.uint16)


def fill(template: str, field: Callable[[str], Text], count: int) -> pa.Array:
    """Replaces each `$name` with `field(name)`. A text that comes back may hold placeholders itself."""
    parts = _parts(template, field)
    if len(parts) == 1:
        return pa.repeat(_typed(parts[0]), count)
    return pc.binary_join_element_wise(*(_typed(part) for part in (*parts, "")))


def _parts(template: str, field: Callable[[str], Text]) -> list[Text]:
    """Texts and columns in turn, starting and ending with a text."""
    first, *rest = _split(template)
    parts: list[Text] = [first]
    for name, literal in zip(rest[::2], rest[1::2], strict=True):
        value = field(name)
        head, *tail = _parts(value, field) if isinstance(value, str) else ["", value, ""]
        parts[-1] += head
        parts += tail
        parts[-1] += literal
    return parts


@lru_cache(4096)
def _split(template: str) -> list[str]:
    return _PLACEHOLDER.split(template)


def _typed(part: Text) -> pa.Array | pa.Scalar:
    return _scalar(part) if isinstance(part, str) else part


@lru_cache(4096)
def _scalar(text: str) -> pa.Scalar:
    return strings([text])[0]


@lru_cache(256)
def _table(texts: tuple[str, ...]) -> pa.Array:
    return strings(texts)


def choose(texts: Sequence[str], index: Column) -> pa.Array:
    return _table(tuple(texts)).take(array_of(index))


def coded(texts: Sequence[str | None], index: Column) -> pa.Array:
    """As `choose`, dictionary-encoded. None gives a null."""
    distinct = {text: code for code, text in enumerate(dict.fromkeys(t for t in texts if t is not None))}
    codes = np.array([-1 if text is None else distinct[text] for text in texts], np.int32).take(index)
    valid = codes >= 0 if None in texts else None
    return pa.DictionaryArray.from_arrays(
        array_of(np.maximum(codes, 0), valid), strings(list(distinct)), safe=False
    )


def digits(numbers: Column) -> pa.Array:
    return array_of(numbers).cast(pa.string())


def decimals(numbers: Column, places: int) -> pa.Array:
    """Whole numbers of the last place as fixed-point text: 1205 with 3 places is 1.205."""
    padded = pc.ascii_lpad(digits(numbers), places + 1, "0")
    return pc.binary_replace_slice(padded, -places, -places, ".")


def hexadecimal(numbers: NDArray[np.uint64], width: int) -> pa.Array:
    """The first `width` digits of each row of one or more words."""
    octets = numbers.astype(">u8").view(np.uint8).reshape(-1, 8 * int(np.prod(numbers.shape[1:])))
    data = _HEX_PAIRS.take(octets[:, : width // 2])
    offsets = np.arange(len(data) + 1, dtype=np.int32) * width
    return pa.StringArray.from_buffers(len(data), pa.py_buffer(offsets), pa.py_buffer(data))
