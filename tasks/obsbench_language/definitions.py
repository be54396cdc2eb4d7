"""Gives a variable or a fact its value: a template filled in, or a lookup made."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from obsbench_environment.wire import Handler
from obsbench_language import jq_programs
from obsbench_language.calls import Lookup
from obsbench_language.errors import Misplaced, at
from obsbench_language.filling import render
from obsbench_language.lookups import as_json, to_request
from obsbench_language.spelling import validated


def filled[M: BaseModel](written: M, names: Mapping[str, Any]) -> M:
    return validated(type(written), render(written.model_dump(exclude_defaults=True), names))


def defined(definition: Any, names: Mapping[str, Any], grafana: Handler) -> Any:
    if not isinstance(definition, Lookup):
        return render(definition, names)
    lookup = filled(definition, names)
    plan = lookup.plan()
    reply = grafana(to_request(plan.request))
    if not reply.ok:
        asked = f"{getattr(lookup, lookup.verbs[0])!r:.600}"
        problem = f"HTTP {reply.status} for {asked}: {reply.text[:400].strip()}. Correct the call."
        raise Misplaced((lookup.verbs, problem))
    program = jq_programs.with_variables(f"({plan.shape}) | ({lookup.pick}\n)", names)
    used = {name: value for name, value in names.items() if f"${name}" in lookup.pick}
    with at("pick"):
        return jq_programs.run(program, used, as_json(reply))
