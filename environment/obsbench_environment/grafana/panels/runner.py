"""Running one copy of one panel: its time range, its interval, and the requests for its targets."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import tzinfo
from itertools import count

import orjson

from obsbench_environment.grafana.bodies import (
    Fields,
    Json,
    as_int,
    as_list,
    as_object,
    as_text,
    check_nesting,
)
from obsbench_environment.grafana.interpolation import Binding, interpolate, range_macros, references
from obsbench_environment.grafana.panels.adhoc import filtered
from obsbench_environment.grafana.panels.references import MIXED, is_expression, named, resolve
from obsbench_environment.grafana.panels.results import TargetResult
from obsbench_environment.grafana.panels.targets import is_trace_search, query_model, query_text
from obsbench_environment.grafana.panels.variables import Variable, check_usable
from obsbench_environment.grafana.query.intervals import interval_macros, panel_interval
from obsbench_environment.grafana.query.model import MAX_QUERIES, Query, Record, Sources, refusal_text
from obsbench_environment.grafana.query.pipeline import plan, run_query
from obsbench_environment.grafana.query.prometheus import scrape_interval_ms
from obsbench_environment.grafana.times import interval_ms, resolve_ms, shift_ms
from obsbench_environment.wire import Handler, HttpError, Request

_EXPRESSIONS: Record = {"type": "__expr__", "uid": "__expr__"}

type Found = tuple[TargetResult, Sequence[Json]]


@dataclass(frozen=True, slots=True)
class Scene:
    """What all of a dashboard's panels share."""

    grafana: Handler
    sources: Sources
    now_ms: int
    zone: tzinfo
    window_ms: tuple[int, int]
    is_relative: bool
    max_data_points: int
    variables: Mapping[str, Variable]
    bindings: Mapping[str, Binding]
    # Ad hoc filters, by the uid of their datasource.
    filters: Mapping[str, Sequence[Json]]


def time_bindings(start_ms: int, end_ms: int) -> dict[str, Binding]:
    return {"__from": Binding(str(start_ms)), "__to": Binding(str(end_ms))}


def _failed(result: TargetResult, error: HttpError) -> Found:
    return replace(result, error=error.message, status=error.status), ()


