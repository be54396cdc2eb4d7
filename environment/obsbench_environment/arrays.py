"""Between numpy and Arrow, through buffers: Arrow's own conversions import pandas, which takes longer
than building a world."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# Arrow's own allocator keeps about 20 MB for each thread that has run a query, and is no faster here.
pa.set_memory_pool(pa.system_memory_pool())


def give_back_memory() -> None:
    """What has been freed goes back to the system: numpy's too, which uses the same allocator."""
    pa.system_memory_pool().release_unused()


def array_of(values: NDArray[Any], valid: NDArray[np.bool_] | None = None) -> pa.Array:
    values = np.ascontiguousarray(values)
    data = np.packbits(values, bitorder="little") if values.dtype == np.bool_ else values
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, pa.py_buffer(data)])


def strings(values: Sequence[str]) -> pa.Array:
    encoded = [value.encode(errors="replace") for value in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(values), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def take(values: pa.Array, rows: NDArray[np.integer[Any]]) -> pa.Array:
    return pc.take(values, array_of(np.asarray(rows, np.int64)))


def numbers_of(array: pa.Array, dtype: type[np.generic]) -> NDArray[Any]:
    """The array's values without a copy. Those at nulls mean nothing."""
    if not len(array):
        return np.zeros(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def to_mask(array: pa.Array) -> NDArray[np.bool_]:
    if not len(array):
        return np.zeros(0, bool)
    bits = np.unpackbits(np.frombuffer(array.buffers()[1], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def offsets_of(array: pa.Array) -> NDArray[np.integer[Any]]:
    if not len(array):
        return np.zeros(1, np.int32)
    return np.frombuffer(array.buffers()[1], np.int32, array.offset + len(array) + 1)[array.offset :]


def runs(starts: NDArray[np.integer[Any]], lengths: NDArray[np.integer[Any]]) -> NDArray[np.intp]:
    """`start, start + 1, ...` for each start in turn, as many as its length."""
    places: NDArray[np.intp] = np.cumsum(lengths) - lengths
    rows: NDArray[np.intp] = np.repeat(starts - places, lengths)
    rows += np.arange(len(rows))
    return rows
