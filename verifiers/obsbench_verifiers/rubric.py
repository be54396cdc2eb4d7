"""All that grading needs to know about an instance, as plain data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from obsbench_language.calls import READS, Lookup
from obsbench_language.filling import render
from obsbench_verifiers.errors import TaskError
from obsbench_verifiers.form import Form

# As a field of the policy: policies may be added that only the agent's own alerts can match.
OWN_ROUTES = "own_routes"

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
    # Left out for the notification policy, and to allow any new silence, alert rule or contact point.
    uid: str | int | None = None
    # Names annotations in place of `uid`, since Grafana hands out their ids; or a new alert rule by title.
    text: str | None = None
    # Keys of the object that may change; all when left out. For a dashboard, adding panels and
    # variables is always allowed, and `panels` and `variables` name existing ones that may change.
    fields: Sequence[str] | None = None
    panels: Sequence[str] = ()
    variables: Sequence[str] = ()
    delete: bool = False


class Rubric(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    # The rule for partial credit: see `scoring.SCORING`.
    scoring: Literal[1, 2] = 1
    form: Form
    # What templates may use: `truth`, `now`, `seed`, `draw` and the task's variables.
    names: Mapping[str, Any]
    facts: Mapping[str, Definition]
    # Each is `{kind: settings}`, still with its templates, since facts come from the evidence.
    checks: Sequence[Mapping[str, Mapping[str, Any]]]
    stated: Sequence[Permission] = Field(alias="may_change")

    @property
    def may_change(self) -> list[Permission]:
        """What the task states, and the new rules and routes that its checks ask for."""
        return [*self.stated, *(one for entry in self.checks for one in self._implied(entry))]

    def _implied(self, entry: Mapping[str, Mapping[str, Any]]) -> Iterator[Permission]:
        ((kind, written),) = entry.items()
        settings = {key.lower(): value for key, value in written.items()}
        if kind.lower() == "state" and "alert_rule" in str(settings.get("find")):
            yield Permission(kind="alert_rule")
        if kind.lower() != "alert_rule":
            return
        if title := settings.get("title"):
            try:
                yield Permission(kind="alert_rule", text=str(render(title, self.names)))
            except TaskError:  # it needs a fact, and those come from the evidence
                yield Permission(kind="alert_rule")
        if settings.get("receiver") and not settings.get("by_policy"):
            yield Permission(kind="policy", fields=[OWN_ROUTES])
