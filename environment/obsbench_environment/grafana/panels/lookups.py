"""The queries behind query variables, for each datasource."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from obsbench_environment.grafana.bodies import as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import Binding, interpolate, range_macros
from obsbench_environment.grafana.panels.patterns import Pattern
from obsbench_environment.grafana.query.frames import label_text
from obsbench_environment.grafana.query.model import Record, ask, no_plugin
from obsbench_environment.grafana.query.prometheus import rate_macros, scrape_interval_ms
from obsbench_environment.wire import Handler, HttpError, Request

_CALL = re.compile(r"(label_names|label_values|metrics|query_result)\((.*)\)", re.DOTALL)
_LABEL = re.compile(r'[a-zA-Z_][\w.]*|"[^"/]+"', re.ASCII)
_VARIABLE_INTERVAL_MS = 60_000


@dataclass(frozen=True, slots=True)
class Lookup:
    """Runs a variable's query over the dashboard's time range."""

    grafana: Handler
    source: Record
    bindings: Mapping[str, Binding]
    start_ms: int
    end_ms: int

    def values(self, query: object) -> list[str]:
        kinds: dict[str, Callable[[object], list[str]]] = {
            "prometheus": self._prometheus,
            "loki": self._loki,
            "tempo": self._tempo,
        }
        if self.source["type"] not in kinds:
            raise no_plugin(self.source["type"])
        return kinds[self.source["type"]](query)

    def _filled(self, text: object) -> str:
        macros = range_macros(self.end_ms - self.start_ms)
        if self.source["type"] == "prometheus":
            macros |= rate_macros(_VARIABLE_INTERVAL_MS, scrape_interval_ms(self.source))
        bindings = {**{name: Binding(value) for name, value in macros.items()}, **self.bindings}
        return interpolate(as_text(text), bindings, self.source["type"]).strip()

    def _get(self, path: str, params: Mapping[str, object]) -> Any:
        door = f"/api/datasources/proxy/uid/{self.source['uid']}"
        return as_object(ask(self.grafana, Request.get(door + path, params)))

    @property
    def _seconds(self) -> dict[str, object]:
        return {"start": self.start_ms // 1000, "end": -(-self.end_ms // 1000)}

    def _prometheus(self, query: object) -> list[str]:
        text = self._filled(as_text(query) or as_object(query).get("query"))
        if not text:
            return []

        def get(path: str, selector: str = "") -> list[Any]:
            params = self._seconds | {"match[]": None if selector in ("", "{}") else selector}
            return as_list(self._get(f"/api/v1/{path}", params).get("data"))

        call = _CALL.fullmatch(text)
        if call is None:
            return [_series_name(labels, ",") for labels in get("series", text)]
        function, argument = call[1], call[2].strip()
        if function == "label_names":
            names = get("labels", f'{{__name__=~".*{argument}.*"}}' if argument else "")
            return [name for name in names if name != "__name__"]
        if function == "label_values":
            selector, label = _split_label(argument)
            return get(f"label/{label}/values", selector)
        if function == "metrics":
            pattern = Pattern(f"/{argument}/")
            return [name for name in get("label/__name__/values") if pattern.matches(name)]
        data = as_object(
            self._get("/api/v1/query", {"query": argument, "time": self.end_ms // 1000}).get("data")
        )
        result = as_list(data.get("result"))
        if data.get("resultType") in ("scalar", "string"):
            return result[1:]
        if data.get("resultType") == "matrix":
            raise HttpError(400, "query_result needs an instant vector or a scalar, not a range vector")
        return [
            f"{_series_name(row['metric'], ', ')} {row['value'][1]} {round(row['value'][0] * 1000)}"
            for row in result
        ]

    def _loki(self, query: object) -> list[str]:
        if isinstance(query, str):
            call = _CALL.fullmatch(self._filled(query))
            if call is None or call[1] not in ("label_names", "label_values"):
                raise HttpError(400, "a Loki variable's query must be label_names() or label_values(...)")
            stream, label = _split_label(call[2]) if call[1] == "label_values" else ("", "")
        else:
            fields = as_object(query)
            stream, label = self._filled(fields.get("stream")), self._filled(fields.get("label"))
            if fields.get("type") == 0:
                stream = label = ""
            elif not label:
                return []
        params = {"start": self.start_ms * 10**6, "end": self.end_ms * 10**6}
        path = f"label/{_checked_label(label)}/values" if label else "labels"
        selector = {"query": None if stream in ("", "{}") else stream}
        found = as_list(self._get(f"/loki/api/v1/{path}", params | selector).get("data"))
        return found if label else [name for name in found if not name.startswith("__")]

    def _tempo(self, query: object) -> list[str]:
        fields = as_object(query)
        if fields.get("type") not in (0, 1):
            return []
        scopes = as_list(self._get("/api/v2/search/tags", self._seconds).get("scopes"))
        if fields["type"] == 0:
            return [
                tag for scope in scopes if scope["name"] != "intrinsic" for tag in as_list(scope.get("tags"))
            ]
        label = self._filled(fields.get("label"))
        scope = next((scope["name"] for scope in scopes if label in as_list(scope.get("tags"))), None)
        if scope is None:
            raise HttpError(400, f"Scope for tag {label} not found")
        tag = label if scope == "intrinsic" else f"{scope}.{label}"
        found = as_list(self._get(f"/api/v2/search/tag/{tag}/values", self._seconds).get("tagValues"))
        return [entry["value"] for entry in found if "value" in entry]


def _checked_label(label: str) -> str:
    if not _LABEL.fullmatch(label):
        raise HttpError(400, f'invalid label name "{label}"')
    return label.strip('"')


def _split_label(arguments: str) -> tuple[str, str]:
    selector, _, label = arguments.rpartition(",")
    return selector.strip(), _checked_label(label.strip())


def _series_name(labels: Mapping[str, str], separator: str) -> str:
    others = {name: value for name, value in labels.items() if name != "__name__"}
    return labels.get("__name__", "") + label_text(others, separator)
