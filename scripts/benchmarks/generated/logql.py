"""Requests to Loki: log and metric queries, and the endpoints that describe the logs."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random

from obsbench_environment.telemetry.columns import Telemetry
from obsbench_environment.wire import Request
from scripts.benchmarks.generated.log_pipelines import COMPARISONS, Pipelines
from scripts.benchmarks.generated.log_words import words_of

API = "/loki/api/v1"
OVER_LINES = ("count_over_time",) * 3 + ("rate", "bytes_over_time", "bytes_rate", "absent_over_time")
OVER_VALUES = ("sum_over_time", "sum_over_time", "rate", "rate_counter", "absent_over_time")
GROUPED = tuple(
    f"{name}_over_time" for name in ("avg", "min", "max", "stddev", "stdvar", "quantile", "first", "last")
)
AGGREGATIONS = ("sum",) * 6 + ("avg", "min", "max", "count", "stddev", "stdvar")


def requests(telemetry: Telemetry, random: Random) -> Iterator[Request]:
    services = words_of(telemetry.logs, random)
    while True:
        writer = _Requests(random.choice(services), random)
        yield writer.one(*[writer.logs] * 4, *[writer.instant] * 3, *[writer.steps] * 2, writer.discovery)()


class _Requests(Pipelines):
    def end(self) -> int:
        """Soon after some line, and often on a whole minute."""
        time = self.one(*self.words.seconds) + self.one(1, 60, 300)
        return time - time % 60 * self.chance(0.5)

    def window(self) -> dict[str, object]:
        end = self.end()
        return {"start": end - self.one(300, 900, 1_800), "end": end}

    def logs(self) -> Request:
        params = {"query": self.selector() + self.stages(), **self.window(), "limit": self.one(3, 10, 100)}
        params |= {
            "direction": self.one(None, "forward", "backward"),
            "interval": self.one(*[None] * 9, "20s"),
        }
        flags = {"x-loki-response-encoding-flags": "categorize-labels"} if self.chance(0.3) else {}
        return replace(Request.get(f"{API}/query_range", params), headers=flags)

    def instant(self) -> Request:
        return Request.get(f"{API}/query", {"query": self.outermost(), "time": self.end()})

    def steps(self) -> Request:
        step = self.one(60, 300, "5m", 77, "450s", "99.5")
        return Request.get(f"{API}/query_range", {"query": self.outermost(), **self.window(), "step": step})

    def discovery(self) -> Request:
        selector, label, window = self.selector(), self.one(*self.stream, self.name()), self.window()
        optional = {"query": self.one(None, selector, selector)}
        logs = {"query": selector + self.one("", "", f" {self.line_filter()}", f" {self.parser()}")}
        volume = {"query": selector, "targetLabels": self.one(None, label)}
        volume["aggregateBy"] = self.one(None, "series", "labels")
        path, params = self.one(
            ("labels", optional),
            (f"label/{label}/values", optional),
            ("series", {"match[]": self.one([selector], [selector, self.selector()], [])}),
            ("index/stats", {"query": selector}),
            ("index/volume", volume),
            ("detected_labels", optional),
            ("detected_fields", logs),
            (f"detected_field/{self.name()}/values", logs),
            ("format_query", {"query": self.one(selector + self.stages(), self.metric())}),
        )
        return Request.get(f"{API}/{path}", {**params, **window})

    def outermost(self) -> str:
        """Which of two equal series topk keeps is chance, so it is asked in ways that hide that.

        approx_topk is left out: it gives estimates, and over a range it keeps Loki busy until it times out.
        """
        query, k = self.metric(), self.one(1, 3)
        selected = f"{self.one('topk', 'bottomk')}({k}, {query})"
        rare = (f"sum({selected})", f"count(topk by ({self.name()}) ({k}, {query}))", f"sort({query})")
        return query if self.chance(0.85) else self.one(*rare, f"sort_desc({query})")

    def metric(self, depth: int = 2) -> str:
        match self.one("range", *["aggregate"] * 5, *["nested", "binary", "binary", "replace"] * bool(depth)):
            case "range":
                return self.range_aggregation()
            case "aggregate":
                return f"{self.one(*AGGREGATIONS)}{self.grouping()}({self.range_aggregation()})"
            case "nested":
                return f"{self.one(*AGGREGATIONS)}({self.metric(depth - 1)}){self.grouping()}"
            case "replace":
                regex = self.one("(.*)", "(.).+", "[0-9]+", "")
                target, value = self.one("copy", self.name()), self.one("$1", "x-$1", "")
                return f'label_replace({self.metric(0)}, "{target}", "{value}", "{self.name()}", "{regex}")'
        return self.binary(depth - 1)

    def binary(self, depth: int) -> str:
        arithmetic = self.one(*"+-*//%^", *COMPARISONS[2:4], f"{self.one(*COMPARISONS)} bool")
        if self.chance(0.4):
            sides = [self.metric(depth), self.one("2", "0", "0.5", "100", "-1")]
            return f" {arithmetic} ".join(sides[:: self.one(1, 1, -1)])
        if self.chance(0.2):
            return f"{self.metric(depth)} {self.one('or', 'or', '+', 'unless')} vector({self.one(0, 1)})"
        first, second = self.random.sample(sorted({*self.known, "pod"}), 2)
        op = self.one(arithmetic, arithmetic, "and", "or", "unless")
        left, matching, right = self.one(
            (first, "", first),
            ("", "", ""),
            (f"{first}, {second}", f"on ({first})", first),
            (f"{first}, {second}", f"ignoring ({second}) group_left", first),
            (first, f"on ({first}) group_right ({second})", f"{first}, {second}"),
            (first, "on () group_left ()", ""),
        )
        left, right = (f"sum by ({names}) ({self.range_aggregation()})" for names in (left, right))
        return f"{left} {op} {matching} {right}"

    def grouping(self) -> str:
        names = ", ".join(self.names(2) + ["__error__"] * self.chance(0.05))
        return self.one(
            "", "", f" by ({names}) ", f" by ({names}) ", f" by ({names}) ", f" without ({names}) "
        )

    def range_aggregation(self) -> str:
        logs = self.selector() + self.stages()
        window = f"[{self.one('1m', '5m', '5m', '90s', '15m')}]" + " offset 7m" * self.chance(0.1)
        tolerant = self.one(' | __error__=""', ' | __error__=""', " | drop __error__", "")
        if self.chance(0.6):
            return f"{self.one(*OVER_LINES)}({logs}{tolerant} {window})"
        value = self.value(name := self.numeric_name())
        conversion = "duration" if value.endswith("s") else "bytes" if value.endswith("B") else ""
        conversion = conversion if self.chance(0.9) else self.one("duration_seconds", "bytes", "")
        logs += f" | unwrap {conversion}({name})" if conversion else f" | unwrap {name}"
        logs += ' | __error__=""' * self.chance(0.8) + f" {self.label_filter()}" * self.chance(0.1)
        op = self.one(*OVER_VALUES, *GROUPED)
        quantile = f"{self.one(0, 0.5, 0.95, 1)}, " * op.startswith("quantile")
        return f"{op}({quantile}{logs} {window}){self.grouping() if op in GROUPED else ''}"
