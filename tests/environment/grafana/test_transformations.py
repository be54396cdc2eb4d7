"""Transformations, as the table that a viewer would see. `load` is 1, 2 and 10 for api, cart and pay.v2."""

from random import Random

import pytest

from obsbench_environment.grafana.panels import DashboardView
from obsbench_environment.grafana.panels.transformations import _KINDS
from tests.environment.grafana.shop import LOKI, NOW, PROMETHEUS, Client
from tests.verifiers.checks.saving import mangled

SERIES = [{"expr": "sum by (service) (load)", "legendFormat": "{{service}}", "interval": "1m"}]
LABELLED = [{"expr": "sum by (service, tier) (load)", "instant": True, "legendFormat": "__auto"}]
TABLE = [{"expr": "sum by (service, tier) (load)", "instant": True, "format": "table"}]
TABLES = [
    {"expr": "sum by (service) (load)", "instant": True, "format": "table"},
    {"expr": 'sum by (service) (load{tier="back"}) * 4', "instant": True, "format": "table"},
]
LOAD = {"api": 1, "cart": 2, "pay.v2": 10}


def step(name, **options):
    return {"id": name, "options": options}


def where(name, test, **options):
    return {"fieldName": name, "config": {"id": test, "options": options}}


def run(targets, steps, rows=False, source=PROMETHEUS, **more):
    options = {"reduceOptions": {"values": rows}}
    panel = {
        "type": "stat",
        "datasource": source,
        "targets": targets,
        "transformations": steps,
        "options": options,
    }
    (result,) = DashboardView(Client().grafana, {}, NOW, time_range=(NOW - 120, NOW)).run(panel | more)
    return result


def shown(*arguments, **more):
    result = run(*arguments, **more)
    assert result.error is None
    return [(stat.legend, stat.value) for stat in result.stats]


RATIO = {"left": "Value #A", "operator": "/", "right": "Value #B"}
BY_ROW = {
    "the table format": (TABLE, [], {"api front": 1, "cart back": 2, "pay.v2 back": 10}),
    "organize": (TABLE, [step("organize", excludeByName={"api": True, "tier": True})], LOAD),
    "an order of fields": (
        TABLE,
        [step("organize", indexByName={"tier": 0}), step("limit", limitField=1)],
        {"front api": 1},
    ),
    "reduce, sort and limit": (
        SERIES,
        [
            step("reduce", reducers=["sum"]),
            step("sortBy", sort=[{"field": "Total", "desc": True}]),
            step("limit", limitField="2"),
        ],
        {"pay.v2": 30, "cart": 6},
    ),
    "any filter": (
        TABLE,
        [
            step(
                "filterByValue",
                filters=[where("Value", "greater", value=5), where("tier", "regex", value="^f")],
            )
        ],
        {"api front": 1, "pay.v2 back": 10},
    ),
    "every filter, to exclude": (
        TABLE,
        [
            step(
                "filterByValue",
                type="exclude",
                match="all",
                filters=[where("Value", "lower", value="5"), where("tier", "equal", value="back")],
            )
        ],
        {"api front": 1, "pay.v2 back": 10},
    ),
    "groupBy": (
        TABLE,
        [
            step(
                "groupBy",
                fields={
                    "tier": {"operation": "groupby"},
                    "Value": {"operation": "aggregate", "aggregations": ["mean"]},
                },
            )
        ],
        {"front": 1, "back": 6},
    ),
    "merge and divide": (
        TABLES,
        [
            step("merge"),
            step("calculateField", mode="binary", binary=RATIO, alias="ratio"),
            step("filterByValue", filters=[where("Value #B", "isNotNull")]),
            step("filterFieldsByName", include={"names": ["ratio"]}),
            step("reduce", reducers=["sum"]),
        ],
        {"ratio": 0.5},
    ),
    "an inner join": (
        TABLES,
        [step("joinByField", byField="service", mode="inner")],
        {"cart Value #A": 2, "pay.v2 Value #A": 10, "cart Value #B": 8, "pay.v2 Value #B": 40},
    ),
    "an outer join": (
        TABLES,
        [step("joinByField", byField="service"), step("organize", excludeByName={"Value #A": True})],
        {"api": None, "cart": 8, "pay.v2": 40},
    ),
    "filterByRefId": (TABLES, [step("filterByRefId", include="B")], {"cart": 8, "pay.v2": 40}),
    "labelsToFields": (LABELLED, [step("labelsToFields", keepLabels=["service"]), step("merge")], LOAD),
    "joinByLabels": (
        LABELLED,
        [step("joinByLabels", value="tier"), step("organize", excludeByName={"front": True})],
        {"api": None, "cart": 2, "pay.v2": 10},
    ),
    "seriesToRows": (SERIES, [step("seriesToRows"), step("limit", limitField=3)], LOAD),
    "transpose": (SERIES, [step("joinByField"), step("limit", limitField=1), step("transpose")], LOAD),
    "formatString": (
        TABLES[:1],
        [
            step("formatString", stringField="service", outputFormat="Upper Case"),
            step("limit", limitField=-1),
        ],
        {"PAY.V2": 10},
    ),
}
BY_FIELD = {
    "a disabled step, and one that Grafana lacks": (
        SERIES,
        [step("limit", limitField=0) | {"disabled": True}, step("nonsense")],
        LOAD,
    ),
    "renameByRegex": (
        SERIES,
        [step("renameByRegex", regex=r"(\w+)\.(.*)", renamePattern="$2 of $1")],
        {"api": 1, "cart": 2, "v2 of pay": 10},
    ),
    "a row's sum": (SERIES, [step("calculateField", replaceFields=True)], {"Total": 13}),
    "a constant for each field": (
        SERIES,
        [
            step(
                "calculateField",
                mode="binary",
                replaceFields=True,
                binary={
                    "left": {"matcher": {"id": "byType", "options": "number"}},
                    "operator": "*",
                    "right": {"fixed": "10"},
                },
            )
        ],
        {"api": 10, "cart": 20, "pay.v2": 100},
    ),
    "a running total": (
        SERIES,
        [
            step(
                "calculateField",
                mode="cumulativeFunctions",
                cumulative={"field": "cart"},
                replaceFields=True,
                alias="c",
            )
        ],
        {"c": 6},
    ),
    "reduce in place": (
        SERIES,
        [step("reduce", mode="reduceFields", reducers=["count"])],
        dict.fromkeys(LOAD, 3),
    ),
    "a step for one query": (
        TABLES,
        [step("limit", limitField=1) | {"filter": {"id": "byRefId", "options": "B"}}],
        {"Value #A": 10, "Value #B": 8},
    ),
    "rowsToFields": (TABLES[:1], [step("rowsToFields")], LOAD),
    "partitionByValues": (TABLES[:1], [step("partitionByValues", fields=["service"])], LOAD),
    "prepareTimeSeries": (TABLES[:1], [step("prepareTimeSeries", format="wide")], LOAD),
    "groupingToMatrix": (TABLES[:1], [step("groupingToMatrix", columnField="service")], LOAD),
    "concatenate": (SERIES, [step("concatenate")], LOAD),
    "convertFieldType": (
        [{"expr": 'label_replace(vector(0), "n", "1,200", "", "")', "instant": True, "format": "table"}],
        [step("convertFieldType", conversions=[{"targetField": "n", "destinationType": "number"}])],
        {"n": 1200, "Value": 0},
    ),
}


