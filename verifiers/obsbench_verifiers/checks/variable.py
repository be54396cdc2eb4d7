"""`variable`: a dashboard's dropdown offers the right values, and takes them from the data."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import Field

from obsbench_environment.grafana.bodies import as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import references
from obsbench_environment.grafana.panels.variables import texts_in
from obsbench_verifiers.checks.base import Case, Finding, quote
from obsbench_verifiers.checks.dashboards import fixed_lists
from obsbench_verifiers.checks.dashboards.views import DashboardCheck, View, variable_models, variable_name
from obsbench_verifiers.checks.saved import Wrong, failure


class Offer(View):
    """What the variable must offer in one view, and what else it may."""

    options: Annotated[Sequence[str], Field(min_length=1)]
    optional: Sequence[str] = ()


def _kept_by(regex: str) -> list[str]:
    """The parts of a variable's regex that could each select options. A lookahead only excludes."""
    body = re.sub(r"\(\?<?![^()]*(\([^()]*\)[^()]*)*\)|\?P?<\w+>", "", re.sub(r"^/|/[a-z]*$", "", regex))
    return [] if references(regex) else [body, *re.findall(r"\(([^()]+)\)", body)]


class Variable(DashboardCheck):
    revision: ClassVar[int] = 2

    name: str
    views: Annotated[Sequence[Offer], Field(min_length=1)]
    # Left out where the request leaves them open.
    multi: bool | None = None
    all: bool | None = None
    # What is picked when the dashboard opens: a value, or `$__all`.
    default: str | None = None
    # Whether it may leave values out by name, and so offer every new one whatever its kind.
    exclusions: bool = True

    def expected(self, case: Case) -> str:
        return f"a variable {quote(self.name)} that looks up {quote(self.views[0].options)}"

    def judge(self, case: Case) -> Finding:
        try:
            for dashboard in self.dashboards(case):
                for view in self.views:
                    self._require(case, dashboard, view)
                self._require_no_list(dashboard)
        except Wrong as wrong:
            return Finding(False, wrong.got, wrong.why)
        return Finding(True, "such a variable", "it offers what the data has")

    def _require_no_list(self, dashboard: Mapping[str, Any]) -> None:
        """A query can hold a list as well as a custom variable can, and so can a variable that it uses."""
        options = {option for view in self.views for option in view.options}
        new, models = fixed_lists.new_names(options), variable_models(dashboard)
        model = models[variable_name(dashboard, self.name)]
        query = " ".join(texts_in(list(as_object(model.get("query")).values()) or model.get("query")))
        regex = as_text(model.get("regex"))
        written = [*fixed_lists.literals(query, matchers_only=False), *_kept_by(regex)]
        written += [as_text(as_object(one).get("value")) for one in as_list(model.get("staticOptions"))]
        for used in (models[name] for name in references(f"{query} {regex}") if name in models):
            if used.get("type") in ("custom", "constant", "textbox") and f'!~"${used["name"]}' not in query:
                written += map(str.strip, as_text(used.get("query")).split(","))
        if fixed := fixed_lists.fixed_among(written, options, new):
            raise Wrong(f"options that are picked by name, with {quote(fixed)}", "a new one would not appear")
        if not self.exclusions and (fixed := fixed_lists.excluded_list(f"{query} {regex}")):
            raise Wrong(
                f"values that are left out by name, with {quote(fixed)}",
                "any new one would appear, whether it belongs or not",
            )

    def _require(self, case: Case, dashboard: Mapping[str, Any], view: Offer) -> None:
        name, opened = variable_name(dashboard, self.name), view.open(case, dashboard)
        if opened.error:
            raise failure("the dashboard", opened.error, 400)
        variable = opened.variables[name]
        if variable.error:
            raise failure("it", variable.error, variable.status)
        if variable.type != "query":
            raise Wrong(f"a {variable.type} variable", "that does not follow the data")
        offered = {option.value for option in variable.options}
        for values, why in (
            (set(view.options) - offered, "missing"),
            (offered - {*view.options, *view.optional}, "out of place"),
        ):
            if values:
                got = f"{quote(sorted(offered))} ({view.described(case)})"
                raise Wrong(got, f"{quote(sorted(values))} is {why}")
        for wanted, has, what in (
            (self.multi, variable.multi, "several values at once"),
            (self.all, variable.include_all, "All"),
        ):
            if wanted not in (None, has):
                got = f"one that {'allows' if has else 'does not allow'} {what}"
                raise Wrong(got, "it must allow that" if wanted else "it must take one value at a time")
        current = ("$__all",) if variable.is_all else variable.values
        if self.default is not None and current != (self.default,):
            raise Wrong(f"one that opens on {quote(current)}", f"it must open on {self.default}")
