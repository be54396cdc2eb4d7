"""Running saved dashboards."""

import pytest

from obsbench_environment.grafana.interpolation import Binding, interpolate
from obsbench_environment.grafana.panels import ALL, DashboardView, walk_panels
from obsbench_environment.wire import Response
from tests.environment.grafana import recorded_tempo
from tests.environment.grafana.shop import EXPRESSION, LOKI, NOW, PROMETHEUS, TEMPO, Client


def variable(name, query, **fields):
    return {"name": name, "type": "query", "datasource": PROMETHEUS, "query": query, **fields}


def panel(expr, source=PROMETHEUS, target=None, **fields):
    return {
        "type": "timeseries",
        "datasource": source,
        "targets": [{"expr": expr, **(target or {})}],
        **fields,
    }


def view(*panels, variables=(), grafana=None, since="now-1h", **options):
    dashboard = {"panels": list(panels), "templating": {"list": list(variables)}, "time": {"from": since}}
    return DashboardView(grafana or Client().grafana, dashboard, NOW, **options)


def run(model, **options):
    (result,) = view(model, **options).run(model)
    return result


def services(result):
    assert result.error is None
    return sorted(series.labels["service"] for series in result.series)


SERVICE = variable("service", "label_values(load, service)", multi=True, includeAll=True)


@pytest.mark.parametrize(
    ("text", "default", "one", "two"),
    [
        ("$v", "prometheus", r"a\\.b", r"(a\\.b|c)"),
        ("[[v]]", "loki", r"a\\.b", r"a\\.b|c"),
        ("${v}", "tempo", "a.b", "a.b|c"),
        ("${v:regex}", "prometheus", r"a\.b", r"(a\.b|c)"),
        ("[[v:csv]]", "prometheus", "a.b", "a.b,c"),
        ("${v:whatever}", "loki", "a.b", "{a.b,c}"),
        ("${v:doublequote}", "loki", '"a.b"', '"a.b","c"'),
        ("${v:json}", "loki", "a.b", '["a.b","c"]'),
        ("${v:text}", "loki", "a.b", "a.b + c"),
        ("$vx $1 ${w}", "loki", "$vx $1 ${w}", "$vx $1 ${w}"),
    ],
)
def test_formats(text, default, one, two):
    assert interpolate(text, {"v": Binding("a.b", as_regex=True)}, default) == one
    assert interpolate(text, {"v": Binding(("a.b", "c"), as_regex=True)}, default) == two


def test_a_plain_variable_is_not_a_regex():
    assert interpolate("$v", {"v": Binding("a.b\\'")}, "prometheus") == "a.b" + "\\" * 4 + "'"
    assert interpolate("$v", {"v": Binding("a.b")}, "loki") == "a.b"


def test_walk_finds_rows_open_and_collapsed():
    def at(y, title, **fields):
        return {"title": title, "gridPos": {"x": 0, "y": y}, **fields}

    panels = [
        at(2, "in open"),
        at(0, "top"),
        at(1, "open", type="row"),
        at(3, "shut", type="row", collapsed=True, panels=[at(4, "in shut")]),
    ]
    found = [
        (placed.panel["title"], placed.row and placed.row["title"])
        for placed in walk_panels({"panels": panels})
    ]
    assert found == [("top", None), ("in open", "open"), ("in shut", "shut")]


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (
            variable("v", {"query": 'label_values(load{tier=~"back|x,y"}, service)'}, sort=2),
            ["pay.v2", "cart"],
        ),
        (variable("v", "label_values(tier)"), ["back", "front"]),
        (variable("v", "label_names()"), ["service", "tier"]),
        (variable("v", "metrics(^re)"), ["requests_total"]),
        (
            variable("v", "query_result(topk(1, sum by (service) (load)))"),
            [f'{{service="pay.v2"}} 10 {NOW}000'],
        ),
        (
            variable("v", "query_result(max_over_time(load[$__range]) > 5)", regex='/service="(.*?)"/'),
            ["cart", "pay.v2"],
        ),
        (variable("v", 'load{service="api"}'), ['load{service="api",tier="front"}']),
        (variable("v", "label_values(service)", regex="/^(?!cart).*/"), ["api", "pay.v2"]),
        (variable("v", "label_values(service)", regex=r"/(?<text>\w+)\.(?<value>.*)/"), ["v2"]),
        (
            variable("v", {"type": 1, "label": "service", "stream": '{service=~".a.*"}'}, datasource=LOKI),
            ["cart", "pay.v2"],
        ),
        (variable("v", "label_values(service)", datasource="Loki"), ["api", "cart", "pay.v2"]),
        (variable("v", r"a\,b, Nice : c ,d", type="custom"), ["a,b", "c", "d"]),
        (variable("v", "loki", type="datasource"), ["loki"]),
    ],
)
def test_options(model, options):
    loaded = view(variables=[model]).variables["v"]
    assert (loaded.error, [option.value for option in loaded.options]) == (None, options)
    assert loaded.values == (options[0],)