@pytest.mark.parametrize(("targets", "steps", "wanted"), BY_ROW.values(), ids=BY_ROW)
def test_the_rows_after(targets, steps, wanted):
    assert shown(targets, steps, rows=True) == list(wanted.items())


@pytest.mark.parametrize(("targets", "steps", "wanted"), BY_FIELD.values(), ids=BY_FIELD)
def test_the_fields_after(targets, steps, wanted):
    assert shown(targets, steps) == list(wanted.items())


def test_lokis_instant_results_are_a_table():
    targets = [
        {"expr": 'sum by (service) (count_over_time({service=~"api|cart"}[1m]))', "queryType": "instant"}
    ]
    assert shown(targets, [], source=LOKI) == [("Value #A", 6)]
    assert shown(targets, [], rows=True, source=LOKI) == [("api", 6), ("cart", 6)]


def test_log_lines_can_be_filtered_by_an_extracted_field():
    steps = [
        step("extractFields", source="Line"),
        step("filterByValue", filters=[where("level", "equal", value="error")]),
    ]
    result = run([{"expr": '{service="cart"}'}], steps, source=LOKI, type="logs")
    assert [line.line for line in result.logs] == ["level=error msg=handled"] * 4


def test_one_query_can_give_another_its_threshold():
    targets = [*SERIES, {"refId": "T", "expr": "vector(7)", "legendFormat": "limit"}]
    steps = [
        step("configFromData", configRefId="T", mappings=[{"fieldName": "limit", "handlerKey": "threshold1"}])
    ]
    assert [stat.config["thresholds"]["steps"][1]["value"] for stat in run(targets, steps).stats] == [7] * 3


def test_no_mix_of_steps_crashes():
    random = Random(4)
    steps = [one for _, listed, _ in (*BY_ROW.values(), *BY_FIELD.values()) for one in listed]
    steps += [step(kind) for kind in _KINDS] + [step("prepareTimeSeries", format="long")]
    statuses = set()
    for _ in range(1200):
        targets, source = random.choice(
            [
                (SERIES, PROMETHEUS),
                (TABLES, PROMETHEUS),
                (LABELLED, PROMETHEUS),
                ([{"expr": '{service="api"}'}], LOKI),
            ]
        )
        chosen = random.choices(steps, k=random.randint(1, 4))
        chosen = mangled(chosen, random) if random.random() < 0.6 else chosen
        kind = random.choice(["stat", "table", "timeseries", "logs"])
        statuses.add(run(targets, chosen, random.random() < 0.5, source, type=kind).status)
    assert statuses == {200, 400}
