"""Spoils the panels and variables that a solution saved, and that a check is about."""

import re
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.panels import PlacedPanel
from obsbench_environment.wire import Request
from obsbench_tasks.mutations.base import Mutation, Solved
from obsbench_verifiers.checks.dashboards.moments import is_current_value
from obsbench_verifiers.checks.dashboards.views import DashboardCheck, variable_models, variable_name
from obsbench_verifiers.checks.panel import Panel
from obsbench_verifiers.checks.saved import find_saved
from obsbench_verifiers.checks.variable import Variable

# What it does, in words, and the keys to merge into the panel or the variable.
type Change = tuple[str, Json]

_VARIABLE_MATCHER = re.compile(r'=~?"[^"]*\$(?!__|[0-9"])[^"]*"')
_GROUPED = re.compile(r"(\d+ \* )?(topk\(\d+, )?(sum|max|min|avg|count) by ")


def _merged(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _merged(old.get(key), value) for key, value in new.items()}
    return new


def _defaults(**config: object) -> Json:
    return {"fieldConfig": {"defaults": config, "overrides": []}}


def _targets(panel: Json, **settings: object) -> Json:
    return {"targets": [target | settings for target in panel["targets"]]}


def _rewritten(panel: Json, rewrite: Callable[[str], str]) -> Json:
    def one(target: Json) -> Json:
        return target | {key: rewrite(target[key]) for key in ("expr", "query") if as_text(target.get(key))}

    return {"targets": list(map(one, panel["targets"]))}


def _any_panel(check: Panel, panel: Json) -> Iterator[Change]:
    yield "hiding the queries of", _targets(panel, hide=True)
    yield "shrinking", {"gridPos": {"h": 0}}
    yield "shifting the time of", {"timeShift": "10m"}
    if any(view.pick for view in check.views):
        everything = _rewritten(panel, lambda query: _VARIABLE_MATCHER.sub('=~".+"', query))
        yield "ignoring the dropdowns in", everything
    if check.shows != "number":
        yield "pinning the time range of", {"timeFrom": "7m"}


def _lists(check: Panel, panel: Json) -> Iterator[Change]:
    yield "keeping one row of", {"transformations": [{"id": "limit", "options": {"limitField": 1}}]}
    if check.shows == "logs":
        yield "blanking the lines of", _rewritten(panel, lambda query: f'{query} | line_format "-"')
    else:
        without_ids = {"id": "organize", "options": {"excludeByName": {"traceID": True}}}
        yield "dropping the trace ids of", {"transformations": [without_ids]}


def _values(check: Panel, panel: Json) -> Iterator[Change]:
    if check.datasource != "tempo":
        factor = 1 + 2.5 * check.within
        yield f"multiplying by {factor:g} in", _rewritten(panel, lambda query: f"({query}\n) * {factor:g}")
        yield "putting a constant in", _rewritten(panel, lambda query: "vector(0.37)")
    yield (
        "taking the p90 in",
        _rewritten(panel, lambda query: re.sub(r"(quantile\()0\.9[59]", r"\g<1>0.9", query)),
    )
    hidden = {"id": "custom.hideFrom", "value": {"viz": True, "legend": False, "tooltip": False}}
    override = {"matcher": {"id": "byType", "options": "number"}, "properties": [hidden]}
    yield "hiding the series of", {"fieldConfig": {"overrides": [override]}}
    all_well = {"type": "range", "options": {"from": -1e15, "to": 1e15, "result": {"text": "OK"}}}
    yield "mapping every value to OK in", _defaults(mappings=[all_well])
    yield "giving a date's unit to", _defaults(unit="dateTimeAsIso")
    if check.lines or _GROUPED.match(check.query[0]):
        yield "giving one name to every series of", _defaults(displayName="Series")


def _graphs(check: Panel, panel: Json) -> Iterator[Change]:
    yield "ending the axis below the lines of", _defaults(min=0, max=1e-9)
    yield "stretching the axis of", _defaults(min=0, max=1e18)
    yield "making the lines transparent in", _defaults(color={"mode": "fixed", "fixedColor": "transparent"})
    yield "stacking to 100% in", _defaults(custom={"stacking": {"mode": "percent"}})
    yield "leaving two points in", {"maxDataPoints": 2, "interval": "3h"}