def _with_ref_ids(targets: Sequence[Json]) -> list[Json]:
    """A target without a refId gets the first that is free."""
    taken = {as_text(target.get("refId")) for target in targets}
    names = (chr(ord("A") + index % 26) * (index // 26 + 1) for index in count())
    free = (name for name in names if name not in taken)
    return [target if as_text(target.get("refId")) else target | {"refId": next(free)} for target in targets]


class PanelRun:
    def __init__(self, scene: Scene, panel: Json, bindings: Mapping[str, Binding]) -> None:
        self._scene = scene
        self._panel = panel
        self._bindings = dict(bindings)
        if not isinstance(panel.get("targets") or [], list):
            raise HttpError(400, "the panel's targets must be an array")
        targets = as_list(panel.get("targets"))
        if len(targets) > MAX_QUERIES or not all(isinstance(target, dict) for target in targets):
            raise HttpError(400, f"the panel's targets must be objects, and at most {MAX_QUERIES}")
        self._targets = _with_ref_ids(targets)
        self._start, self._end = self._window()
        self._bindings |= time_bindings(self._start, self._end)
        self._points = max(as_int(panel.get("maxDataPoints")), 0) or scene.max_data_points

    def _usable(self, text: str) -> Mapping[str, Binding]:
        for name in references(text):
            if name in self._scene.variables:
                check_usable(self._scene.variables[name])
        return self._bindings

    def _option(self, name: str) -> str:
        text = as_text(self._panel.get(name))
        return interpolate(text, self._usable(text)).strip()

    def _window(self) -> tuple[int, int]:
        scene, (start, end) = self._scene, self._scene.window_ms
        if (since := self._option("timeFrom")) and scene.is_relative:
            since = since if since.startswith("now") else f"now-{since}"
            # `now/d` is the whole day, and `now-1d/d` the whole of yesterday.
            until = since if "/" in since else "now"
            start = resolve_ms(since, scene.now_ms, zone=scene.zone)
            end = resolve_ms(until, scene.now_ms, round_up=True, zone=scene.zone)
        if shift := self._option("timeShift"):
            start = shift_ms(start, f"-{shift}", zone=scene.zone)
            end = shift_ms(end, f"-{shift}", round_up=True, zone=scene.zone)
        return start, end

    def _source(self, target: Json) -> Record:
        if is_expression(target.get("datasource")):
            return _EXPRESSIONS
        reference = self._panel.get("datasource")
        if not reference:
            own = [target.get("datasource") for target in self._targets]
            own = [reference for reference in own if reference and not is_expression(reference)]
            reference = MIXED if len(set(map(named, own))) > 1 else next(iter(own), None)
        if named(reference) == MIXED:
            reference = target.get("datasource")
        return resolve(self._scene.sources, reference, self._usable(named(reference)))

    def _query(self, target: Json, source: Record) -> Query:
        kind = source["type"]
        if text := self._option("interval"):
            at_least = interval_ms(text)
        else:
            at_least = scrape_interval_ms(source) if kind == "prometheus" else 1
        interval = panel_interval(self._end - self._start, self._points, at_least)
        # The Prometheus and Loki plugins leave these macros to the server.
        macros = interval_macros(interval) if kind in ("tempo", "__expr__") else {}
        if kind == "__expr__":
            macros |= range_macros(self._end - self._start)
        extra = {name: Binding(value) for name, value in macros.items()}
        model = query_model(kind, target, lambda text: {**self._usable(text), **extra}) | {
            "refId": target["refId"],
            "datasource": {"type": kind, "uid": source["uid"]},
            "intervalMs": interval,
            "maxDataPoints": self._points,
            "hide": bool(target.get("hide")),
        }
        if (expr := as_text(model.get("expr"))).strip():
            model["expr"] = filtered(kind, expr, self._scene.filters.get(source["uid"], ()))
        check_nesting(model)
        return Query(target["refId"], source, Fields(model), self._start, self._end)

    def run(self) -> list[Found]:
        """Each visible target, with its frames."""
        has_expressions = any(is_expression(target.get("datasource")) for target in self._targets)
        found: dict[int, Found] = {}
        queries: dict[int, Query] = {}
        for index, target in enumerate(self._targets):
            if target.get("hide") and not has_expressions:
                continue
            result = TargetResult(
                target["refId"], start_ms=self._start, end_ms=self._end, format=as_text(target.get("format"))
            )
            try:
                source = self._source(target)
                result = replace(result, datasource_type=source["type"], datasource_uid=source["uid"])
                query = self._query(target, source)
                if not (text := query_text(query.model.raw)).strip():
                    continue
                result = replace(result, query=text, instant=query.model.any("metricsQueryType") == "instant")
                for fetch in plan(query):
                    result = replace(result, query=fetch.expr, step_ms=fetch.step_ms, instant=fetch.instant)
                if is_trace_search(query.model.raw) and not has_expressions:
                    # Early Grafana 12 releases refuse a search in /api/ds/query.
                    found[index] = result, run_query(self._scene.sources, query)
                else:
                    found[index], queries[index] = (result, ()), query
            except HttpError as error:
                found[index] = _failed(result, error)
        if queries:
            replies = self._send(list(queries.values()))
            for index, query in queries.items():
                reply, result = replies(query.ref_id), found[index][0]
                found[index] = _failed(result, reply) if isinstance(reply, HttpError) else (result, reply)
        return [entry for index, entry in found.items() if not self._targets[index].get("hide")]

    def _send(self, queries: Sequence[Query]) -> Callable[[str], list[Json] | HttpError]:
        body = {
            "from": str(self._start),
            "to": str(self._end),
            "queries": [query.model.raw for query in queries],
        }
        reply = self._scene.grafana(Request.with_json("POST", "/api/ds/query", body))
        try:
            results = as_object(reply.json()).get("results")
        except orjson.JSONDecodeError:
            results = None

        def result_of(ref_id: str) -> list[Json] | HttpError:
            if not isinstance(results, dict):
                return HttpError(502 if reply.ok else reply.status, refusal_text(reply))
            result = as_object(results.get(ref_id))
            if result.get("error"):
                return HttpError(as_int(result.get("status"), 400), str(result["error"]))
            return as_list(result.get("frames"))

        return result_of
