"""One valid rule, dashboard and request of each kind, with as many fields set as each takes."""

from tests.environment.grafana.shop import (
    EXPRESSION,
    LOKI,
    PROMETHEUS,
    TEMPO,
    above,
    expression_node,
    query_node,
    rule,
)

CLASSIC = {
    "query": {"params": ["A"]},
    "reducer": {"type": "avg"},
    "operator": {"type": "or"},
    "evaluator": {"type": "gt", "params": [1]},
}
NODES = [
    query_node(
        "A",
        "load",
        seconds=120,
        interval="30s",
        intervalFactor=1,
        utcOffsetSec=0,
        intervalMs=1000,
        maxDataPoints=9,
    ),
    query_node(
        "L",
        'rate({service="api"}[$__auto])',
        "loki",
        120,
        step="1m",
        queryType="range",
        resolution=1,
        maxLines=1,
    ),
    expression_node("S", type="resample", expression="A", window="1m", downsampler="mean", upsampler="pad")
    | {"relativeTimeRange": {"from": 120}},
    expression_node(
        "R",
        type="reduce",
        expression="S",
        reducer="mean",
        settings={"mode": "replaceNN", "replaceWithValue": 0},
    ),
    expression_node("K", type="classic_conditions", conditions=[CLASSIC, CLASSIC]),
    expression_node("M", type="math", expression="abs($R) > 1 || $R"),
    above("B", "M", 0, unloadEvaluator={"type": "within_range", "params": [0, 1]}),
]
RULE = rule(
    *NODES,
    uid="r",
    labels={"a": "{{ $labels.service }}"},
    annotations={"b": "{{ $values.R }}"},
    keep_firing_for="1m",
    isPaused=False,
    record=None,
    missing_series_evals_to_resolve=2,
    notification_settings={"receiver": "empty", "mute_time_intervals": []},
)
QUERIES = [
    node["model"] | {"refId": node["refId"], "datasource": {"uid": node["datasourceUid"]}} for node in NODES
]
FILTER = {"id": "x", "scope": "span", "tag": "a", "operator": "=", "value": ["$v"], "valueType": "string"}
OVERRIDE = {"matcher": {"id": "byRegexp", "options": "/a/"}, "properties": [{"id": "custom.x", "value": 1}]}
DASHBOARD = {
    "id": None,
    "uid": "d",
    "title": "D",
    "version": 1,
    "tags": ["a"],
    "timezone": "Europe/Paris",
    "time": {"from": "now-5m", "to": "now"},
    "templating": {
        "list": [
            {
                "name": "v",
                "type": "query",
                "query": {"query": "label_values(load, service)"},
                "regex": "/(a.*)/g",
                "sort": 7,
                "multi": True,
                "includeAll": True,
                "allValue": ".*",
                "current": {"value": ["api"], "text": "api"},
            },
            {
                "name": "l",
                "type": "query",
                "datasource": LOKI,
                "query": {"type": 1, "label": "service", "stream": ""},
            },
            {"name": "q", "type": "query", "query": "query_result(load)"},
            {"name": "t", "type": "query", "datasource": TEMPO, "query": {"type": 1, "label": "a"}},
            {
                "name": "i",
                "type": "interval",
                "query": "1m",
                "auto": True,
                "auto_count": 3,
                "auto_min": "1m",
                "current": {"value": "$__auto"},
            },
            {"name": "ds", "type": "datasource", "query": "prometheus", "regex": "/./"},
        ]
    },
    "panels": [
        {
            "type": "row",
            "collapsed": True,
            "repeat": "l",
            "gridPos": {"x": 0, "y": 0},
            "panels": [
                {
                    "id": 1,
                    "type": "stat",
                    "title": "$v",
                    "repeat": "v",
                    "datasource": {"uid": "$ds"},
                    "interval": "$i",
                    "timeFrom": "5m",
                    "timeShift": "1m",
                    "maxDataPoints": 5,
                    "targets": [
                        {
                            "refId": "A",
                            "expr": 'load{service=~"$v"}',
                            "legendFormat": "{{service}}",
                            "interval": "",
                            "instant": True,
                            "range": True,
                            "hide": False,
                        },
                        {
                            "refId": "B",
                            "datasource": EXPRESSION,
                            "type": "reduce",
                            "expression": "A",
                            "reducer": "max",
                        },
                    ],
                    "transformations": [{"id": "merge"}],
                    "fieldConfig": {"defaults": {"displayName": "$v"}, "overrides": [OVERRIDE]},
                    "options": {
                        "reduceOptions": {"calcs": ["mean"], "fields": "", "values": False, "limit": 2}
                    },
                }
            ],
        },
        {
            "gridPos": {"x": 0, "y": 1},
            "datasource": "-- Mixed --",
            "targets": [
                {
                    "datasource": LOKI,
                    "expr": '{service="$l"}',
                    "maxLines": 2,
                    "step": "1m",
                    "direction": "forward",
                },
                {
                    "datasource": TEMPO,
                    "queryType": "traceqlSearch",
                    "filters": [FILTER],
                    "limit": 1,
                    "query": "",
                },
                {"datasource": PROMETHEUS, "expr": "load", "intervalFactor": 2},
            ],
        },
        {"gridPos": {"x": 0, "y": 2}, "datasource": {"uid": "-- Dashboard --"}, "targets": [{"panelId": 1}]},
    ],
}

