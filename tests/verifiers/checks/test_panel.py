from random import Random

import pytest

from obsbench_verifiers.checks.dashboards.colours import colour_of
from obsbench_verifiers.checks.dashboards.thresholds import bands_of
from obsbench_verifiers.checks.dashboards.units import conversion
from tests.verifiers.checks.saving import dashboard, dropdown, graded, instance, mangled, name_of

RATE = 'sum by (job) (rate(http_requests_total{job=~"$service"}[5m]))'
MULTI = dropdown(multi=True, includeAll=True)
LEGEND = "{{job}}"


def panel(expr=RATE, target=(), **more):
    return {"type": "timeseries", "title": "Load", "targets": [{"expr": expr, **dict(target)}], **more}


def unit(name, **more):
    return {"defaults": {"unit": name, **more}}


def check(*saves, **settings):
    views = [
        {"last": "30m", "pick": {"service": name_of("cart")}},
        {"last": "3h", "pick": {"service": [name_of("orders"), name_of("catalog")]}},
    ]
    usual = {"query": RATE.replace("5m", "$window"), "unit": "reqps", "views": views}
    return graded(
        "panel", {"dashboard": "Mine", "folder": "Services", "title": "Load", **usual, **settings}, *saves
    )


EQUIVALENT = {
    "the same": panel(),
    "another window": panel(RATE.replace("5m", "$__rate_interval")),
    "irate": panel(RATE.replace("rate(", "irate(")),
    "an increase": panel(RATE.replace("rate(", "increase(") + " / 300"),
    "per minute": panel(f"60 * {RATE}", fieldConfig=unit("reqpm")),
    "another label": panel(RATE.replace("by (job)", "by (namespace, service)")),
    "a zero for gaps": panel(f"{RATE} or vector(0)"),
    "its own step": panel(interval="7m"),
    "instant too": panel(target={"instant": True, "range": True}),
    "a datasource by name": panel(datasource="Prometheus"),
    "a title with a variable": panel(title="LOAD: $service"),
    "a collapsed row": {"type": "row", "collapsed": True, "panels": [panel()]},
    "an expression": panel(
        targets=[
            {"refId": "A", "expr": f"2 * {RATE.replace('5m', '3m')}", "hide": True},
            {"refId": "B", "datasource": {"uid": "__expr__"}, "type": "math", "expression": "$A / 2"},
        ]
    ),
}
WRONG = {
    "a constant": (panel('label_replace(vector(0.4), "job", "$service", "", "")'), "the data says"),
    "no filter": (panel(RATE.replace('job=~"$service"', "")), "not one that was asked for"),
    "an exact match": (panel(RATE.replace("=~", "=")), "the data has one"),
    "a tenth off": (panel(f"1.1 * {RATE}"), "the data says"),
    "the whole range as window": (panel(RATE.replace("5m", "$__range")), "the data says"),
    "one scrape as window": (panel(RATE.replace("5m", "$__interval")), "the data has one"),
    "a dot": (panel(target={"instant": True}), "the data says"),
    "its own range": (panel(timeFrom="15m"), "the data says"),
    "a shift": (panel(timeShift="1h"), "the data says"),
    "a hidden target": (panel(target={"hide": True}), "the data has one"),
    "a second guess": (
        panel(targets=[{"expr": RATE}, {"expr": f"2 * {RATE}"}]),
        "not one that was asked for",
    ),
    "a fixed legend": (panel(target={"legendFormat": "requests"}), "which series"),
    "no legend": (panel(options={"legend": {"showLegend": False}}), "tell the series apart"),
    "the wrong unit": (panel(fieldConfig=unit("bytes")), "must read as"),
    "a text panel": (panel(type="text"), "timeseries"),
    "a syntax error": (panel("sum("), "must run"),
    "a transformation that we lack": (panel(transformations=[{"id": "regression"}]), "cannot run"),
    "a table": (panel(target={"format": "table"}), "which series"),
    "a library panel": (panel(targets=[], libraryPanel={"uid": "x"}), "no such library panel"),
}


@pytest.mark.parametrize("saved", EQUIVALENT.values(), ids=EQUIVALENT)
def test_any_equivalent_panel_passes(saved):
    result = check(dashboard([saved], [MULTI]))
    assert result.passed, result.sentence


@pytest.mark.parametrize(("saved", "why"), WRONG.values(), ids=WRONG)
def test_a_wrong_panel_fails_with_the_reason(saved, why):
    result = check(dashboard([saved], [MULTI]))
    assert not result.passed
    assert why in result.why


def test_every_namesake_must_be_right():
    right, wrong = panel(), panel(f"2 * {RATE}")
    assert check(dashboard([right, right], [MULTI])).passed
    assert not check(dashboard([right, wrong], [MULTI])).passed
    assert not check(dashboard([right], [MULTI]), dashboard([wrong], [MULTI])).passed
    assert check(dashboard([right], [MULTI]), dashboard([wrong], [MULTI], folder="archive")).passed


def test_an_empty_panel_fails_even_if_the_reference_is_empty():
    assert not check(dashboard([panel("nothing")], [MULTI]), query="sum(nothing)").passed


