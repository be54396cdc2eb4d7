"""Makes the calls that a task file describes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson
from pydantic import ValidationError

from obsbench_environment.wire import Handler, Request, Response, to_params
from obsbench_verifiers import jq_programs
from obsbench_verifiers.calls import Lookup
from obsbench_verifiers.errors import TaskError
from obsbench_verifiers.templates import render


def to_request(planned: Mapping[str, Any]) -> Request:
    method, path, body = planned["method"], planned["path"], planned["body"]
    request = Request(method, path) if body is None else Request.with_json(method, path, body)
    return replace(request, params=to_params(planned["params"]))


def as_json(reply: Response) -> bytes:
    """The body for jq: text that is not JSON becomes a string."""
    return reply.body if reply.body.lstrip()[:1] in (b"{", b"[") else orjson.dumps(reply.text)


def resolve(definition: Any, names: Mapping[str, Any], grafana: Handler) -> Any:
    """A variable's or a fact's value: a template filled in, or a lookup made."""
    if not isinstance(definition, Lookup):
        return render(definition, names)
    try:
        lookup = Lookup.model_validate(render(definition.model_dump(exclude_defaults=True), names))
    except ValidationError as error:
        raise TaskError(f"a lookup was filled in wrongly: {error}") from None
    plan = lookup.plan()
    reply = grafana(to_request(plan.request))
    if not reply.ok:
        raise TaskError(f"HTTP {reply.status} for {getattr(lookup, lookup.verbs[0])!r}: {reply.text[:400]}")
    program = jq_programs.with_variables(f"({plan.shape}) | ({lookup.pick}\n)", names)
    used = {name: value for name, value in names.items() if f"${name}" in lookup.pick}
    return jq_programs.run(program, used, as_json(reply))
