"""`state`: something is true of Grafana's objects when the episode ends."""

from typing import Any

import orjson
from pydantic import model_validator

from obsbench_language import jq_programs
from obsbench_verifiers.checks.base import Case, Check, Finding, quote
from obsbench_verifiers.guards.defaults import meaning
from obsbench_verifiers.state import State


class StateHolds(Check):
    # In words, for the verdict.
    that: str
    # jq over `{before, after, created}`, each kind → uid → object. `find` gives what the verdict
    # shows, and `test` must turn that into true. `meant` has all three again, as the guard compares them.
    find: str
    test: str = ". == $want"
    # What `find` should give, which the verdict shows. `test` has it as `$want`.
    want: Any = None

    @model_validator(mode="after")
    def _has_something_to_test(self) -> "StateHolds":
        if self.model_fields_set.isdisjoint(("test", "want")):
            raise ValueError("it needs `test` or `want`")
        return self

    def expected(self, case: Case) -> str:
        return self.that

    def judge(self, case: Case) -> Finding:
        created = {
            kind: {uid: one for uid, one in objects.items() if uid not in case.before[kind]}
            for kind, objects in case.after.items()
        }
        # The agent wrote these objects, so a program that trips over them has found them wrong.
        program = (
            f"try ([{self.find}\n][0] | [., ([try ({self.test}\n) catch false] == [true])]) catch [., false]"
        )
        names = {"want": self.want, **case.names} if self.want is None else {**case.names, "want": self.want}
        used = {name: value for name, value in names.items() if f"${name}" in program}
        states = {"before": case.before, "after": case.after, "created": created}
        meant = {name: _meant(one) for name, one in states.items() if "meant" in self.find}
        state = orjson.dumps({**states, "meant": meant})
        try:
            found, holds = jq_programs.run(jq_programs.with_variables(program, used), used, state)
        except jq_programs.JqError as error:
            if error.invalid:
                raise
            return Finding(False, "objects too large or nested too deeply to read", self._wanted)
        if holds:
            return Finding(True, quote(found), "that is so")
        return Finding(False, quote(found), f"Grafana has {_in_words(found)}, and {self._wanted}")

    @property
    def _wanted(self) -> str:
        return f"it was wanted that {self.that}" if self.want is None else f"{quote(self.want)} was wanted"


def _meant(state: State) -> State:
    return {
        kind: {uid: meaning(kind, one) for uid, one in objects.items()} for kind, objects in state.items()
    }


def _in_words(found: Any) -> str:
    return "nothing of the kind" if found in (None, [], {}) else quote(found)
