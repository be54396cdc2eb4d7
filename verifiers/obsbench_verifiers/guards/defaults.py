"""What an object means: two that differ only in Grafana's defaults, or in spelling, come out the same."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from obsbench_environment.grafana import DATASOURCES
from obsbench_environment.grafana.alerting.routing import matchers_of
from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.query.model import EXPRESSION_UIDS
from obsbench_environment.grafana.resources.migration import migrated
from obsbench_environment.grafana.times import duration_seconds
from obsbench_environment.wire import HttpError
from obsbench_verifiers.guards import default_values as usual

MAX_DEPTH = 50
# Grafana sets these, or a client does when it saves an object back unchanged.
STAMPED = {"id", "version", "schemaVersion", "iteration", "created", "updated", "updatedAt", "provenance"}
STAMPED_BY_KIND = {
    "annotation": {"login", "email", "avatarUrl", "userId", "userUID"},
    "alert_rule": {"orgID"},
    "silence": {"status"},
}
PANEL_LAYOUT = {"id", "gridPos", "pluginVersion", "panels", "collapsed"}
# Worked out again on every load, or the viewer's last choice.
VARIABLE_CACHE = {"options", "current", "definition"}
# They set up the query editor, and change no query.
EDITOR_KEYS = {"editorMode", "disableTextWrap", "fullMetaSearch", "includeNullMetadata", "useBackend", "key"}
DURATIONS = ("for", "keep_firing_for", "group_wait", "group_interval", "repeat_interval")
MATCHER_KEYS = {"object_matchers", "matchers", "match", "match_re"}
DEFAULT_SOURCE = next(one["uid"] for one in DATASOURCES if one["isDefault"])


def meaning(kind: str, saved: Mapping[str, Any]) -> Json:
    """A dashboard's `panels` become one flat list, rows included, and `templating` its list of variables."""
    found = _omitting(_bounded(saved, MAX_DEPTH), STAMPED_BY_KIND.get(kind, set()))
    if kind == "dashboard":
        found = _dashboard(found)
    elif kind == "alert_rule":
        found = _rule(found)
    elif kind == "policy":
        found = _without(_route(found, ""), usual.ROOT_POLICY)
    elif kind == "contact_point":
        found = _without(found, usual.CONTACT_POINT)
    if isinstance(found.get("tags"), list):
        found["tags"] = sorted(set(map(str, found["tags"])))
    return _without(_omitting(found, STAMPED), {})


def _bounded(value: Any, depth: int) -> Any:
    """A copy. The agent may have saved any JSON at all."""
    if depth == 0:
        return "too deep"
    if isinstance(value, Mapping):
        return {key: _bounded(item, depth - 1) for key, item in value.items()}
    return [_bounded(item, depth - 1) for item in value] if isinstance(value, list) else value


def _omitting(found: Json, keys: set[str]) -> Json:
    return {key: value for key, value in found.items() if key not in keys}


def _without(found: Json, defaults: Mapping[str, Any]) -> Json:
    """Without the defaults, and the empty values that clients add or drop as they decode and encode."""
    kept = {}
    for key, value in found.items():
        default = defaults.get(key)
        if isinstance(value, dict):
            value = _without(value, as_object(default))
        elif isinstance(value, list):
            value = [_without(item, {}) if isinstance(item, dict) else item for item in value]
        says_no = value is False and (default is True or key in usual.TRUE_BY_DEFAULT)
        if says_no or not (value is False or value == default or value in (None, "", [], {})):
            kept[key] = value
    return kept


def _objects(items: Any) -> list[Json]:
    return [item for item in as_list(items) if isinstance(item, dict)]


def _dashboard(saved: Json) -> Json:
    board = migrated(saved)
    panels = [one for top in board["panels"] for one in (top, *top.get("panels", ()))]
    layers = _objects(board["annotations"]["list"])
    return _without(board, usual.DASHBOARD) | {
        "panels": [_panel(one) for one in panels],
        "templating": [_variable(one) for one in _objects(board["templating"]["list"])],
        # The browser adds the built-in one to a dashboard that lacks it.
        "annotations": [one for one in layers if not one.get("builtIn") or one.get("enable") is False],
    }