def _numbers(check: Panel, panel: Json) -> Iterator[Change]:
    yield "showing no number in", {"options": {"textMode": "none", "valueMode": "hidden"}}
    if check.datasource == "prometheus" and check.query and all(map(is_current_value, check.query)):
        for calc in ("max", "mean", "firstNotNull"):
            reducer = {"options": {"reduceOptions": {"calcs": [calc], "values": False}}}
            yield f"showing the {calc} in", _targets(panel, instant=False, range=True) | reducer


def _thresholds(check: Panel, panel: Json) -> Iterator[Change]:
    config = as_object(as_object(panel.get("fieldConfig")).get("defaults"))
    if len(steps := as_list(as_object(config.get("thresholds")).get("steps"))) < 2 or config.get("mappings"):
        return
    *others, last = steps
    yield (
        "raising a threshold by 1% in",
        _defaults(thresholds={"steps": [*others, last | {"value": last["value"] * 1.01}]}),
    )
    yield "dropping a threshold of", _defaults(thresholds={"steps": others})
    unseen = {
        "custom": {"thresholdsStyle": {"mode": "off"}},
        "color": {"mode": "fixed", "fixedColor": "blue"},
    }
    yield "not showing the thresholds of", _defaults(**unseen)


def _panel_changes(check: Panel, placed: PlacedPanel) -> Iterator[tuple[str, Json, Json]]:
    """Each with the object to change, which is the panel or its row."""
    kinds = {"graph": (_values, _graphs), "number": (_values, _numbers)}.get(check.shows, (_lists,))
    for kind in (_any_panel, *kinds, *[_thresholds] * bool(check.thresholds)):
        for words, change in kind(check, placed.panel) if placed.panel.get("targets") else ():
            yield f"{words} the panel {check.title!r}", placed.panel, change
    if check.repeat:
        holder = placed.panel if placed.panel.get("repeat") else placed.row
        yield f"not repeating the panel {check.title!r}", holder or {}, {"repeat": None}
    if check.row and placed.row:
        yield f"renaming the row {check.row!r}", placed.row, {"title": "Something else"}


def _variable_changes(check: Variable) -> Iterator[Change]:
    options = sorted({option for view in check.views for option in view.options})
    yield "listing the options of", {"type": "custom", "query": ",".join(options)}
    yield "hiding", {"hide": 2}
    if not any('"' in option for option in options):
        yield (
            "keeping only today's options of",
            {"regex": f"/.*?({'|'.join(map(re.escape, options[::-1]))}).*/"},
        )
    for key, wanted in (("multi", check.multi), ("includeAll", check.all)):
        if wanted is not None:
            yield f"setting {key} to {not wanted} on", {key: not wanted}
    for other in [option for option in options if option != check.default][: check.default is not None]:
        yield "opening on another value of", {"current": {"text": other, "value": other}}


def _changes(check: DashboardCheck, dashboard: Json) -> Iterator[tuple[str, Json, Json]]:
    if isinstance(check, Panel):
        for placed in check.named_in(dashboard):
            yield from _panel_changes(check, placed)
    elif isinstance(check, Variable):
        model = variable_models(dashboard)[variable_name(dashboard, check.name)]
        yield from (
            (f"{words} the variable {check.name!r}", model, change)
            for words, change in _variable_changes(check)
        )


def _save(dashboard: Json, part: Json, changed: Json) -> Request:
    # Copying with `part` marked as copied already puts `changed` in its place.
    model = deepcopy(dashboard, {id(part): changed})
    body = {"folderUid": model.pop("folderUid"), "dashboard": model, "overwrite": True}
    return Request.with_json("POST", "/api/dashboards/db", body)


def mutations(solved: Solved) -> list[Mutation]:
    found: dict[str, Mutation] = {}
    for check in (check for check in solved.checks if isinstance(check, DashboardCheck)):
        for dashboard in map(
            dict, find_saved(solved.after, "dashboard", check.uid, check.dashboard, check.folder)
        ):
            for name, part, change in _changes(check, dashboard):
                if name not in found and (changed := _merged(part, change)) != part:
                    found[name] = Mutation(name, [_save(dashboard, part, changed)])
    return list(found.values())