def test_a_saved_value_survives_only_if_it_is_offered():
    def current(value, **flags):
        model = variable(
            "v", "label_values(service)", current={"value": value}, options=[{"value": "gone"}], **flags
        )
        loaded = view(variables=[model]).variables["v"]
        return ALL if loaded.is_all else loaded.values

    assert current("cart") == current(["gone", "cart"], multi=True) == ("cart",)
    assert current("gone") == current(ALL) == ("api",)
    assert current("gone", includeAll=True) == current([ALL], includeAll=True) == ALL


def test_a_multi_variable_needs_a_regex_match():
    def shown(operator, picked, **flags):
        model = panel(f'load{{service{operator}"$service"}}')
        return services(run(model, variables=[SERVICE | flags], selected={"service": picked}))

    assert shown("=~", ["api", "pay.v2"]) == ["api", "pay.v2"]
    assert shown("=~", ALL) == ["api", "cart", "pay.v2"]
    assert shown("=~", ALL, allValue="c.*") == ["cart"]
    assert shown("=", ["api", "cart"]) == shown("=", "pay.v2") == []
    assert shown("=", "pay.v2", multi=False, includeAll=False) == ["pay.v2"]


@pytest.mark.parametrize(
    ("picked", "reason"),
    [(ALL, "no All option"), (["api", "cart"], "only one value"), ("nope", "does not offer nope")],
)
def test_a_pick_that_no_viewer_could_make_fails_the_panels_that_use_it(picked, reason):
    options = {"variables": [variable("service", "label_values(service)")], "selected": {"service": picked}}
    assert reason in run(panel('load{service=~"$service"}'), **options).error
    assert run(panel("load"), **options).error is None


def test_chained_variables_load_in_the_order_they_need():
    child = SERVICE | {"query": 'label_values(load{tier="$tier"}, service)'}
    variables = [child, variable("tier", "label_values(tier)")]
    for tier, expected in {"back": ["cart", "pay.v2"], "front": ["api"]}.items():
        assert (
            services(run(panel('load{service=~"$service"}'), variables=variables, selected={"tier": tier}))
            == expected
        )
    looped = view(variables=[variable("a", "label_values($b)"), variable("b", "label_values($a)")])
    assert all("cycle" in loaded.error for loaded in looped.variables.values())


def test_repeats_use_every_option_and_never_the_all_value():
    model = panel('load{service=~"$service", tier="$tier"}', title="$service in $tier", repeat="service")
    tier = variable("tier", "front,back", type="custom", multi=True, current={"value": ["front", "back"]})
    results = view(
        {"type": "row", "repeat": "tier"}, model, variables=[tier, SERVICE | {"allValue": ".*"}]
    ).run(model)
    assert [result.repeat["service"] for result in results] == ["api", "cart", "pay.v2"] * 2
    shown = {result.title: services(result) for result in results if result.series}
    assert shown == {"api in front": ["api"], "cart in back": ["cart"], "pay.v2 in back": ["pay.v2"]}


def test_interval_and_macros():
    expr = "rate(requests_total[$__rate_interval])"
    (target,) = run(panel(expr)).targets
    assert (target.query, target.step_ms) == ("rate(requests_total[2m0s])", 30_000)
    assert sorted(series.values[-1] for series in target.series) == pytest.approx([1, 2, 3])
    (target,) = run(panel(expr), since="now-7d").targets
    assert (target.query, target.step_ms) == ("rate(requests_total[10m30s])", 600_000)
    assert run(panel(expr, interval="5m")).targets[0].step_ms == 300_000
    every = {
        "name": "every",
        "type": "interval",
        "query": "1m,5m",
        "auto": True,
        "current": {"value": "$__auto"},
    }
    assert run(panel("rate(load[$every])"), variables=[every]).targets[0].query == "rate(load[2m])"


def test_panel_time_overrides():
    def window(time_range=None, **fields):
        (target,) = run(panel("load", **fields), time_range=time_range).targets
        return NOW - target.start_ms / 1000, NOW - target.end_ms / 1000

    assert window() == (3600, 0)
    assert window(timeFrom="5m", timeShift="1h") == (3900, 3600)
    assert window((NOW - 7200, NOW), timeFrom="5m") == (300, 0)
    assert window((NOW - 7200, NOW - 60), timeFrom="5m") == (7200, 60)