PROVISIONING = "/api/v1/provisioning"
APIS = "/apis/{}/namespaces/default/{}"
METADATA = {
    "name": "d",
    "resourceVersion": "",
    "labels": {"team": "g"},
    "annotations": {"grafana.app/folder": "ops"},
}
POINT = {"uid": "p", "name": "p", "type": "slack", "settings": {"url": "http://hooks.invalid"}}
ROUTE = {
    "receiver": "p",
    "object_matchers": [["a", "=~", "b"]],
    "mute_time_intervals": ["m"],
    "group_wait": "1m",
    "routes": [],
}
SPEC = {
    "title": "t",
    "trigger": {"interval": "1m"},
    "for": "1m",
    "notificationSettings": None,
    "expressions": {
        "A": {
            "datasourceUID": "prometheus",
            "relativeTimeRange": {"from": "1m"},
            "model": {"expr": "1"},
            "source": True,
        }
    },
}
WRITES = [
    ("POST", "/api/folders", {"uid": "f", "title": "F", "parentUid": "ops", "description": ""}),
    ("PUT", "/api/folders/f", {"title": "G", "version": 1, "overwrite": True}),
    ("POST", "/api/folders/f/move", {"parentUid": ""}),
    (
        "POST",
        "/api/dashboards/db",
        {
            "dashboard": {k: DASHBOARD[k] for k in ("id", "uid", "title", "version", "tags")},
            "folderUid": "",
            "folderId": 1,
            "overwrite": True,
            "message": "m",
        },
    ),
    ("POST", "/api/dashboards/uid/d/restore", {"version": 1}),
    (
        "POST",
        "/api/annotations",
        {"text": "t", "tags": ["a"], "time": 1, "timeEnd": 2, "dashboardUID": "d", "panelId": 1, "data": {}},
    ),
    ("POST", "/api/annotations/graphite", {"what": "w", "when": 1, "tags": "a b", "data": "d"}),
    ("PATCH", "/api/annotations/1", {"text": "t", "time": 1, "tags": []}),
    ("POST", "/api/annotations/mass-delete", {"dashboardUID": "d", "panelId": 2}),
    ("POST", "/api/short-urls", {"path": "d/d"}),
    (
        "POST",
        "/api/datasources",
        {
            "name": "n",
            "uid": "n",
            "type": "prometheus",
            "access": "proxy",
            "jsonData": {"timeInterval": "1m"},
        },
    ),
    ("POST", "/api/ds/query", {"from": "now-5m", "to": "now", "queries": QUERIES}),
    (
        "POST",
        "/api/ds/query",
        {
            "queries": [
                {
                    "datasource": TEMPO,
                    "queryType": "traceql",
                    "query": "{}",
                    "limit": 1,
                    "timeRange": {"from": "1"},
                }
            ]
        },
    ),
    ("POST", "/api/v1/eval", {"data": NODES, "now": "now"}),
    ("POST", f"{PROVISIONING}/contact-points", POINT),
    ("PUT", f"{PROVISIONING}/contact-points/p", POINT),
    ("POST", f"{PROVISIONING}/mute-timings", {"name": "m", "time_intervals": [{"weekdays": ["monday"]}]}),
    ("PUT", f"{PROVISIONING}/templates/t", {"template": "t"}),
    ("PUT", f"{PROVISIONING}/policies", {"receiver": "p", "group_by": ["a"], "routes": [ROUTE]}),
    ("POST", f"{PROVISIONING}/alert-rules", RULE),
    ("PUT", f"{PROVISIONING}/alert-rules/r", RULE),
    ("PUT", f"{PROVISIONING}/folder/ops/rule-groups/shop", {"interval": 600, "rules": [rule(uid="r")]}),
    (
        "POST",
        "/api/ruler/grafana/api/v1/rules/ops",
        {
            "name": "g",
            "interval": "1m",
            "rules": [
                {
                    "for": "1m",
                    "grafana_alert": {
                        "uid": "",
                        "title": "t",
                        "condition": "A",
                        "data": NODES[:1],
                        "record": None,
                    },
                }
            ],
        },
    ),
    (
        "POST",
        "/api/alertmanager/grafana/api/v2/silences",
        {
            "id": "",
            "matchers": [{"name": "a", "value": "b", "isRegex": True}],
            "startsAt": "2023-11-15T00:00:00Z",
            "endsAt": "2023-11-16T00:00:00Z",
            "comment": "",
            "createdBy": "",
        },
    ),
    (
        "PUT",
        APIS.format("dashboard.grafana.app/v1beta1", "dashboards/d"),
        {"kind": "Dashboard", "metadata": METADATA, "spec": {"title": "t"}},
    ),
    (
        "POST",
        APIS.format("folder.grafana.app/v1beta1", "folders"),
        {"metadata": METADATA | {"name": "", "generateName": "x"}, "spec": {"title": "t"}},
    ),
    (
        "POST",
        APIS.format("rules.alerting.grafana.app/v0alpha1", "alertrules"),
        {"metadata": METADATA, "spec": SPEC},
    ),
]
READS = [
    *(
        "/api/search",
        "/api/folders",
        "/api/folders/f",
        "/api/annotations",
        "/api/annotations/tags",
        "/api/dashboards/tags",
    ),
    *("/api/dashboards/uid/d/versions", "/api/frontend/settings", "/api/ruler/grafana/api/v1/rules"),
    *(
        f"{PROVISIONING}/{what}"
        for what in ("alert-rules/export", "contact-points", "policies", "mute-timings")
    ),
    *(f"/api/alertmanager/grafana/api/v2/{what}" for what in ("silences", "alerts")),
    "/api/prometheus/grafana/api/v1/rules",
    APIS.format("dashboard.grafana.app/v0alpha1", "search"),
    APIS.format("dashboard.grafana.app/v1beta1", "dashboards"),
    APIS.format("rules.alerting.grafana.app/v0alpha1", "alertrules"),
]
PARAMETERS = [
    *("limit", "page", "offset", "start", "from", "to", "tags", "type", "continue", "format"),
    *("labelSelector", "fieldSelector", "filter", "matcher", "limit_alerts", "group_limit", "state"),
    *("folderIds", "parentUid"),
]
