"""Fills in a task's templates within the limits of `confinement`, and says which one failed and why."""

import difflib
import re
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from obsbench_language import templates
from obsbench_language.confinement import confined
from obsbench_language.errors import MissingValue, TaskError, at, hint

# `one_of` reads these without naming them.
ALWAYS_SENT = ("seed", "draw")
LONGEST_MESSAGE = 600
REMEDY = "Correct the template; Grafana's own `{{ }}` goes between {% raw %} and {% endraw %}."


def render(value: Any, names: Mapping[str, Any]) -> Any:
    """Fills in every string. One that is a single `{{ … }}` becomes that value, not its text."""
    if not (text := "\n".join(_templates_in(value))):
        return templates.render(value, {})
    used = {name: item if name in text or name in ALWAYS_SENT else None for name, item in names.items()}
    return confined(_render, value, used)


def evaluate(expression: str, names: Mapping[str, Any]) -> Any:
    if expression == "true":
        return True
    if expression.lstrip().startswith("{{"):
        raise TaskError("this is an expression already. Remove the `{{` and `}}`.")
    return render("{{ " + expression + " }}", names)


def names_in(template: str) -> frozenset[str]:
    return confined(_names_in, template)


def _templates_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        if "{{" in value or "{%" in value:
            yield value
    elif isinstance(value, list | Mapping):
        for item in value if isinstance(value, list) else value.values():
            yield from _templates_in(item)


def _render(value: Any, names: Mapping[str, Any]) -> Any:
    def inside(part: str | int, item: Any) -> Any:
        with at(part):
            return _render(item, names)

    if isinstance(value, Mapping):
        return {key: inside(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [inside(index, item) for index, item in enumerate(value)]
    try:
        result = templates.render(value, names)
        orjson.dumps(result, option=orjson.OPT_NON_STR_KEYS)
    except TaskError as error:
        raise _with_remedy(error, names) from None
    except orjson.JSONEncodeError as error:
        raise TaskError(f"its value is not JSON data: {error}. Correct the template.") from None
    return result


def _names_in(template: str) -> frozenset[str]:
    try:
        return templates.names_in(template)
    except TaskError as error:
        raise _with_remedy(error, {}) from None


def _with_remedy(error: TaskError, names: Mapping[str, Any]) -> TaskError:
    message = str(error)[:LONGEST_MESSAGE]
    if not isinstance(error, MissingValue):
        return TaskError(f"{message}. {REMEDY}")
    if unknown := re.match(r"'(\w+)' is undefined", message):  # no other draw would define it
        where = "Define it earlier, under `vars`, or under `facts` if only `facts`, `fit` and `checks` use it"
        return TaskError(f"{message}. {where}. {hint(unknown[1], names)}")
    if (absent := re.match(r"'dict object' has no attribute '(\w+)'", message)) and (
        near := difflib.get_close_matches(absent[1], set(_keys_in(names)), n=1, cutoff=0.8)
    ) not in ([], [absent[1]]):
        message += f". Did you mean `{near[0]}`?"
    return MissingValue(message)


def _keys_in(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        yield from map(str, value)
    if isinstance(value, list | Mapping):
        for item in value if isinstance(value, list) else value.values():
            yield from _keys_in(item)
