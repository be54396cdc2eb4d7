"""jq in task files. Unlike our own code, it can also run in an agent's container."""

import json
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

import jq
import orjson

from obsbench_language.confinement import OverLimit, confined
from obsbench_language.errors import TaskError

# A task file is data. These would let it read the environment, files or the wall clock; `import` and
# `include` are only valid at the very start of a program, which is always ours.
BARRED = (
    "env", "input", "inputs", "input_filename", "modulemeta", "now", "localtime", "strflocaltime(f)",
    "get_search_list", "get_jq_origin", "get_prog_origin",
)  # fmt: skip
PRELUDE = "".join(f'def {name}: error("{name} is not available");' for name in BARRED) + " {} as $ENV | "
# Positions in the whole program, most of which is ours, would only mislead.
POSITION = re.compile(r"( \(Unix shell quoting issues\?\))? at <top-level>.*", re.DOTALL)


class JqError(TaskError):
    """`invalid` tells a program that does not compile from one that failed on its input."""

    def __init__(self, message: str, invalid: bool = False) -> None:
        super().__init__(message)
        self.invalid = invalid


def with_variables(program: str, names: Collection[str]) -> str:
    """A program for the input `{"vars": …, "input": …}` that sees each known name as `$name`."""
    used = sorted({name for name in re.findall(r"\$(\w+)", program) if name in names})
    bindings = "".join(f".vars.{name} as ${name} | " for name in used)
    return f"{PRELUDE}{bindings}.input | ({program}\n)"


def run(program: str, variables: Mapping[str, Any], input_json: bytes = b"null") -> Any:
    """The first output of a `with_variables` program, or None when it has none."""
    try:
        known = orjson.dumps(variables, option=orjson.OPT_NON_STR_KEYS)
        return confined(_first_output, program, b'{"vars":%b,"input":%b}' % (known, input_json))
    except orjson.JSONEncodeError as error:
        raise JqError(f"jq cannot take an earlier value: {error}. Make it text.", invalid=True) from None
    except OverLimit as error:
        raise JqError(f"jq: {error}") from None


def _first_output(program: str, text: bytes) -> Any:
    compiled = _compiled(program)
    try:
        return next(iter(compiled.input_text(text.decode())), None)
    except ValueError as error:
        raise JqError(f"jq: {error!s:.400}. Compare the program with what its input holds.") from None


@lru_cache(maxsize=2048)
def _compiled(program: str) -> Any:
    try:
        return jq.compile(program)
    except ValueError as error:
        problem = POSITION.sub("", str(error)).removeprefix("jq: ").removeprefix("error: ")[:400]
        remedy = "Correct the jq program."
        if re.fullmatch(r"\$\w+ is not defined", problem):
            remedy = "`$name` is an earlier value, and a script gets only the `vars` that the prompt shows."
        raise JqError(f"jq: {problem}. {remedy}", invalid=True) from None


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
    raise TaskError(f"`$(` is never closed in {text!r:.200}. Add the `)`.")
