"""Calls a solution's function, in the same way in our process and anywhere else."""

import importlib
import inspect
import json
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from obsbench_client.client import Client
from obsbench_client.results import Field
from obsbench_client.transport import Send

CALLERS_SHOWN = 3


class Crash(Exception):
    """The solution did not get as far as an answer. The message is one line, and starts with `file:line`."""


@dataclass(frozen=True)
class Invocation:
    """All that a solution is told, as JSON data."""

    # From the pack's folder, as in `traces/self_time.py`.
    file: str
    function: str
    # The name of the solution or mistake, for a function that plays several.
    variant: str
    # The values that the instruction shows. The function gets those that it names.
    shown: Mapping[str, Any]
    form: Mapping[str, Mapping[str, Any]]
    # Arguments from the task file.
    given: Mapping[str, Any]
    # Fields from the task file, which replace the function's own.
    answer: Mapping[str, Any]

    def run(self, pack: str, send: Send) -> str:
        """`pack` is the name under which the pack's folder is imported. Returns the answer as JSON."""
        folder = Path(next(iter(importlib.import_module(pack).__path__)))
        place = self.file
        try:
            module = importlib.import_module(".".join([pack, *Path(self.file).with_suffix("").parts]))
            function = getattr(module, self.function)
            place += f":{inspect.unwrap(function).__code__.co_firstlineno}, in {self.function}"
            return self._as_json(function(Client(send, self.shown["now"]), **self._arguments(function)))
        except (Exception, SystemExit) as error:
            said = " ".join(f"{type(error).__name__}: {error}".split())
            frames = [
                f"{Path(frame.filename).relative_to(folder).as_posix()}:{frame.lineno}, in {frame.name}"
                for frame in reversed(traceback.extract_tb(error.__traceback__))
                if Path(frame.filename).is_relative_to(folder)
            ]
            place, *callers = frames or [place]
            trail = "".join(f" (from {caller})" for caller in callers[:CALLERS_SHOWN])
            raise Crash(f"{place}: {said:.1200}{trail}") from None

    def _arguments(self, function: Callable[..., Any]) -> dict[str, Any]:
        # Copies, as the function may change them.
        shown, form, given = json.loads(json.dumps([self.shown, self.form, self.given]))
        fields = {name: Field(**field) for name, field in form.items()}
        offered = {"variant": self.variant, "form": fields, **shown}
        parameters = list(inspect.signature(function).parameters.values())[1:]
        for one in parameters:
            is_needed = one.default is one.empty and one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL)
            if is_needed and one.name not in {*offered, *given}:
                raise TypeError(
                    f"nothing gives it `{one.name}`. After the client, it may take what is `given`, and "
                    f"{', '.join(offered)}. It sees no variable that the prompt does not show."
                )
        return {one.name: offered[one.name] for one in parameters if one.name in offered} | dict(given)

    def _as_json(self, returned: Any) -> str:
        if not isinstance(returned, Mapping | None):
            raise TypeError(f"it returned a {type(returned).__name__}. Return the form's fields, or None.")
        answer = {"cannot_tell": None, **(returned or {}), **self.answer}
        fields = [*self.form, "cannot_tell"]
        if unknown := [name for name in answer if name not in fields]:
            raise ValueError(f"the form has no field {unknown[0]!r}. It has {', '.join(fields)}.")
        return json.dumps(answer, ensure_ascii=False, allow_nan=False)
