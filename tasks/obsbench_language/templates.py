"""`{{ … }}` in task files: Jinja in its sandbox, with a few filters for times and seeded choices."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from jinja2 import StrictUndefined, TemplateError, Undefined, UndefinedError, meta, pass_context
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from obsbench_language.errors import MissingValue, TaskError

ONE_EXPRESSION = re.compile(r"\{\{((?:(?!\{\{|\}\}).)*)\}\}\s*", re.DOTALL)


def stable_choice[T](options: Sequence[T], *key: object) -> T:
    """The same on every machine and in every Python, which `random` does not promise."""
    digest = hashlib.sha256("\0".join(map(str, key)).encode()).digest()
    return options[int.from_bytes(digest) % len(options)]


@pass_context
def _one_of(context: Context, options: Any, salt: str = "") -> Any:
    if not (options := list(options)):
        raise UndefinedError("one_of was given nothing to choose from")
    return stable_choice(options, context["seed"], context["draw"], salt, len(options))


@pass_context
def _some_of(context: Context, options: Any, salt: str, count: int | None = None) -> list[Any]:
    left = list(options)
    if (count := len(left) if count is None else count) > len(left):
        raise UndefinedError(f"some_of was given fewer than {count} things to choose from")
    key = (context["seed"], context["draw"], salt)
    return [left.pop(stable_choice(range(len(left)), *key, turn)) for turn in range(count)]


def _moment(seconds: float, zone: str) -> datetime:
    if seconds % 60:
        # Solutions get the variable itself, so it must hold no more than the prompt shows.
        raise ValueError("a time shown in a prompt must be a whole minute: round it with `floor_to(60)`")
    return datetime.fromtimestamp(seconds, ZoneInfo(zone))


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """Data before methods, so that a field named `values` or `items` is the field."""
        if isinstance(obj, dict) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)


_environment = _Environment(undefined=StrictUndefined, keep_trailing_newline=True)
del _environment.filters["random"], _environment.globals["lipsum"]
_environment.filters.update(
    one_of=_one_of,
    some_of=_some_of,
    floor_to=lambda value, step: int(value // step * step),
    ceil_to=lambda value, step: int(-(-value // step) * step),
    clock=lambda seconds, zone="UTC": f"{_moment(seconds, zone):%H:%M}",
    day=lambda seconds, zone="UTC": f"{_moment(seconds, zone):%Y-%m-%d}",
    stamp=lambda seconds, zone="UTC": f"{_moment(seconds, zone):%Y-%m-%d %H:%M}",
    rfc3339=lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}",
)


def render(value: Any, names: Mapping[str, Any]) -> Any:
    """Fills in every string. One that is a single `{{ … }}` becomes that value, not its text."""
    if isinstance(value, Mapping):
        return {key: render(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item, names) for item in value]
    if not isinstance(value, str) or not ("{{" in value or "{%" in value):
        return value
    try:
        return _plain(_compiled(value)(**names))
    except UndefinedError as error:
        raise MissingValue(f"{error} in {value.strip()!r}") from None
    except (TemplateError, ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise TaskError(f"{error} in {value.strip()!r}") from None


@lru_cache(maxsize=1024)
def names_in(template: str) -> frozenset[str]:
    try:
        return frozenset(meta.find_undeclared_variables(_environment.parse(template)))
    except TemplateError as error:
        raise TaskError(f"{error} in {template.strip()!r}") from None


@lru_cache(maxsize=8192)
def _compiled(template: str) -> Callable[..., Any]:
    if whole := ONE_EXPRESSION.fullmatch(template):
        return _environment.compile_expression(whole[1], undefined_to_none=False)
    return _environment.from_string(template).render


def _plain(value: Any) -> Any:
    """JSON data: filters return generators, and an undefined value raises only when it is used."""
    if isinstance(value, Undefined | str):
        return str(value)
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]
