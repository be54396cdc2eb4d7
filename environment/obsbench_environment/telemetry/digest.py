"""A fingerprint of all that an agent can see of a world. How a column is encoded does not change it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc


def digest_of(*parts: object) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(parts):
        digest.update(len(chunk).to_bytes(8, "little"))
        digest.update(chunk)
    return digest.hexdigest()


def _chunks(value: object) -> Iterator[bytes | memoryview]:
    if isinstance(value, np.ndarray):
        little_endian = np.ascontiguousarray(value, value.dtype.newbyteorder("<"))
        yield little_endian.reshape(-1).view(np.uint8).data
    elif isinstance(value, pa.Array):
        yield from _column_chunks(value)
    elif isinstance(value, bytes):
        yield value
    elif is_dataclass(value):
        for field in fields(value):
            yield from _chunks(getattr(value, field.name))
    elif isinstance(value, Mapping):
        yield from _chunks(sorted(value.items()))
    elif isinstance(value, Sequence) and not isinstance(value, str):
        yield b"%d" % len(value)
        for item in value:
            yield from _chunks(item)
    else:
        yield orjson.dumps(value)


def _column_chunks(column: pa.Array) -> Iterator[bytes | memoryview]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    yield from _chunks(np.from_dlpack(column.is_valid().cast(pa.uint8())))
    present = column.drop_null()
    if pa.types.is_string(present.type):
        lengths = np.from_dlpack(pc.binary_length(present))
        yield from _chunks(lengths)
        first = int(np.frombuffer(present.buffers()[1], np.int32)[present.offset]) if len(present) else 0
        yield memoryview(present.buffers()[2] or b"")[first : first + int(lengths.sum())]
    else:
        yield from _chunks(
            np.from_dlpack(present.cast(pa.uint8()) if pa.types.is_boolean(present.type) else present)
        )