def test_several_targets_may_stand_for_one_grouped_query():
    one = 'sum(rate(http_requests_total{{job="{}"}}[5m]))'.format
    names = [name_of("cart"), name_of("orders")]
    wanted = {"query": RATE.replace("$service", "|".join(names)), "views": [{}]}
    for legends, passes in ((names, True), (names[::-1], False)):
        targets = [
            {"expr": one(name), "legendFormat": text} for name, text in zip(names, legends, strict=True)
        ]
        assert check(dashboard([panel(targets=targets)]), **wanted).passed == passes


def test_a_repeat_needs_one_named_copy_for_each_pick():
    def passes(**more):
        return check(dashboard([panel(**more)], [MULTI]), repeat="service").passed

    assert passes(repeat="service", title="Load $service")
    assert not passes(repeat="service")
    assert not passes(title="Load $service")


@pytest.mark.parametrize(
    ("calc", "instant", "passed"),
    [("lastNotNull", True, True), ("last", False, True), ("mean", True, True), ("sum", False, False)],
)
def test_a_number_is_what_the_stat_calculates(calc, instant, passed):
    saved = panel(target={"instant": instant}, type="stat", options={"reduceOptions": {"calcs": [calc]}})
    assert check(dashboard([saved], [MULTI]), shows="number").passed == passed


@pytest.mark.parametrize(
    ("written", "reference", "factor"),
    [
        ("ms", "s", 0.001),
        ("suffix: ms", "s", 0.001),
        ("percentunit", "percent", 100),
        ("mbytes", "bytes", 2**20),
        ("suffix: req/min", "reqps", 1 / 60),
        ("short", "reqpm", 1),
        ("short", "s", None),
        ("percent", "", None),
        ("currencyUSD", "currencyEUR", None),
    ],
)
def test_units_convert_within_a_quantity(written, reference, factor):
    assert conversion(written, reference) == (factor and pytest.approx(factor))


def test_thresholds_are_read_by_colour_and_value():
    spellings = [
        "dark-green",
        "#73BF69",
        "yellow",
        "#f80",
        "rgba(245, 54, 54, 0.9)",
        "#F2495C",
        "blue",
        "#888",
    ]
    assert list(map(colour_of, spellings)) == [*["green"] * 2, *["amber"] * 2, *["red"] * 2, *["other"] * 2]
    steps = [{"color": "green"}, {"color": "yellow", "value": 50}, {"color": "orange", "value": 60}]
    config = {"min": 1, "max": 3, "thresholds": {"mode": "percentage", "steps": steps}}
    assert bands_of(config, 10) == ["green", 20, "amber"]


def test_no_malformed_panel_makes_the_check_crash():
    steps = [{"color": "green", "value": None}, {"color": "#f00", "value": 2}]
    shown = {"thresholdsStyle": {"mode": "line"}, "hideFrom": {"viz": False}}
    config = unit("reqps", min=0, max=5, thresholds={"mode": "absolute", "steps": steps}, custom=shown)
    settings = [{"id": "unit", "value": "ops"}, {"id": "color.mode", "value": "thresholds"}]
    whole = panel(
        target={"legendFormat": LEGEND, "format": "time_series", "interval": "1m", "refId": "A"},
        fieldConfig={
            **config,
            "overrides": [{"matcher": {"id": "byType", "options": "number"}, "properties": settings}],
        },
        options={"legend": {"showLegend": True}, "reduceOptions": {"calcs": ["last"], "values": False}},
        transformations=[{"id": "joinByField", "options": {"byField": "Time"}}],
        datasource={"uid": "prometheus"},
    )
    row = {"type": "row", "title": "Top $service", "repeat": "service"}
    wanted = {"thresholds": ["green", 2, "red"], "row": "Top", "repeat": "service", "tidy_legend": True}
    assert check(dashboard([row, whole], [MULTI]), **wanted).passed
    random = Random(1)
    outcomes = set()
    for _ in range(150):
        shows, kind = random.choice([("graph", "timeseries"), ("number", "stat"), ("logs", "logs")])
        saved = mangled({"panels": [row, whole | {"type": kind}], "variables": [MULTI]}, random)
        variables = saved["variables"] if isinstance(saved["variables"], list) else []
        logs = {"datasource": "loki", "query": '{service_name=~"$service"}'} if shows == "logs" else {}
        outcomes.add(check(dashboard(saved["panels"], variables), shows=shows, **wanted, **logs).passed)
    assert outcomes == {True, False}


@pytest.mark.parametrize(
    ("by", "filled", "defaults", "passes"),
    [
        (" by (job)", True, {}, True),
        (" by (job)", False, {}, False),
        (" by (job)", False, {"noValue": "0"}, False),
        ("", False, {}, False),
        ("", False, {"noValue": "0"}, True),
    ],
)
def test_a_zero_that_was_asked_for_must_be_shown(by, filled, defaults, passes):
    # Its errors are there in the first view alone, as if they had stopped.
    errors = f'sum{by} (up{{job="{name_of("cart")}"}}) and on () vector(time()) > {{recent}}'
    now = instance().rubric.names["now"]
    errors = errors.replace("{recent}", str(now - 3600))
    with_zero = f'{errors} or 0 * sum{by} (up{{job="{name_of("cart")}"}})'
    stat = panel(
        with_zero if filled else errors, {"instant": True}, type="stat", fieldConfig={"defaults": defaults}
    )
    views = [{"last": "30m"}, {"last": "30m", "until": now - 7200}]
    result = check(dashboard([stat]), query=with_zero, shows="number", unit="", zeros=True, views=views)
    assert result.passed == passes
