"""What Grafana takes a missing key to mean, where that is not simply empty or false."""

from obsbench_environment.grafana.bodies import Json

TRUE_BY_DEFAULT = {"editable", "enable", "show", "showLegend", "allowCustomValue", "wideLayout"}

DASHBOARD: Json = {
    "style": "dark",
    "timezone": "browser",
    "timepicker": {"refresh_intervals": ["5s", "10s", "30s", "1m", "5m", "15m", "30m", "1h", "2h", "1d"]},
}
VARIABLE: Json = {"hide": 0, "sort": 0, "refresh": 1, "allowCustomValue": True, "regexApplyTo": "value"}

QUERY: Json = {"format": "time_series", "legendFormat": "__auto", "intervalFactor": 1}
QUERY_BY_SOURCE: dict[str, Json] = {
    "loki": {"queryType": "range", "direction": "backward", "maxLines": 1000, "resolution": 1},
    "tempo": {"queryType": "traceql", "limit": 20, "spss": 3, "tableType": "traces"},
}
RULE_QUERY: Json = {"intervalMs": 1000, "maxDataPoints": 43200, "to": 0}
RULE: Json = {"for": 0, "keep_firing_for": 0, "missing_series_evals_to_resolve": 2}
ROOT_POLICY: Json = {"group_wait": 30, "group_interval": 300, "repeat_interval": 14_400}
CONTACT_POINT: Json = {"settings": {"httpMethod": "POST", "maxAlerts": 0}}

_STEPS = [{"color": "green"}, {"color": "red", "value": 80}]
PANEL: Json = {
    "repeatDirection": "h",
    "fieldConfig": {"defaults": {"thresholds": {"mode": "absolute", "steps": _STEPS}}},
}
_BY_THRESHOLDS = {"defaults": {"color": {"mode": "thresholds"}}}
_ONE_NUMBER = {"reduceOptions": {"calcs": ["lastNotNull"]}, "orientation": "auto"}
_GRAPH = {
    "axisColorMode": "text",
    "axisPlacement": "auto",
    "barAlignment": 0,
    "barWidthFactor": 0.6,
    "drawStyle": "line",
    "fillOpacity": 0,
    "gradientMode": "none",
    "lineInterpolation": "linear",
    "lineWidth": 1,
    "pointSize": 5,
    "scaleDistribution": {"type": "linear"},
    "showPoints": "auto",
    "stacking": {"group": "A", "mode": "none"},
    "thresholdsStyle": {"mode": "off"},
}
_STAT = {
    "colorMode": "value",
    "graphMode": "area",
    "justifyMode": "auto",
    "percentChangeColorMode": "standard",
    "textMode": "auto",
    "wideLayout": True,
}
PANEL_BY_TYPE: dict[str, Json] = {
    "timeseries": {
        "fieldConfig": {"defaults": {"color": {"mode": "palette-classic"}, "custom": _GRAPH}},
        "options": {
            "legend": {"displayMode": "list", "placement": "bottom", "showLegend": True},
            "tooltip": {"mode": "single", "sort": "none"},
        },
    },
    "stat": {"fieldConfig": _BY_THRESHOLDS, "options": _ONE_NUMBER | _STAT},
    "gauge": {"fieldConfig": _BY_THRESHOLDS, "options": _ONE_NUMBER},
    "bargauge": {"fieldConfig": _BY_THRESHOLDS, "options": _ONE_NUMBER | {"displayMode": "gradient"}},
    "table": {"fieldConfig": _BY_THRESHOLDS, "options": {"cellHeight": "sm"}},
    "logs": {"options": {"dedupStrategy": "none", "sortOrder": "Descending"}},
    "text": {"options": {"mode": "markdown", "code": {"language": "plaintext"}}},
}