def test_the_panels_datasource_overrides_its_targets_unless_mixed():
    target = {"datasource": LOKI}
    assert run(panel('{service="api"}', PROMETHEUS, target)).targets[0].datasource_type == "prometheus"
    assert run(panel('{service="api"}', {"uid": "-- Mixed --"}, target)).targets[0].datasource_type == "loki"
    assert run(panel('{service="api"}', None, target)).targets[0].datasource_type == "loki"
    assert run(panel("load", None)).targets[0].datasource_type == "prometheus"
    chooser = variable("ds", "loki", type="datasource")
    assert run(panel('{service="api"}', {"uid": "${ds}"}), variables=[chooser]).targets[0].logs
    assert (
        run(panel("load", {"uid": "${DS_PROMETHEUS}"})).error == "Datasource ${DS_PROMETHEUS} was not found"
    )


def test_hidden_targets_feed_expressions_and_do_not_show():
    targets = [
        {"refId": "A", "expr": "sum(load)", "hide": True},
        {"refId": "B", "expr": ""},
        {"refId": "C", "datasource": EXPRESSION, "type": "math", "expression": "$A * 2"},
    ]
    (target,) = run({"datasource": PROMETHEUS, "targets": targets}).targets
    assert (target.ref_id, target.series[0].values[-1]) == ("C", 26)


@pytest.mark.parametrize(
    ("expr", "legend_format", "config", "shown"),
    [
        ('load{tier="front"}', "{{ service }}/{{nope}}", {}, "api/"),
        ('load{tier="front"}', "", {}, 'load{service="api", tier="front"}'),
        ('sum by (service) (load{tier="front"})', "__auto", {}, "api"),
        ('load{tier="front"} * 1', "__auto", {}, '{service="api", tier="front"}'),
        ("sum(load)", "__auto", {}, "sum(load)"),
        ('load{tier="front"}', "x", {"defaults": {"displayName": "${__field.labels.tier}"}}, "front"),
    ],
)
def test_legends(expr, legend_format, config, shown):
    (series,) = run(panel(expr, target={"legendFormat": legend_format}, fieldConfig=config)).series
    assert series.legend == shown


def test_overrides_reach_the_series_that_they_match():
    override = {"matcher": {"id": "byName", "options": "cart"}, "properties": [{"id": "unit", "value": "ms"}]}
    config = {"defaults": {"unit": "s"}, "overrides": [override]}
    result = run(panel("load", target={"legendFormat": "{{service}}"}, fieldConfig=config))
    assert {s.legend: s.config["unit"] for s in result.series} == {"api": "s", "cart": "ms", "pay.v2": "s"}


@pytest.mark.parametrize(
    ("expr", "calcs", "value"),
    [
        ('load{service="cart"}', [], 2),
        ('load{service="cart"}', ["max"], 10),
        ('load{service="cart"}', ["mean"], (81 * 2 + 40 * 10) / 121),
        ('requests_total{service="cart"}', ["delta"], 7200),
        ('(load{service="cart"} - 2) / (load{service="cart"} - 2)', ["lastNotNull"], 1),
        ('(load{service="cart"} - 2) / (load{service="cart"} - 2)', ["last"], None),
    ],
)
def test_the_number_on_a_stat(expr, calcs, value):
    (stat,) = run(panel(expr, type="stat", options={"reduceOptions": {"calcs": calcs}})).stats
    assert stat.value == pytest.approx(value)


def test_loki_panels():
    (target,) = run(panel('{service="cart"} |= "error"', LOKI, {"queryType": "instant"})).targets
    assert (len(target.logs), target.logs[0].labels["service"], target.instant) == (120, "cart", False)
    counted = panel(
        'sum(count_over_time({service=~"$service"}[$__auto]))', LOKI, {"instant": True}, type="stat"
    )
    result = run(counted, variables=[SERVICE], selected={"service": ["api", "pay.v2"]})
    assert result.targets[0].query == r'sum(count_over_time({service=~"api|pay\\.v2"}[3600s]))'
    assert result.stats[0].value == 720


