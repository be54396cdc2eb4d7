"""The task format as a JSON Schema, made from the models, for editors to complete and check against."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, models_json_schema

from obsbench_environment.gateway.datasources import Outage
from obsbench_environment.world import scenario_names
from obsbench_language.calls import READS
from obsbench_tasks.format import DIFFICULTIES, Task
from obsbench_tasks.sources import INCLUDE, USE
from obsbench_verifiers.checks import KINDS
from obsbench_verifiers.rubric import Permission

type Schema = dict[str, Any]

FILE_NAME = "task.schema.json"
TEXT: Schema = {"type": "string"}
TEMPLATE: Schema = {"type": "string", "pattern": r"\{[{%]"}
WHEN: Schema = {"type": ["string", "boolean"], "description": "A template expression: when this applies."}


class _Filled(BaseModel):
    """What is checked only once its templates are filled in."""

    permission: Permission
    outage: Outage


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def function_before_schema(self, schema: Any) -> Schema:
        """A validator that runs first is there to read text: `6h` for seconds, one item for a list."""
        generated = super().function_before_schema(schema)
        return {"anyOf": [generated, TEXT]} if generated.get("type") in ("integer", "array") else generated

    def default_schema(self, schema: Any) -> Schema:
        generated = super().default_schema(schema)
        if isinstance(default := generated.get("default"), float) and not math.isfinite(default):
            del generated["default"]
        return generated


def schema_text(as_installed: bool) -> str:
    """`as_installed` adds this installation's plugins and scenarios, which the shipped copy leaves out."""
    kinds = {name: KINDS[name] for name in KINDS if as_installed or KINDS.is_built_in(name)}
    schema = _written_form(Task.model_json_schema(schema_generator=_Generator))
    schema["$defs"] |= _filled_in_later(kinds, schema["properties"])
    if as_installed:
        schema["properties"]["scenarios"]["items"] = _suggesting(scenario_names())
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(draft | schema | {"title": "An obsbench task"}, indent=1, sort_keys=True) + "\n"


def _written_form(schema: Schema) -> Schema:
    """Adds what the loader expands before it checks, and drops what it takes from the file's path."""
    keys, parts = schema["properties"], schema["$defs"]
    del keys["id"], keys["category"], keys["code"], parts["OutageSpec"]
    keys[INCLUDE] = {
        "description": "Tasks, or parts whose names start with `_`, to start from.",
        "anyOf": [TEXT, {"type": "array", "items": TEXT}],
    }
    keys["tags"]["items"] = _suggesting((*DIFFICULTIES, "negative"))
    # An included file may hold the rest.
    schema["if"] = {"required": [INCLUDE]}
    schema["else"] = {
        "required": [key for key in schema.pop("required") if key in keys],
        "properties": {
            key: {"minProperties": keys[key].pop("minProperties")} for key in ("solutions", "mistakes")
        },
    }
    del parts["Field"]["required"]
    parts["Field"] = {"anyOf": [parts["Field"]["properties"]["type"], parts["Field"]]}
    parts["Step"]["properties"][USE] = {**TEXT, "description": "A file in _routines/, alone in its step."}
    parts["Script"]["properties"]["when"] = WHEN
    lookup = {"type": "object", "anyOf": [{"required": [verb]} for verb in READS]}
    parts["Definition"] = {"anyOf": [{"$ref": "#/$defs/Lookup"}, {"not": lookup}]}
    return schema


def _filled_in_later(kinds: Mapping[str, type[BaseModel]], keys: Schema) -> Schema:
    """Points `checks`, `may_change` and `outages` at their own settings, and returns those."""
    models: list[type[BaseModel]] = [_Filled, *kinds.values()]
    references, shared = models_json_schema(
        [(model, "validation") for model in models],
        ref_template="#/$defs/filled.{model}",
        schema_generator=_Generator,
    )
    parts = {f"filled.{name}": _or_templates(part) for name, part in shared["$defs"].items()}
    own = shared["$defs"][_Filled.__name__]["properties"]
    del parts[f"filled.{_Filled.__name__}"]
    keys["may_change"]["items"], keys["outages"]["items"] = own["permission"], own["outage"]
    parts["filled.Permission"]["properties"]["each"] = {"anyOf": [{"type": "array"}, TEMPLATE]}
    checks = {name: references[model, "validation"] for name, model in kinds.items()}
    for reference in checks.values():
        parts[reference["$ref"].rpartition("/")[2]]["properties"]["when"] = WHEN
    parts["CheckEntry"] = {
        "type": "object",
        "properties": checks,
        "additionalProperties": False,
        "minProperties": 1,
        "maxProperties": 1,
    }
    return parts


def _or_templates(schema: Schema) -> Schema:
    """Lets a template stand for any value inside."""

    def either(inner: Any) -> Any:
        if not isinstance(inner, dict) or not inner or inner == TEXT:
            return inner
        notes = {key: inner[key] for key in ("default", "description") if key in inner}
        rest = _or_templates({key: value for key, value in inner.items() if key not in notes})
        sides = rest["anyOf"] if list(rest) == ["anyOf"] else [rest]
        return notes | (rest if TEXT in sides else {"anyOf": [*sides, TEMPLATE]})

    changed: Schema = {key: either(schema[key]) for key in ("items", "additionalProperties") if key in schema}
    if "properties" in schema:
        changed["properties"] = {key: either(inner) for key, inner in schema["properties"].items()}
    if "anyOf" in schema:
        changed["anyOf"] = [_or_templates(side) for side in schema["anyOf"]]
    return schema | changed


def _suggesting(words: Iterable[str]) -> Schema:
    return {**TEXT, "examples": sorted(words)}
