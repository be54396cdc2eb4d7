"""Writes protobuf a column at a time: row i of each array is a part of message i, and null is no field.

Building a world's messages one by one takes longer than a server takes to store them. Varints are padded to
a fixed width, which the format allows.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from obsbench_environment.arrays import array_of, offsets_of

CONTENT_TYPE = "application/x-protobuf"
_VARINT, _FIXED64, _SIZED = 0, 1, 2


def varints(number: int, values: NDArray[np.integer[Any]]) -> pa.Array:
    return of_bytes(_tagged(number, _VARINT, _varint_bytes(values)))


def fixed64(number: int, values: NDArray[Any]) -> pa.Array:
    little_endian = np.ascontiguousarray(values, values.dtype.newbyteorder("<"))
    return of_bytes(_tagged(number, _FIXED64, little_endian.view(np.uint8).reshape(-1, 8)))


def sized(number: int, *parts: pa.Array) -> pa.Array:
    """A string, bytes or a message made of these parts."""
    body = joined(*parts)
    heads = _tagged(number, _SIZED, _varint_bytes(np.diff(offsets_of(body))))
    return joined(of_bytes(heads), body)


def only(where: NDArray[np.bool_], fields: pa.Array) -> pa.Array:
    return pc.if_else(array_of(where), fields, pa.nulls(len(fields), pa.binary()))


def joined(*parts: pa.Array) -> pa.Array:
    binaries = [part.cast(pa.binary()) for part in parts]
    return pc.binary_join_element_wise(*binaries, _NOTHING, null_handling="replace")


def repeated(fields: pa.Array, offsets: NDArray[np.integer[Any]]) -> pa.Array:
    """Row i holds `fields[offsets[i]:offsets[i + 1]]`."""
    return pc.binary_join(pa.ListArray.from_arrays(array_of(offsets.astype(np.int32)), fields), _NOTHING)


def whole(fields: pa.Array) -> bytes:
    """One message with all of these fields."""
    message: bytes = repeated(fields, np.array([0, len(fields)]))[0].as_py()
    return message


def of_bytes(rows: NDArray[np.uint8]) -> pa.Array:
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * rows.shape[1]
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(rows).reshape(-1))]
    return pa.Array.from_buffers(pa.binary(), len(rows), buffers)


_NOTHING = of_bytes(np.zeros((1, 0), np.uint8))[0]


def _tagged(number: int, kind: int, rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    assert number < 16, "its tag must fit in a byte"
    return np.hstack([np.full((len(rows), 1), number << 3 | kind, np.uint8), rows])


def _varint_bytes(values: NDArray[np.integer[Any]]) -> NDArray[np.uint8]:
    unsigned = values.astype(np.uint64)
    width = max(1, -(-int(unsigned.max(initial=0)).bit_length() // 7))
    rows = np.empty((len(values), width), np.uint8)
    for place in range(width):
        rows[:, place] = (unsigned >> np.uint64(7 * place)).astype(np.uint8) | 0x80
    rows[:, -1] &= 0x7F
    return rows