def _source(reference: Any) -> str:
    """The uid, however the datasource is named."""
    given = as_object(reference)
    name = as_text(reference) or as_text(given.get("uid")) or as_text(given.get("type"))
    return next((one["uid"] for one in DATASOURCES if one["name"] == name), name)


def _panel(panel: Json) -> Json:
    targets = [one for one in _objects(panel.get("targets")) if one.keys() - {"refId", "datasource"}]
    named = (_source(one.get("datasource")) for one in (panel, *targets))
    source = next((one for one in named if one and one not in EXPRESSION_UIDS), DEFAULT_SOURCE)
    queries = [_query(one, _source(one.get("datasource")) or source) for one in targets]
    own = {"datasource": source if targets else None, "targets": queries}
    shown = _without(
        _omitting(panel, PANEL_LAYOUT) | own, usual.PANEL_BY_TYPE.get(as_text(panel.get("type")), {})
    )
    return _without(shown, usual.PANEL)


def _query(model: Json, source: str) -> Json:
    query = _omitting(model, EDITOR_KEYS) | {"datasource": source}
    if source in EXPRESSION_UIDS:
        if query.get("type") == "threshold":  # the editor also writes what only a classic condition reads
            unread = {"operator", "query", "reducer", "type"}
            query["conditions"] = [_omitting(one, unread) for one in _objects(query.get("conditions"))]
    elif source == "loki":
        query["queryType"] = query.get("queryType") or ("instant" if query.get("instant") else "range")
        query = _omitting(query, {"instant", "range"})
    elif source == "prometheus":
        query["range"] = bool(query.get("range") and query.get("instant"))
        query = _omitting(query, {"queryType"})
    return _without(query, usual.QUERY | usual.QUERY_BY_SOURCE.get(source, {}))


def _variable(variable: Json) -> Json:
    found = _omitting(variable, VARIABLE_CACHE)
    if found.get("type") == "query":
        found["datasource"] = _source(found.get("datasource")) or DEFAULT_SOURCE
        found["query"] = as_object(found.get("query")).get("query") or found.get("query")
    return _without(found, usual.VARIABLE)


def _in_seconds(found: Json) -> Json:
    for key in DURATIONS:
        with suppress(HttpError):
            found = found | ({key: duration_seconds(found[key])} if as_text(found.get(key)) else {})
    return found


def _rule(rule: Json) -> Json:
    nodes = {}
    for item in _objects(rule.get("data")):
        source, model = as_text(item.get("datasourceUid")), _omitting(as_object(item.get("model")), {"refId"})
        window = {} if source in EXPRESSION_UIDS else as_object(item.get("relativeTimeRange"))
        query = _query({"queryType": item.get("queryType")} | model, source)
        nodes[str(item.get("refId"))] = _without(query | window, usual.RULE_QUERY)
    settings = _in_seconds(as_object(rule.get("notification_settings")))
    return _without(_in_seconds(rule) | {"data": nodes, "notification_settings": settings}, usual.RULE)


def _route(route: Json, inherited: str) -> Json:
    """Its matchers, in whichever form, become `matchers`: each a name, a value, is-regex and is-equal."""
    receiver = as_text(route.get("receiver")) or inherited
    with suppress(HttpError, TypeError):  # a real Grafana takes some that we cannot read
        matchers = sorted((list(one.values()) for one in matchers_of(route)), key=str)
        route = _omitting(route, MATCHER_KEYS) | {"matchers": matchers}
    return _in_seconds(route) | {
        "receiver": receiver,
        "group_by": sorted(map(str, as_list(route.get("group_by")))),
        "routes": [_route(child, receiver) for child in _objects(route.get("routes"))],
    }
