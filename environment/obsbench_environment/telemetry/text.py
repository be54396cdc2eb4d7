"""Columns of text, built without a Python loop over rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from obsbench_environment.arrays import array_of, strings

_HEX_PAIRS = np.frombuffer("".join(f"{byte:02x}" for byte in range(256)).encode(), np.uint16)


def coded(texts: Sequence[str | None], index: NDArray[Any]) -> pa.Array:
    """Row i is `texts[index[i]]`, dictionary-encoded. None gives a null."""
    distinct = {text: code for code, text in enumerate(dict.fromkeys(t for t in texts if t is not None))}
    codes = np.array([-1 if text is None else distinct[text] for text in texts], np.int32).take(index)
    valid = codes >= 0 if None in texts else None
    return pa.DictionaryArray.from_arrays(
        array_of(np.maximum(codes, 0), valid), strings(list(distinct)), safe=False
    )


def hexadecimal(numbers: NDArray[np.uint64], width: int) -> pa.Array:
    """The first `width` digits of each row of one or more words."""
    octets = numbers.astype(">u8").view(np.uint8).reshape(-1, 8 * int(np.prod(numbers.shape[1:])))
    data = _HEX_PAIRS.take(octets[:, : width // 2])
    offsets = np.arange(len(data) + 1, dtype=np.int32) * width
    return pa.StringArray.from_buffers(len(data), pa.py_buffer(offsets), pa.py_buffer(data))
