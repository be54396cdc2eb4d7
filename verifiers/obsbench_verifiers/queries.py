"""What an exchange in the audit log asked of a datasource, whichever door it went through."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import orjson

from obsbench_environment.gateway.audit import Exchange
from obsbench_environment.gateway.clock import QUERY_PATH
from obsbench_environment.grafana import DATASOURCES
from obsbench_environment.stores.parsing import SECOND, parse_api_duration, parse_go_duration
from obsbench_verifiers.quantities import read_time

DOOR = re.compile(r"/api/datasources/(?:proxy/(?:uid/)?([^/]+)|(?:uid/)?([^/]+)/(?:resources|health))(.*)")
DATA_PATH = re.compile(r".*/(query|query_range|search|traces/[^/]+|index/\w+|patterns)")
# How far back a query reads from each instant. An upper bound is enough here, so it is not parsed.
LOOKS_BACK = re.compile(r"(?:\[\s*|offset\s+)(\d[\w.]*)", re.IGNORECASE)
STALENESS_SECONDS = 300
INSTANT_PATH = re.compile(r".*/v1/query")
TEMPO_METRICS_PATH = re.compile(r".*/metrics/query\w*")
# How far back Loki, and Tempo's metrics, read unless told otherwise.
USUAL_SINCE = "1h"


@dataclass(frozen=True)
class Query:
    """`reads_data` is false for a look at names: labels, series, tags, metadata, health."""

    datasource: str
    text: str
    reads_data: bool
    start: float
    end: float


def queries_in(exchange: Exchange, now: float = math.inf) -> list[Query]:
    """`now` is needed only for the windows of requests that leave their time to the store."""
    if door := DOOR.fullmatch(exchange.path):
        text = " ".join([door[3], *(value for key, value in exchange.params if key not in ("start", "end"))])
        datasource = _uid(door[1] or door[2])
        window = _store_window(datasource, door[3], dict(reversed(exchange.params)), now)
        return [_query(datasource, text, bool(DATA_PATH.fullmatch(door[3])), *window)]
    if QUERY_PATH.fullmatch(exchange.path):
        with suppress(orjson.JSONDecodeError, AttributeError, KeyError, TypeError):
            body = orjson.loads(exchange.body)
            return [
                _query(_uid(_datasource_of(query)), _text_of(query), True, *_panel_window(query, body, now))
                for query in body["queries"]
            ]
    return []


def _store_window(datasource: str, path: str, params: dict[str, str], now: float) -> tuple[float, float]:
    """Prometheus's names, Tempo's searches and a trace by its id cover all of time by default."""
    if INSTANT_PATH.fullmatch(path):
        time = _time(params.get("time"), now)
        return time, time
    if datasource == "loki" or TEMPO_METRICS_PATH.fullmatch(path):
        end = _time(params.get("end"), now)
        return _time(params.get("start"), min(end, now) - seconds_in(params.get("since") or USUAL_SINCE)), end
    return _time(params.get("start"), -math.inf), _time(params.get("end"), math.inf)


def _panel_window(query: Any, body: Any, now: float) -> tuple[float, float]:
    """An instant query runs at the end alone, unless a macro such as `$__range` takes it further back."""
    window = query.get("timeRange") or body
    end = _time(window.get("to"), now)
    instant = query.get("queryType") == "instant" or (query.get("instant") and not query.get("range"))
    if instant and "$" not in str(query.get("expr", "$")):
        return end, end
    return _time(window.get("from"), -math.inf), end


def _text_of(query: Any) -> str:
    return " ".join(map(str, query.values()))


def _uid(datasource: str) -> str:
    return next(
        (one["uid"] for one in DATASOURCES if datasource in (str(one["id"]), one["name"])), datasource
    )


def _datasource_of(query: Any) -> str:
    named = query.get("datasource") or query.get("datasourceId")
    return str(named.get("uid") if isinstance(named, dict) else named)


def _query(datasource: str, text: str, reads_data: bool, start: float, end: float) -> Query:
    reach = math.inf if re.search(r"@\s*\d", text) else STALENESS_SECONDS  # PromQL's `@ TIME`
    reach += sum(map(seconds_in, LOOKS_BACK.findall(text)))
    return Query(datasource, text, reads_data, start - reach, end)


def seconds_in(duration: str) -> float:
    """`1d12h`, bare seconds as in PromQL, or `1.5h` as in LogQL's offset."""
    for parse in (parse_api_duration, parse_go_duration):
        with suppress(ValueError):
            return parse(duration) / SECOND
    return 0


def _time(value: object, default: float) -> float:
    try:
        return read_time(value)
    except ValueError:
        return default
