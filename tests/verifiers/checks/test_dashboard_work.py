"""Unusual but correct work passes the suite's dashboard tasks, and plausible but wrong work fails them."""

import json
import re
from functools import cache, partial

import pytest

from obsbench.episode import Episode
from obsbench_environment.wire import Request
from obsbench_tasks.catalog import select
from obsbench_tasks.instance import first_fit_draw
from obsbench_verifiers.evidence import Claim

LOKI, TEMPO = {"uid": "loki"}, {"uid": "tempo"}


@cache
def instance(task):
    return first_fit_draw(select([task])[0], 1)


def filled(value, names):
    """Fills in each <name>."""

    def one(match):
        known = names[match[1] or match[2]]
        return json.dumps(known) if match[1] else json.dumps(str(known))[1:-1]

    return json.loads(re.sub(r'"<(\w+)>"|<(\w+)>', one, json.dumps(value)))


def play(task, board, panel, variables=(), in_library=False):
    """Adds the panel to the dashboard, and gives the checks that fail."""
    names = instance(task).rubric.names
    board, panel, variables = filled([board, panel, variables], names)
    with Episode(instance(task)) as episode:
        (hit,) = episode(Request.get("/api/search", {"query": board})).json()
        saved = episode(Request.get(f"/api/dashboards/uid/{hit['uid']}")).json()["dashboard"]
        if in_library:
            element = {"uid": "lib", "name": "Shared", "kind": 1, "model": panel}
            assert episode(Request.with_json("POST", "/api/library-elements", element)).ok
            panel = {"libraryPanel": {"uid": "lib", "name": "Shared"}}
        saved["panels"].append({"id": 99, "gridPos": {"x": 0, "y": 99, "w": 12, "h": 8}} | panel)
        saved.setdefault("templating", {"list": []})["list"] += variables
        body = {"dashboard": saved, "folderUid": hit["folderUid"], "overwrite": True}
        assert episode(Request.with_json("POST", "/api/dashboards/db", body)).ok
        checks = episode.finish(Claim())[0].checks
    # Of a task with several panels, only this one is made.
    return " ".join(one.sentence for one in checks if not one.passed and not one.got.startswith("no panel"))


def step(name, **options):
    return {"id": name, "options": options}


def sql(text):
    return {"refId": "S", "datasource": {"uid": "__expr__"}, "type": "sql", "expression": text}


def work(
    task,
    board,
    usual,
    usual_target,
    target=(),
    defaults=(),
    overrides=(),
    variables=(),
    in_library=False,
    **more,
):
    config = {"defaults": usual.get("fieldConfig", {}) | dict(defaults), "overrides": list(overrides)}
    panel = usual | {"targets": [usual_target | dict(target)], "fieldConfig": config} | more
    return partial(play, task, board, panel, variables, in_library)


RATE = 'sum by (route) (rate(http_requests_total{job="<service>"}[5m]))'
LAG = 'kafka_consumergroup_lag{consumergroup="<worker>"}'
STEPS = [{"color": "green"}, {"color": "orange", "value": "<warn>"}, {"color": "red", "value": "<page>"}]
TOTALS = "sum by (tenant) (sum_over_time(<charges> | unwrap amount [$__range]))"
SLOW = '{resource.service.name="$service" && kind=server && duration > <slow>ms}'
EACH_ROUTE = {
    "name": "route",
    "type": "query",
    "query": 'label_values(http_requests_total{job="<service>"}, route)',
    "includeAll": True,
}
TOP_THREE = [step("sortBy", sort=[{"field": "Value #A", "desc": True}]), step("limit", limitField=3)]
ALL_VALUES = {"reduceOptions": {"values": True}}

graph = partial(
    work,
    "add-route-traffic",
    "<service> overview",
    {"title": "<title>", "type": "timeseries"},
    {"refId": "A", "expr": RATE, "legendFormat": "{{route}}"},
)
stat = partial(
    work,
    "backlog-stat",
    "Caches and queues",
    {"title": "<title>", "type": "stat", "fieldConfig": {"thresholds": {"steps": STEPS}}},
    {"expr": f"sum({LAG})"},
)
bars = partial(
    work,
    "takings-over-the-range",
    "Purchase funnel",
    {
        "title": "Top tenants",
        "type": "bargauge",
        "datasource": LOKI,
        "fieldConfig": {"unit": "currency<currency>"},
    },
    {"expr": TOTALS, "queryType": "instant"},
)
logs = partial(
    work,
    "problem-logs-panel",
    "<service> triage",
    {"title": "Warnings and errors", "type": "logs", "datasource": LOKI},
    {"expr": '{service_name="<service>"} | detected_level=~"warn|error"'},
)
traces = partial(
    work,
    "slow-traces-table",
    "HTTP services",
    {"title": "<title>", "type": "table", "datasource": TEMPO},
    {"query": SLOW},
)


