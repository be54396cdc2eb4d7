"""A dashboard's variables: their options, computed afresh, and the values that are current."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from obsbench_environment.grafana.bodies import Json, as_int, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate, references
from obsbench_environment.grafana.panels.lookups import Lookup
from obsbench_environment.grafana.panels.patterns import Pattern
from obsbench_environment.grafana.panels.references import resolve
from obsbench_environment.grafana.query.intervals import format_interval, panel_interval
from obsbench_environment.grafana.query.model import Sources
from obsbench_environment.grafana.times import interval_ms
from obsbench_environment.wire import Handler, HttpError

ALL = "$__all"
MAX_VARIABLES = 100
MAX_OPTIONS = 10_000


class Option(NamedTuple):
    text: str
    value: str


@dataclass(frozen=True, slots=True)
class Variable:
    """`values` are the current ones; when `is_all`, that is every option.

    `error` says why the options could not be loaded, or why the viewer could not have made their pick.
    """

    name: str
    type: str
    options: tuple[Option, ...] = ()
    values: tuple[str, ...] = ()
    multi: bool = False
    include_all: bool = False
    is_all: bool = False
    all_value: str = ""
    hidden: bool = False
    depends_on: tuple[str, ...] = ()
    error: str | None = None
    status: int = 200
    refused_pick: bool = False

    def binding(self, only: str | None = None) -> Binding:
        """`only` is the value that one copy of a repeat sees."""
        texts = {option.value: option.text for option in self.options}
        as_regex = self.multi or self.include_all
        if only is not None:
            return Binding(only, texts.get(only), as_regex)
        if self.is_all:
            return Binding(self.all_value or self.values, "All", as_regex, verbatim=bool(self.all_value))
        text = " + ".join(texts.get(value, value) for value in self.values)
        return Binding(self.values if self.multi and self.values else "".join(self.values), text, as_regex)


def texts_in(value: object) -> list[str]:
    """A string, a number, or those in a list."""
    items = value if isinstance(value, list | tuple) else [value]
    return [str(item) for item in items if type(item) in (str, int, float)]


def _dependencies(model: Json) -> list[str]:
    fields = [model.get(key) for key in ("query", "regex", "datasource", "allValue")]
    texts = [text for field in fields for text in texts_in(list(as_object(field).values()) or field)]
    return list(dict.fromkeys(name for text in texts for name in references(text)))


def _natural(text: str) -> list[Any]:
    parts = re.split(r"([0-9]{1,30})", text.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


_SORT_KEYS: dict[int, Callable[[str], Any]] = {
    1: str,
    2: lambda text: int(match[0]) if (match := re.search(r"[0-9]{1,30}", text)) else -1,
    3: str.lower,
    4: _natural,
}


def _captured(pattern: Pattern, text: str) -> list[Option]:
    matches = pattern.matches(text)
    groups = {
        name: found for match in reversed(matches) for name, found in match.groupdict().items() if found
    }
    if "value" in groups or "text" in groups:
        value = groups.get("value") or groups["text"]
        return [Option(groups.get("text", value), value)]
    if matches and matches[0].groups():
        return [Option(match[1] or "", match[1] or "") for match in matches]
    return [Option(text, text)] if matches else []


def _custom_options(text: str) -> list[Option]:
    options = []
    for item in filter(None, re.split(r"(?<!\\),", text)):
        label, separator, value = item.replace("\\,", ",").rpartition(" : ")
        options.append(Option((label if separator else value).strip(), value.strip()))
    return options


def _listed_options(listed: object) -> list[Option]:
    values = ((one, "".join(texts_in(one.get("value")))) for one in map(as_object, as_list(listed)))
    return [Option(as_text(one.get("text")) or value, value) for one, value in values]


class VariableLoader:
    """Loads each variable after those that it refers to. `bindings` starts as the built-in names."""

    def __init__(
        self,
        grafana: Handler,
        sources: Sources,
        window_ms: tuple[int, int],
        bindings: dict[str, Binding],
        selected: Mapping[str, str | Sequence[str]],
    ) -> None:
        self._grafana = grafana
        self._sources = sources
        self._window_ms = window_ms
        self._bindings = bindings
        self._selected = selected

    def load(self, models: Iterable[object]) -> dict[str, Variable]:
        named = {as_text(model.get("name")): model for model in map(as_object, models)}
        named.pop("", None)
        if len(named) > MAX_VARIABLES:
            raise HttpError(400, f"the dashboard has more than {MAX_VARIABLES} variables")
        needs = {
            name: tuple(other for other in _dependencies(model) if other in named and other != name)
            for name, model in named.items()
        }
        loaded: dict[str, Variable] = {}
        while waiting := [name for name in named if name not in loaded]:
            name = next(
                (name for name in waiting if all(other in loaded for other in needs[name])), waiting[0]
            )
            variable = self._flags(name, named[name], needs[name])
            try:
                for other in needs[name]:
                    if other not in loaded:
                        raise HttpError(400, f"it waits for ${other}, and the variables form a cycle")
                    check_usable(loaded[other])
                variable = self._loaded(variable, named[name])
            except HttpError as error:
                variable = replace(variable, error=error.message, status=error.status)
            loaded[name], self._bindings[name] = variable, variable.binding()
        return {name: loaded[name] for name in named}

    @staticmethod
    def _flags(name: str, model: Json, depends_on: tuple[str, ...]) -> Variable:
        kind = as_text(model.get("type"))
        has_flags = kind in ("query", "custom", "datasource")
        return Variable(
            name,
            kind,
            multi=has_flags and bool(model.get("multi")),
            include_all=has_flags and bool(model.get("includeAll")),
            hidden=kind == "constant" or model.get("hide") == 2,
            depends_on=depends_on,
        )

    def _loaded(self, variable: Variable, model: Json) -> Variable:
        current, picked = as_object(model.get("current")), self._selected.get(variable.name)
        if variable.type in ("adhoc", "groupby"):
            return variable
        if variable.type == "textbox":
            value = next(
                iter(texts_in(picked) + texts_in(current.get("value")) + texts_in(model.get("query"))), ""
            )
            return replace(variable, options=(Option(value, value),), values=(value,))
        options = tuple({option.value: option for option in self._options(variable.type, model)}.values())
        if len(options) > MAX_OPTIONS:
            raise HttpError(400, f"it has more than {MAX_OPTIONS} options")
        all_value = interpolate(as_text(model.get("allValue")), self._bindings)
        variable = replace(variable, options=options, all_value=all_value)
        saved = _choose(variable, texts_in(current.get("value")), texts_in(current.get("text")))
        if variable.type == "interval" and model.get("auto") and "$__auto" in as_text(current.get("value")):
            saved = replace(saved, values=(self._auto_interval(model),))
        if picked is None:
            return saved
        wanted = texts_in(picked)
        if reason := _cannot_pick(variable, wanted):
            return replace(saved, error=reason, status=400, refused_pick=True)
        values = {option.text: option.value for option in options} | {o.value: o.value for o in options}
        return _choose(variable, [values.get(value, value) for value in wanted], [])

    def _auto_interval(self, model: Json) -> str:
        count, at_least = max(as_int(model.get("auto_count"), 30), 1), as_text(model.get("auto_min")) or "10s"
        start, end = self._window_ms
        return format_interval(panel_interval(end - start, count, interval_ms(at_least)))

    def _options(self, kind: str, model: Json) -> list[Option]:
        fill = partial(interpolate, bindings=self._bindings)
        text = "".join(texts_in(model.get("query")))
        if kind == "constant":
            return [Option(fill(text), fill(text))]
        if kind == "switch":
            on, off, *_ = [
                *_listed_options(model.get("options")),
                Option("true", "true"),
                Option("false", "false"),
            ]
            return [off, on]
        if kind in ("custom", "interval"):
            return _custom_options(fill(text))
        if kind not in ("datasource", "query"):
            raise HttpError(400, f"unknown type '{kind}'")
        regex = fill(as_text(model.get("regex")), default="regex")
        pattern = Pattern(regex) if regex else None
        if kind == "datasource":
            records = [record for record in self._sources.records if record["type"] == text]
            return [Option(r["name"], r["uid"]) for r in records if not pattern or pattern.matches(r["name"])]
        source = resolve(self._sources, model.get("datasource"), self._bindings)
        found = Lookup(self._grafana, source, self._bindings, *self._window_ms).values(model.get("query"))
        options = [
            o for value in found for o in (_captured(pattern, value) if pattern else [Option(value, value)])
        ]
        order = as_int(model.get("sort"))
        if key := _SORT_KEYS.get((order + 1) // 2):
            options.sort(key=lambda option: key(option.text), reverse=order % 2 == 0)
        static = _listed_options(model.get("staticOptions"))
        return options + static if model.get("staticOptionsOrder") == "after" else static + options


def check_usable(variable: Variable) -> None:
    if variable.error:
        raise HttpError(variable.status, f"variable ${variable.name}: {variable.error}")


def _cannot_pick(variable: Variable, wanted: Sequence[str]) -> str | None:
    if ALL in wanted:
        return None if variable.include_all else "it has no All option"
    if len(wanted) > 1 and not variable.multi:
        return "it takes only one value"
    offered = {name for option in variable.options for name in option}
    return next((f"it does not offer {value}" for value in wanted if value not in offered), None)


def _choose(variable: Variable, wanted: Sequence[str], wanted_texts: Sequence[str]) -> Variable:
    """What is wanted survives if it is on offer. Otherwise All, or failing that the first option."""
    offered = dict.fromkeys(option.value for option in variable.options)
    values = [value for value in wanted if value in offered]
    if not variable.multi:
        values = (values or [option.value for option in variable.options if option.text in wanted_texts])[:1]
    if variable.include_all and (ALL in wanted or not values):
        return replace(variable, values=tuple(offered), is_all=True)
    return replace(variable, values=tuple(values or list(offered)[:1]))
