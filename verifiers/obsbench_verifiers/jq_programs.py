"""jq in task files. Unlike our own code, it can also run in an agent's container."""

import json
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import jq
import orjson

from obsbench_verifiers.errors import TaskError

# A task file is data. These would let it read the environment, files or the wall clock; `import` and
# `include` are only valid at the very start of a program, which is always ours.
BARRED = ("env", "input", "inputs", "input_filename", "modulemeta", "now", "localtime", "strflocaltime(f)")
PRELUDE = "".join(f'def {name}: error("{name} is not available");' for name in BARRED) + " {} as $ENV | "


def with_variables(program: str, names: Collection[str]) -> str:
    """A program for the input `{"vars": …, "input": …}` that sees each known name as `$name`."""
    used = sorted({name for name in re.findall(r"\$(\w+)", program) if name in names})
    bindings = "".join(f".vars.{name} as ${name} | " for name in used)
    return f"{PRELUDE}{bindings}.input | ({program}\n)"


def run(program: str, variables: Mapping[str, Any], input_json: bytes = b"null") -> Any:
    """The first output of a `with_variables` program, or None when it has none."""
    text = b'{"vars":%b,"input":%b}' % (orjson.dumps(variables), input_json)
    try:
        return next(iter(_compiled(program).input_text(text.decode())), None)
    except ValueError as error:
        raise TaskError(f"jq: {str(error).removeprefix('jq: ')[:400]}") from None


@lru_cache(maxsize=2048)
def _compiled(program: str) -> Any:
    return jq.compile(program)


def builder(value: Any) -> str:
    """A program that builds `value`, with each `$(name)` or `$(jq expression)` in its strings filled in."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"({builder(str(key))}):{builder(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(builder, value)) + "]"
    if not isinstance(value, str) or "$(" not in value:
        return json.dumps(value)
    before, expression, after = _first_hole(value)
    hole = f"([${expression}][0])" if expression.isidentifier() else f"([{expression}][0])"
    if not before and not after.strip():
        return hole
    return f"({json.dumps(before)}+({hole}|tostring)+({builder(after)}|tostring))"


def _first_hole(text: str) -> tuple[str, str, str]:
    start, depth = text.index("$("), 0
    for token in re.compile(r'"(?:[^"\\]|\\.)*"|[()]').finditer(text, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return text[:start], text[start + 2 : token.start()], text[token.end() :]
    raise TaskError(f"`$(` is never closed in {text!r}")
