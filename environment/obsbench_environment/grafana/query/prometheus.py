"""The Prometheus plugin: its step, its macros and its legends."""

from functools import partial

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import expand_macros, range_macros
from obsbench_environment.grafana.query.frames import Column, frame, label_text
from obsbench_environment.grafana.query.intervals import MAX_POINTS, interval_macros, round_interval
from obsbench_environment.grafana.query.metrics import Fetch, fill_legend, series_frames
from obsbench_environment.grafana.query.model import Query, Record
from obsbench_environment.grafana.times import go_duration, interval_ms
from obsbench_environment.wire import Handler


def scrape_interval_ms(source: Record) -> int:
    return interval_ms(as_text(as_object(source.get("jsonData")).get("timeInterval")) or "15s")


def rate_macros(interval: int, scrape: int) -> dict[str, str]:
    ms = _rate_interval(interval, scrape)
    return {"__rate_interval": go_duration(ms), "__rate_interval_ms": str(ms)}


def _rate_interval(interval: int, scrape: int) -> int:
    return max(interval + scrape, 4 * scrape)


def plan(query: Query) -> list[Fetch]:
    model, scrape = query.model, scrape_interval_ms(query.source or {})
    min_step = model.text("interval")
    macro = min_step.strip("${}") if min_step.startswith("$") else ""
    named = macro in ("__interval", "__interval_ms", "__rate_interval", "__rate_interval_ms")
    floor = interval_ms(min_step) if min_step and not named else 0
    at_least = floor or query.interval_ms or scrape
    quotient = query.range_ms / query.max_data_points
    step = at_least if quotient < at_least else round_interval(quotient)
    step = max(step, round_interval(query.range_ms / MAX_POINTS))
    if macro == "__rate_interval":
        step = _rate_interval(step, scrape)
        rate = {"__rate_interval": go_duration(step), "__rate_interval_ms": str(step)}
    else:
        step *= min(max(model.integer("intervalFactor"), 1), 1000)
        rate = rate_macros(query.interval_ms, step if macro == "__interval" else floor or scrape)
    expr = expand_macros(model.text("expr"), interval_macros(step) | range_macros(query.range_ms) | rate)
    fetches = []
    if model.flag("instant"):
        fetches.append(Fetch("prometheus", expr, query.end_ms, query.end_ms, step, instant=True))
    if model.flag("range") or not fetches:
        offset = model.integer("utcOffsetSec") % 86_400 * 1000
        start, end = (ms - (ms + offset) % step for ms in (query.start_ms, query.end_ms))
        fetches.append(Fetch("prometheus", expr, start, end, step, instant=False))
    return fetches


def legend(query: Query, fetch: Fetch, labels: dict[str, str]) -> str:
    """Empty when the front end is to choose."""
    legend_format = query.model.text("legendFormat")
    if legend_format == "__auto" and labels:
        return ""
    if legend_format not in ("", "__auto"):
        name = fill_legend(legend_format, labels)
    else:
        name = labels.get("__name__", "")
        others = {key: value for key, value in labels.items() if key != "__name__"}
        name += label_text(others) if others or not name else ""
    return fetch.expr if name == "{}" else name


def _frames(query: Query, fetch: Fetch, data: Json) -> list[Json]:
    if data.get("resultType") == "string":
        time, text = as_list(data.get("result"))
        columns = [Column("Time", "time", [round(time * 1000)]), Column("Value", "string", [text])]
        return [frame(query.ref_id, columns, {"custom": {"resultType": "string"}})]
    return series_frames(query.ref_id, fetch, data, partial(legend, query, fetch))


def run(query: Query, store: Handler) -> list[Json]:
    return [found for fetch in plan(query) for found in _frames(query, fetch, fetch.send(store))]
