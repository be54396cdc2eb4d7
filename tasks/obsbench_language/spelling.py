"""Checks written data against a model, forgiving what has one reading and explaining the rest."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ValidationError

from obsbench_language.errors import Location, Misplaced, hint

# `Annotated[Literal["on", "off"], AnyCase]` takes `On` and `OFF` too.
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
type Word = Annotated[str, AnyCase]
type Schema = Mapping[str, Any]


def validated[M: BaseModel](model: type[M], data: Any) -> M:
    """Raises Misplaced. A model's own validator may raise it too."""
    try:
        return model.model_validate(data)
    except ValidationError:
        data = respelled(model, data)
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise explained(model, data, error.errors()) from None


def respelled(model: type[BaseModel], data: Any) -> Any:
    """Keys and fixed words in the model's own letter case, and text where only text will do."""
    return _respelled(data, _Shape.of(model), ())


def explained(model: type[BaseModel], data: Any, errors: Iterable[Mapping[str, Any]]) -> Misplaced:
    problems: dict[Location, str] = {}
    for error in errors:
        location = _without_union_labels(error, data)
        problems.setdefault(location, _message(error, _Shape.of(model).at(location[:-1]), location))
    # Where one side of a union got further, the other sides' complaints only mislead.
    outer = {location[:depth] for location in problems for depth in range(len(location))}
    return Misplaced(*(problem for problem in problems.items() if problem[0] not in outer))


class _Shape:
    """What a model's JSON Schema allows at one place."""

    def __init__(self, schemas: Iterable[Any], definitions: Mapping[str, Schema]) -> None:
        self._definitions = definitions
        self._sides = [side for schema in schemas for side in self._sides_of(schema)]
        self._children: dict[str | None, _Shape] = {}
        self.keys = [key for side in self._sides for key in side.get("properties", ())]
        words = (word for side in self._sides for word in side.get("enum", [side.get("const")]))
        self.words = [word for word in words if isinstance(word, str)]
        self.types = {side.get("type") for side in self._sides} - {"null"}

    @staticmethod
    @cache
    def of(model: type[BaseModel]) -> "_Shape":
        schema = model.model_json_schema()
        return _Shape([schema], schema.get("$defs", {}))

    def __bool__(self) -> bool:
        return any(self._sides)

    def child(self, part: str | int) -> "_Shape":
        key = None if isinstance(part, int) else part if part in self.keys else ""
        if key not in self._children:
            inside = (schema for side in self._sides for schema in _inside(side, key))
            self._children[key] = _Shape(inside, self._definitions)
        return self._children[key]

    def at(self, location: Location) -> "_Shape":
        return self.child(location[0]).at(location[1:]) if location else self

    def _sides_of(self, schema: Any) -> Iterator[Schema]:
        if not isinstance(schema, Mapping):
            yield from [{}] if schema else []
        elif "$ref" in schema:
            yield from self._sides_of(self._definitions[schema["$ref"].rpartition("/")[2]])
        elif union := schema.get("anyOf") or schema.get("oneOf"):
            yield from (side for one in union for side in self._sides_of(one))
        else:
            yield schema


def _inside(schema: Schema, key: str | None) -> list[Any]:
    if key is None:
        return [schema.get("items"), *schema.get("prefixItems", ())]
    if key in schema.get("properties", ()):
        return [schema["properties"][key]]
    return [schema.get("additionalProperties"), *schema.get("patternProperties", {}).values()]


def _respelled(value: Any, shape: _Shape, location: Location) -> Any:
    if not shape:
        return value
    if isinstance(value, Mapping):
        fixed = {}
        for written, item in value.items():
            key = _spelled_like(written, shape.keys)
            if key in fixed:
                raise Misplaced(((*location, written), f"`{key}` is given twice. Keep one."))
            fixed[key] = _respelled(item, shape.child(key), (*location, key))
        return fixed
    if isinstance(value, list):
        return [_respelled(item, shape.child(0), (*location, index)) for index, item in enumerate(value)]
    if isinstance(value, int | float) and shape.types == {"string"}:
        return json.dumps(value)
    return _spelled_like(value, shape.words) if isinstance(value, str) else value


def _spelled_like(word: str, known: Collection[str]) -> str:
    return word if word in known else next((one for one in known if one.lower() == word.lower()), word)


def _without_union_labels(error: Mapping[str, Any], data: Any) -> Location:
    """pydantic puts the names of a union's sides among the keys."""
    location = []
    for part in error["loc"]:
        parts = range(len(data)) if isinstance(data, list) else data if isinstance(data, Mapping) else ()
        if part in parts:
            data = data[part]
            location.append(part)
    return (*location, error["loc"][-1]) if error["type"] == "missing" else tuple(location)


def _message(error: Mapping[str, Any], parent: _Shape, location: Location) -> str:
    given, limits = error["input"], error.get("ctx", {})
    shape = parent.at(location[-1:])
    match error["type"]:
        case "extra_forbidden":
            return f"this key is not known here. {hint(location[-1], parent.keys)}"
        case "missing":
            return "this key is missing. Add it."
        case "value_error" | "assertion_error":
            return str(limits["error"])
        case "literal_error" | "enum" if words := re.findall(r"'([^']+)'", limits["expected"]):
            return f"{given!r:.80} is not known here. {hint(given, words)}"
        case "too_short":
            return f"it has {limits['actual_length']} entries. Give {limits['min_length']} or more."
        case "too_long":
            return f"it has over {limits['max_length']} entries. Split it up."
        case "string_pattern_mismatch":
            wanted = f"it must match {limits['pattern']}"
        case "model_type" | "dict_type" | "mapping_type":
            wanted = "it must be a mapping of `key: value`"
        case "sequence_str" | "list_type" | "tuple_type" | "is_instance_of" if "array" in shape.types:
            wanted = "it must be a list, as in `[a, b]`"
        case "string_type":
            wanted = "it must be text, in quotes if it starts with `[` or `{`"
        case _:
            wanted = error["msg"].replace("Input should", "it must").replace("String should", "it must")
    return f"it is empty, but {wanted}." if given is None else f"{wanted}, not {given!r:.80}."
