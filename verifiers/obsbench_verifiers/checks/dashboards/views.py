"""A view: one viewer's time range and picks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels import ALL, DashboardView, with_library_panels
from obsbench_environment.grafana.times import duration_seconds, prometheus_duration, rfc3339
from obsbench_environment.wire import Handler, HttpError
from obsbench_verifiers.checks.base import Case, Check, quote
from obsbench_verifiers.checks.saved import Wrong, find_saved, same_title

# Few, since every reply is kept as evidence. Over 30 minutes this gives the step of a real screen.
POINTS = 60
# Views end on a multiple of the usual steps, so that a range query's last point is an instant query's.
ALIGNMENT = 600


def _seconds(value: object) -> object:
    try:
        return duration_seconds(value) if isinstance(value, str) else value
    except HttpError as error:
        raise ValueError(error.message) from None


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


type Seconds = Annotated[int, BeforeValidator(_seconds)]
type Texts = Annotated[Sequence[str], BeforeValidator(_listed)]


class View(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    last: Seconds = 6 * 3600
    until: int | None = None
    # By variable: a value, several, or `$__all`.
    pick: Mapping[str, Texts] = {}

    def window(self, case: Case) -> tuple[int, int]:
        now = case.names["now"]
        end = min(self.until or now, now) // ALIGNMENT * ALIGNMENT
        return end - self.last, end

    def described(self, case: Case) -> str:
        picks = "".join(f", {name} = {' + '.join(values)}" for name, values in self.pick.items())
        return f"{prometheus_duration(self.last)} to {rfc3339(self.window(case)[1])}{picks}".replace(
            ALL, "All"
        )

    def open(
        self,
        case: Case,
        dashboard: Mapping[str, Any],
        through: Callable[[Handler], Handler] = lambda grafana: grafana,
    ) -> DashboardView:
        """As it was at the view's end, so the range is a relative one."""
        picks = {variable_name(dashboard, name): values for name, values in self.pick.items()}
        start, end = self.window(case)
        return DashboardView(through(case.probe(None)), dashboard, end, picks, (start, end), POINTS)


def variable_models(dashboard: Mapping[str, Any]) -> dict[str, Json]:
    """By name. Of two with one name, the later counts."""
    models = map(as_object, as_list(as_object(dashboard.get("templating")).get("list")))
    return {name: model for model in models if (name := as_text(model.get("name")))}


def variable_name(dashboard: Mapping[str, Any], asked: str) -> str:
    """The name of the variable that a viewer sees as `asked`."""
    for key in ("name", "label"):
        for model in reversed(variable_models(dashboard).values()):
            if same_title(model.get(key), asked):
                if model.get("hide") in (2, "hideVariable") or model.get("type") == "constant":
                    raise Wrong(f"a hidden variable {quote(asked)}", "nobody can pick from it")
                return as_text(model["name"])
    raise Wrong(f"no variable {quote(asked)}", "a viewer must be able to pick it")


class DashboardCheck(Check):
    """Names an existing dashboard by `uid`, or a new one by its title."""

    uid: str | None = None
    dashboard: str = ""
    folder: str | None = None

    @model_validator(mode="after")
    def _names_one_dashboard(self) -> "DashboardCheck":
        if bool(self.uid) == bool(self.dashboard):
            raise ValueError("it needs either `uid` or `dashboard`")
        return self

    def dashboards(self, case: Case) -> Sequence[Mapping[str, Any]]:
        saved = find_saved(case.after, "dashboard", self.uid, self.dashboard, self.folder)
        return [with_library_panels(case.probe(None), one) for one in saved]
