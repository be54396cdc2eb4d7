"""Compiles the steps of a script to jq programs, which run here or, unchanged, from a shell script."""

import json
import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from obsbench_environment.wire import Handler, Response
from obsbench_language import jq_programs
from obsbench_language.errors import TaskError, at
from obsbench_language.jq_programs import builder, with_variables
from obsbench_language.lookups import as_json, to_request
from obsbench_tasks.format import Script, Step
from obsbench_tasks.solving.budget import Budgeted
from obsbench_verifiers.form import ANSWER_PATH, CANNOT_TELL


@dataclass(frozen=True)
class CompiledStep:
    """`requests` gives a list of requests, or null to skip. `keep` turns their replies into new values."""

    requests: str
    keep: str
    tries: int
    allow_error: bool


@dataclass(frozen=True)
class StepProgram:
    variables: Mapping[str, Any]
    steps: Sequence[CompiledStep]
    answer: str

    @classmethod
    def compile(cls, script: Script, shown: Mapping[str, Any]) -> "StepProgram":
        variables = {**shown, **script.given}
        known = set(variables)
        steps = []
        for index, step in enumerate(script.steps or ()):
            known |= step.keep.keys()
            with at("steps", index):
                steps.append(_compile_step(step, known))
        with at("answer"):
            return cls(variables, steps, with_variables(builder({CANNOT_TELL: None, **script.answer}), known))

    def run(self, gateway: Handler) -> str:
        """Makes the requests, and returns the answer as JSON. Raises Misplaced."""
        variables, budgeted = dict(self.variables), Budgeted(gateway)
        for index, step in enumerate(self.steps):
            with at("steps", index):
                requests = jq_programs.run(step.requests, variables)
                if requests is None:
                    continue
                replies = (_send(request, step, budgeted) for request in requests)
                listed = [b'{"status":%d,"body":%b}' % (reply.status, as_json(reply)) for reply in replies]
            with at("steps", index, "keep"):
                variables |= jq_programs.run(step.keep, variables, b"[%b]" % b",".join(listed))
        with at("answer"):
            return json.dumps(jq_programs.run(self.answer, variables), ensure_ascii=False)

    def as_shell_script(self) -> str:
        """Needs only bash, curl and jq 1.6."""
        quote = shlex.quote
        steps = (
            f"step {quote(step.requests)} \\\n  {quote(step.keep)} {step.tries} {int(step.allow_error)}"
            for step in self.steps
        )
        start = f"printf %s {quote(json.dumps(self.variables))} >vars"
        return "\n".join(
            [SHELL_RUNNER, start, *steps, f"run {quote(self.answer)} /dev/null | tee {ANSWER_PATH}\n"]
        )


SHELL_RUNNER = r"""#!/bin/bash
set -euo pipefail
cd "$(mktemp -d)"

run() { # PROGRAM REPLIES
  jq -cn --slurpfile vars vars --slurpfile input "$2" "{vars: \$vars[0], input: \$input} | $1"
}

step() { # REQUESTS KEEP TRIES ALLOW_ERROR
  run "$1" /dev/null >requests
  [[ $(<requests) == null ]] && return
  : >replies
  jq -c '.[]' requests | while read -r request; do
    url=$(jq -r '(.path | split("/") | map(@uri) | join("/")) + "?" + ([.params | to_entries[] | .key as $key
      | [.value] | flatten[] | values | "\($key | @uri)=\(tostring | @uri)"] | join("&"))' <<<"$request")
    options=(-sSg -o reply -w '%{http_code}' -X "$(jq -r .method <<<"$request")")
    if jq -ce .body <<<"$request" >body; then
      options+=(-H 'Content-Type: application/json' --data-binary @body)
    fi
    for ((try = 0; try < $3; try++)); do
      : >reply
      status=$(curl "${options[@]}" "$GRAFANA_URL$url")
      ((status < 500)) && break
    done
    if ((status >= 300 && !$4)); then echo "HTTP $status for $url: $(<reply)" >&2; exit 1; fi
    jq -cRs --argjson status "$status" \
      '{status: $status, body: (. as $text | try fromjson catch $text)}' reply >>replies
  done
  run "$2" replies | jq -cs add vars - >kept
  mv kept vars
}
"""


def _compile_step(step: Step, known: Collection[str]) -> CompiledStep:
    requests, shape = "[]", "."
    if step.verbs:
        plan = step.plan()
        each = f"({step.each}\n)[] as $item | " if step.each else ""
        requests, shape = f"[{each}{builder(plan.request)}]", plan.shape
    if step.when:
        requests = f"if ([{step.when}\n][0]) then {requests} else null end"
    shaped = f"map(if .status < 300 then .body | ({shape}) else null end){'' if step.each else ' | .[0]'}"
    bindings = "".join(f"[{program}\n][0] as ${name} | " for name, program in step.keep.items())
    kept = ", ".join(f'"{name}": ${name}' for name in step.keep)
    keep = f".[-1].status as $status | {shaped} | {bindings}{{{kept}}}" if step.keep else "{}"
    return CompiledStep(
        with_variables(requests, known), with_variables(keep, known), 1 + step.retry, step.allow_error
    )


def _send(planned: Mapping[str, Any], step: CompiledStep, gateway: Budgeted) -> Response:
    for _ in range(step.tries):
        if (reply := gateway(to_request(planned))).status < 500:
            break
    gateway.require_kept()
    if not reply.ok and not step.allow_error:
        asked = f"{planned['method']} {planned['path']} {planned['params'] or ''}"
        remedy = "Correct the call, or expect this with `retry` or `allow_error`."
        raise TaskError(f"HTTP {reply.status} for {asked:.600}: {reply.text[:400].strip()}. {remedy}")
    return reply
