"""The Loki plugin: its step, its macros, and log lines as a frame."""

import zlib
from collections import Counter
from functools import partial

from obsbench_environment.grafana.bodies import Json, as_list, as_object
from obsbench_environment.grafana.interpolation import expand_macros, range_macros
from obsbench_environment.grafana.query.frames import Column, frame, label_text
from obsbench_environment.grafana.query.intervals import MAX_POINTS, format_interval, interval_macros
from obsbench_environment.grafana.query.metrics import Fetch, fill_legend, series_frames
from obsbench_environment.grafana.query.model import Query
from obsbench_environment.grafana.times import interval_ms
from obsbench_environment.wire import Handler, HttpError


def plan(query: Query) -> list[Fetch]:
    model = query.model
    kind, direction = model.text("queryType", "range"), model.text("direction", "backward").lower()
    if kind not in ("range", "instant"):
        raise HttpError(400, f"invalid queryType: {kind}")
    if direction not in ("backward", "forward", "scan"):
        raise HttpError(400, f"invalid queryDirection: {direction}")
    macros = interval_macros(query.interval_ms) | range_macros(query.range_ms)
    if model.text("step"):
        step = interval_ms(expand_macros(model.text("step"), macros))
    else:
        step = max(query.interval_ms, -(-query.range_ms // MAX_POINTS))
    step = max(step, 1) * min(max(model.integer("resolution"), 1), 10)
    macros["__auto"] = macros["__range"] if kind == "instant" else format_interval(step)
    expr = expand_macros(model.text("expr"), macros)
    direction, limit = direction.replace("scan", "backward"), max(model.integer("maxLines"), 0)
    start = query.end_ms if kind == "instant" else query.start_ms
    return [Fetch("loki", expr, start, query.end_ms, step, kind == "instant", direction, limit)]


def run(query: Query, store: Handler) -> list[Json]:
    (fetch,) = plan(query)
    data = fetch.send(store)
    if data.get("resultType") == "streams":
        return [_log_frame(query.ref_id, fetch, as_list(data.get("result")))]
    return series_frames(query.ref_id, fetch, data, partial(legend, query, fetch))


def legend(query: Query, fetch: Fetch, labels: dict[str, str]) -> str:
    legend_format = query.model.text("legendFormat")
    return fill_legend(legend_format, labels) if legend_format else label_text(labels)


def _log_frame(ref_id: str, fetch: Fetch, streams: list[Json]) -> Json:
    rows = []
    for stream in streams:
        indexed = stream["stream"]
        for time, line, *rest in stream["values"]:
            extra = as_object(rest[0]) if rest else {}
            groups = {
                "I": indexed,
                "S": extra.get("structuredMetadata") or {},
                "P": extra.get("parsed") or {},
            }
            labels = {name: value for group in groups.values() for name, value in group.items()}
            rows.append((int(time), line, labels, {name: kind for kind in groups for name in groups[kind]}))
    rows.sort(key=lambda row: row[0], reverse=fetch.direction == "backward")
    seen: Counter[str] = Counter()
    ids = []
    for time, line, _, _ in rows:
        key = f"{time}_{zlib.crc32(line.encode()):08x}"
        ids.append(f"{key}_{seen[key]}" if seen[key] else key)
        seen[key] += 1
    columns = [
        Column("labels", "other", [row[2] for row in rows]),
        Column("Time", "time", [row[0] // 10**6 for row in rows]),
        Column("Line", "string", [row[1] for row in rows]),
        Column("tsNs", "string", [str(row[0]) for row in rows]),
        Column("labelTypes", "other", [row[3] for row in rows]),
        Column("id", "string", ids),
    ]
    meta = {"custom": {"frameType": "LabeledTimeValues"}, "executedQueryString": f"Expr: {fetch.expr}"}
    result = frame(ref_id, columns, meta)
    if any(nanos := [row[0] % 10**6 for row in rows]):
        result["data"]["nanos"] = [nanos if column.type == "time" else None for column in columns]
    return result