def test_tempo_panels():
    grafana = Client(tempo=recorded_tempo.tempo).grafana

    def target(**fields):
        return run({"datasource": TEMPO, "targets": [fields]}, grafana=grafana).targets[0]

    assert target(query="{}").trace_ids[0] == "1d0c23b12890f6fa4281f90d40ec508c"
    assert target(query=recorded_tempo.TRACE_ID).trace_ids == (recorded_tempo.TRACE_ID,)
    assert target(query="{} | rate()").series[0].legend == "rate"
    filters = [
        {
            "scope": "resource",
            "tag": "service.name",
            "operator": "=",
            "value": ["a", "b"],
            "valueType": "string",
        },
        {"tag": "duration", "operator": ">", "value": "1s"},
        {"tag": "status", "operator": "="},
    ]
    built = '{(resource.service.name="a" || resource.service.name="b") && duration>1s}'
    assert target(queryType="traceqlSearch", filters=filters).query == built
    labels = {"bare": "cache.hit", "scoped": "span.cache.hit"}
    tags = [variable(name, {"type": 1, "label": label}, datasource=TEMPO) for name, label in labels.items()]
    bare, scoped = view(variables=tags, grafana=grafana).variables.values()
    assert ([option.value for option in bare.options], "not found" in scoped.error) == (
        ["true", "false"],
        True,
    )


def test_a_replay_of_recorded_replies_gives_the_same_result():
    grafana, recorded = Client().grafana, {}

    def recording(request):
        return recorded.setdefault(repr(request), grafana(request))

    model = panel('load{service=~"$service"}', type="stat")
    live = run(model, variables=[SERVICE], grafana=recording)
    assert (
        run(model, variables=[SERVICE], grafana=lambda request: recorded[repr(request)]).stats == live.stats
    )
    assert len(live.stats) == 3
    assert "now" not in "".join(recorded)


def test_errors_are_results():
    assert "parse error" in run(panel("sum(")).error
    assert run(panel("load"), since="yesterday").error == 'invalid time "yesterday"'
    assert run(panel("load"), grafana=lambda _: Response.of_text("down", 503)).status == 503
    assert run(panel("load", transformations=[{"id": "regression"}])).status == 501
    assert run({"libraryPanel": {"uid": "gone"}}).status == 404


@pytest.mark.parametrize(
    ("source", "expr", "filtered"),
    [
        (PROMETHEUS, "load", 'load{tier="back"}'),
        (
            PROMETHEUS,
            'sum by (service) (load{service!="}"} offset 1m) / on (service) group_left rate(requests_total[5m])',
            'sum by (service) (load{service!="}", tier="back"} offset 1m) / on (service) group_left rate(requests_total{tier="back"}[5m])',
        ),
        (LOKI, '{service="api"} |= "{x}"', '{service="api", tier="back"} |= "{x}"'),
        (LOKI, 'rate({service="api"} | logfmt [5m])', 'rate({service="api"} | logfmt | tier="back" [5m])'),
    ],
)
def test_ad_hoc_filters_reach_every_selector_of_their_datasource(source, expr, filtered):
    filters = [{"key": "tier", "operator": "=", "value": "back"}]
    for target, expected in ((source, filtered), (TEMPO, expr)):
        adhoc = {"name": "f", "type": "adhoc", "datasource": target, "filters": filters}
        result = run(panel(expr, source), variables=[adhoc])
        assert (result.error, result.targets[0].query) == (None, expected)


def test_switches_and_date_formats():
    switch = {
        "name": "on",
        "type": "switch",
        "options": [{"value": "1"}, {"value": "0"}],
        "current": {"value": "1"},
    }
    result = run(panel("load * $on", title="${__to:date:YYYY-MM-DD [at] HH:mm}"), variables=[switch])
    assert (result.title, result.targets[0].query) == ("2023-11-15 at 00:00", "load * 1")


def test_a_library_panel_is_stored_used_and_then_kept():
    client, path = Client(), "/api/library-elements"
    element = {"uid": "lib", "name": "Load", "kind": 1, "model": panel('load{tier="front"}', title="Load")}
    client.post(path, element)
    client.post(path, element, 400)
    client.expect(412, "PATCH", f"{path}/lib", {"kind": 1, "version": 7})
    client.expect(200, "PATCH", f"{path}/lib", {"kind": 1, "version": 1, "model": panel('load{tier="back"}')})
    stub = {"title": "Here", "libraryPanel": {"uid": "lib"}, "targets": [{"expr": "load"}]}
    result = run(stub, grafana=client.grafana)
    assert (result.title, services(result)) == ("Here", ["cart", "pay.v2"])
    client.post("/api/dashboards/db", {"dashboard": {"uid": "d", "title": "D", "panels": [stub]}})
    assert [one["connectionUid"] for one in client.get(f"{path}/lib/connections")["result"]] == ["d"]
    assert [client.get(path, searchString=text)["result"]["totalCount"] for text in ("oa", "x")] == [1, 0]
    client.expect(403, "DELETE", f"{path}/lib")
    client.expect(200, "DELETE", "/api/dashboards/uid/d")
    client.expect(200, "DELETE", f"{path}/lib")
    client.expect(404, "GET", f"{path}/name/Load")