def override(matcher, options, **settings):
    properties = [{"id": key.replace("_", "."), "value": value} for key, value in settings.items()]
    return [{"matcher": {"id": matcher, "options": options}, "properties": properties}]


def coloured(low, high, colour):
    return {"type": "range", "options": {"from": low, "to": high, "result": {"color": colour}}}


CORRECT = {
    "a table split into series": graph(
        {"format": "table"}, transformations=[step("partitionByValues", fields=["route"])]
    ),
    "a table as a matrix": graph(
        {"format": "table"}, transformations=[step("groupingToMatrix", columnField="route")]
    ),
    "a label as the field's name": graph(transformations=[step("labelsToFields", valueLabel="route")]),
    "a legend cut from the labels": graph(
        {"legendFormat": ""}, transformations=[step("renameByRegex", regex='.*"(.*)".*', renamePattern="$1")]
    ),
    "pods summed in SQL": graph(
        targets=[
            {"refId": "A", "expr": 'rate(http_requests_total{job="<service>"}[5m])', "hide": True},
            sql("SELECT time, route, SUM(__value__) AS rps FROM A GROUP BY time, route ORDER BY time"),
        ],
        transformations=[step("prepareTimeSeries", format="multi")],
    ),
    "a library panel": graph(in_library=True),
    "a copy for each route": graph(
        {"expr": RATE.replace('"}', '", route=~"$route"}')},
        variables=[EACH_ROUTE],
        repeat="route",
        title="<title> $route",
    ),
    "stacked bars on a log axis": graph(
        defaults={
            "min": 0,
            "decimals": 2,
            "custom": {
                "drawStyle": "bars",
                "lineWidth": 0,
                "fillOpacity": 80,
                "stacking": {"mode": "normal"},
                "scaleDistribution": {"type": "log"},
            },
        }
    ),
    "every route by a prefix": graph({"expr": RATE.replace('"}', '", route=~"/.*", route!="/healthz"}')}),
    "partitions summed by groupBy": stat(
        {"expr": LAG, "instant": True, "format": "table"},
        transformations=[
            step(
                "groupBy",
                fields={
                    "consumergroup": {"operation": "groupby"},
                    "Value": {"operation": "aggregate", "aggregations": ["sum"]},
                },
            )
        ],
    ),
    "partitions summed along a row": stat(
        {"expr": LAG}, transformations=[step("calculateField", replaceFields=True)]
    ),
    "a reduction on the server": stat(
        targets=[
            {"refId": "A", "expr": f"sum({LAG})", "hide": True},
            {"datasource": {"uid": "__expr__"}, "type": "reduce", "reducer": "last", "expression": "A"},
        ]
    ),
    "a worker chosen by the field's name": stat(
        {"expr": "sum by (consumergroup) (kafka_consumergroup_lag)", "legendFormat": "{{consumergroup}}"},
        options={"reduceOptions": {"fields": "<worker>"}},
    ),
    "the latest sample, in a short range of its own": stat(
        {"expr": f"sum(last_over_time({LAG}[5m]))"}, timeFrom="5m"
    ),
    "colours by value mappings": stat(
        defaults={
            "thresholds": None,
            "mappings": [
                coloured("<page>", None, "red"),
                coloured("<warn>", None, "orange"),
                coloured(None, None, "green"),
            ],
        }
    ),
    "a word for zero": stat(
        defaults={"decimals": 0, "mappings": [{"type": "value", "options": {"0": {"text": "Caught up"}}}]}
    ),
    "Loki's table, sorted and cut": bars(transformations=TOP_THREE, options=ALL_VALUES),
    "Loki's table, as fields": bars(transformations=[*TOP_THREE, step("rowsToFields")]),
    "a top three in SQL": bars(
        targets=[
            {"refId": "A", "expr": TOTALS, "queryType": "instant", "hide": True},
            sql("SELECT tenant, __value__ AS total FROM A ORDER BY 2 DESC LIMIT 3"),
        ],
        options=ALL_VALUES,
    ),
    "logs as a tidy table": logs(
        type="table",
        transformations=[
            step("organize", includeByName={"Time": True, "Line": True}, renameByName={"Line": "Message"})
        ],
    ),
    "traces, slowest first": traces(
        transformations=[
            step("sortBy", sort=[{"field": "Duration", "desc": True}]),
            step("limit", limitField=10),
            step("organize", renameByName={"Trace ID": "Trace"}),
        ]
    ),
}
WRONG = {
    "a table of routes as one line": (graph({"format": "table"}), "the one line"),
    "today's routes by name": (
        graph({"expr": RATE.replace('"}', '", route=~"/cart|/cart/items|/products|/products/.id."}')}),
        "picked by name",
    ),
    "an ad hoc filter left on": (
        graph(
            variables=[
                {
                    "name": "f",
                    "type": "adhoc",
                    "filters": [{"key": "status", "operator": "=", "value": "200"}],
                }
            ]
        ),
        "the data",
    ),
    "the first ten points": (graph(transformations=[step("limit")]), "the data says"),
    "a floor above the lines": (graph(defaults={"min": 5}), "leaves out"),
    "a soft axis in the thousands": (graph(defaults={"custom": {"axisSoftMax": 5000}}), "lie flat"),
    "one query's lines faded out": (
        graph(overrides=override("byFrameRefID", "A", color={"mode": "fixed", "fixedColor": "#ff000000"})),
        "transparent",
    ),
    "lines of no width": (graph(overrides=override("byRegexp", "/.*/", custom_lineWidth=0)), "no line"),
    "names left out of the legend": (
        graph(overrides=override("byType", "number", custom_hideFrom={"legend": True})),
        "hidden legend",
    ),
    "whole numbers for fractions": (graph(defaults={"decimals": 0}), "read as 0"),
    "a data rate's unit": (graph(defaults={"unit": "Bps"}), "must read as"),
    "three points": (graph(maxDataPoints=3), "too few"),
    "a sliver of a panel": (graph(gridPos={"x": 0, "y": 99, "w": 24, "h": 1}), "at least 3 by 3"),
    "a copy that opens on one route": (
        graph(
            {"expr": RATE.replace('"}', '", route=~"$route"}')},
            variables=[EACH_ROUTE | {"includeAll": False}],
            repeat="route",
        ),
        "the data has one",
    ),
    "the maximum": (stat(options={"reduceOptions": {"calcs": ["max"]}}), "the max over the time range"),
    "the maximum by a transformation": (stat(transformations=[step("reduce")]), "over the time range"),
    "the maximum in SQL": (
        stat(
            targets=[{"refId": "A", "expr": f"sum({LAG})", "hide": True}, sql("SELECT MAX(__value__) FROM A")]
        ),
        "the data says",
    ),
    "every group": (
        stat({"expr": 'sum(kafka_consumergroup_lag{consumergroup=~"<worker>|.*"})'}),
        "the data says",
    ),
    "every group, though the worker is named": (
        stat({"expr": f"sum({LAG} or kafka_consumergroup_lag)"}),
        "the data says",
    ),
    "every group, summed in the browser": (
        stat(
            {"expr": "kafka_consumergroup_lag"}, transformations=[step("calculateField", replaceFields=True)]
        ),
        "the data says",
    ),
    "a word for large numbers": (
        stat(
            defaults={"mappings": [{"type": "range", "options": {"from": 9000, "result": {"text": "Lots"}}}]}
        ),
        "value mapping",
    ),
    "always green by a mapping": (
        stat(defaults={"mappings": [coloured(0, None, "green")]}),
        "thresholds must be",
    ),
    "the name alone": (stat(options={"textMode": "name"}), "no number"),
    "the bottom three": (
        bars(
            transformations=[step("sortBy", sort=[{"field": "Value #A"}]), TOP_THREE[1]], options=ALL_VALUES
        ),
        "no series for",
    ),
    "bars that are all full": (
        bars(transformations=TOP_THREE, options=ALL_VALUES, defaults={"max": 100}),
        "the scale",
    ),
    "logs without their lines": (
        logs(type="table", transformations=[step("organize", excludeByName={"Line": True, "labels": True})]),
        "nothing of what was logged",
    ),
    "one line of logs": (logs({"maxLines": 1}), "a limit of 1"),
    "a duration a little too long": (traces({"query": SLOW.replace("ms}", "ms + 2ms}")}), "are missing"),
    "traces that cannot be opened": (
        traces(overrides=override("byName", "Trace ID", custom_hidden=True)),
        "are missing",
    ),
}


@pytest.mark.parametrize("played", CORRECT.values(), ids=CORRECT)
def test_correct_work_passes(played):
    assert played() == ""


@pytest.mark.parametrize(("played", "why"), WRONG.values(), ids=WRONG)
def test_wrong_work_fails_with_the_reason(played, why):
    assert why in played()
