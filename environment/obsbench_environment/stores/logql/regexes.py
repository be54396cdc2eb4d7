"""RE2 over columns."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from obsbench_environment.arrays import offsets_of, to_mask
from obsbench_environment.stores.deadline import Deadline
from obsbench_environment.stores.logql.columns import Mask
from obsbench_environment.stores.logql.syntax.nodes import Matcher
from obsbench_environment.stores.parsing import compile_regex

# RE2's worst case is the program's size times the text's. This much takes about a second.
_STEPS_BETWEEN_CHECKS = 200_000_000
_SYNTAX = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*+\]|\((?!\?)|\(\?<", re.DOTALL)


def checked_regex(pattern: str) -> Any:
    regex = compile_regex(pattern)
    # RE2 has an escape for one byte, which Go lacks and which would cut characters in two.
    if r"\C" in pattern and r"\C" in _SYNTAX.findall(pattern):
        raise ValueError(r"error parsing regexp: invalid escape sequence: `\C`")
    return regex


def escape(literal: str) -> str:
    return re.sub(r"[^\w \x80-\U0010ffff]", lambda match: f"\\x{ord(match[0]):02x}", literal)


def only_named_groups(pattern: str) -> str:
    """Arrow's extraction allows no other groups."""
    return _SYNTAX.sub(lambda match: {"(": "(?:", "(?<": "(?P<"}.get(match[0], match[0]), pattern)


def matches(matcher: Matcher, value: str) -> bool:
    if "~" in matcher.op:
        found = compile_regex(f"(?s){matcher.value}").fullmatch(value) is not None
    else:
        found = value == matcher.value
    return found != matcher.op.startswith("!")


def slices(texts: pa.Array, pattern: str, deadline: Deadline) -> Iterator[pa.Array]:
    """Pieces small enough that no pattern can run far past the deadline."""
    offsets = offsets_of(texts)
    size = max(_STEPS_BETWEEN_CHECKS // compile_regex(pattern).programsize, 1)
    cuts = np.searchsorted(offsets, np.arange(int(offsets[0]) + size, offsets[-1], size)).tolist()
    for start, end in zip([0, *cuts], [*cuts, len(texts)], strict=True):
        deadline.check()
        yield texts.slice(start, end - start)


def search(texts: pa.Array, pattern: str, deadline: Deadline) -> Mask:
    pieces = slices(texts, pattern, deadline)
    return np.concatenate([to_mask(pc.match_substring_regex(piece, pattern)) for piece in pieces])
