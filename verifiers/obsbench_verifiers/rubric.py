"""All that grading needs to know about an instance, as plain data."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Tag

from obsbench_verifiers.calls import READS, Lookup
from obsbench_verifiers.form import Form

type ObjectKind = Literal[
    "dashboard", "folder", "alert_rule", "contact_point", "policy", "mute_timing", "annotation", "silence"
]


def _kind_of_definition(value: Any) -> str:
    is_lookup = isinstance(value, Mapping) and not value.keys().isdisjoint(READS)
    return "lookup" if is_lookup or isinstance(value, Lookup) else "template"


type Definition = Annotated[
    Annotated[Lookup, Tag("lookup")] | Annotated[Any, Tag("template")], Discriminator(_kind_of_definition)
]


class Permission(BaseModel):
    """Something that existed before the episode and that the request covers."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: ObjectKind
    # Left out for the notification policy, and to allow a new silence.
    uid: str | int | None = None
    # Names annotations in place of `uid`, since Grafana hands out their ids.
    text: str | None = None
    # Keys of the object that may change; all when left out. For a dashboard, adding panels and
    # variables is always allowed, and `panels` and `variables` name existing ones that may change.
    fields: Sequence[str] | None = None
    panels: Sequence[str] = ()
    variables: Sequence[str] = ()
    delete: bool = False


class Rubric(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # The rule for partial credit: see `scoring.SCORING`.
    scoring: Literal[1, 2] = 1
    form: Form
    # What templates may use: `truth`, `now`, `seed`, `draw` and the task's variables.
    names: Mapping[str, Any]
    facts: Mapping[str, Definition]
    # Each is `{kind: settings}`, still with its templates, since facts come from the evidence.
    checks: Sequence[Mapping[str, Mapping[str, Any]]]
    may_change: Sequence[Permission]
