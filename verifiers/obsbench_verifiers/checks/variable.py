"""`variable`: a dashboard's dropdown offers the right values, and takes them from the data."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from obsbench_verifiers.checks.base import Case, Finding, quote
from obsbench_verifiers.checks.dashboards.views import DashboardCheck, View, variable_name
from obsbench_verifiers.checks.saved import Wrong, failure


class Offer(View):
    """What the variable must offer in one view, and what else it may."""

    options: Annotated[Sequence[str], Field(min_length=1)]
    optional: Sequence[str] = ()


class Variable(DashboardCheck):
    name: str
    views: Annotated[Sequence[Offer], Field(min_length=1)]
    # Left out where the request leaves them open.
    multi: bool | None = None
    all: bool | None = None
    # What is picked when the dashboard opens: a value, or `$__all`.
    default: str | None = None

    def expected(self, case: Case) -> str:
        return f"a variable {quote(self.name)} that looks up {quote(self.views[0].options)}"

    def judge(self, case: Case) -> Finding:
        try:
            for dashboard in self.dashboards(case):
                for view in self.views:
                    self._require(case, dashboard, view)
        except Wrong as wrong:
            return Finding(False, wrong.got, wrong.why)
        return Finding(True, "such a variable", "it offers what the data has")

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
                raise Wrong(
                    f"one that {'allows' if has else 'does not allow'} {what}", "that is not as asked"
                )
        current = ("$__all",) if variable.is_all else variable.values
        if self.default is not None and current != (self.default,):
            raise Wrong(f"one that opens on {quote(current)}", f"it must open on {self.default}")
