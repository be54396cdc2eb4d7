"""Ad hoc filters, which a dashboard adds to every query of one datasource."""

import re
from collections.abc import Sequence

import orjson

from obsbench_environment.grafana.bodies import Json, as_text
from obsbench_environment.grafana.panels.variables import texts_in

_STRING = r'"(?:[^"\\]|\\.)*+"|\'(?:[^\'\\]|\\.)*+\'|`[^`]*+`'
_BRACES = rf"\{{(?P<matchers>(?:{_STRING}|[^}}\"'`])*+)\}}"
_SKIPPED = rf"{_STRING}|#[^\n]*+|\[[^\]]*+\]|\$\{{[^}}]*+\}}|\$\w++|[0-9][\w.]*+"
_LABEL_LIST = r"(?i:by|without|on|ignoring|group_left|group_right)\s*+\([^)]*+\)"
_PROMQL = re.compile(
    rf"{_SKIPPED}|{_LABEL_LIST}|(?:[a-zA-Z_:][\w:]*+\s*+)?{_BRACES}"
    r"|(?P<name>[a-zA-Z_:][\w:]*+)(?P<call>(?=\s*+(?:\(|(?i:by|without)\b)))?"
)
_LOGQL = re.compile(rf"{_SKIPPED}|{_BRACES}")
_LOGQL_PARSER = re.compile(
    rf"{_STRING}|(?P<parser>\|\s*+(?:(?:json|logfmt|unpack)\b(?:{_STRING}|[\w\s,-]|=(?!=))*+|(?:regexp|pattern)\s*+(?:{_STRING})))"
)
_KEYWORDS = ("and", "or", "unless", "bool", "offset", "atan2", "inf", "nan", "group_left", "group_right")
_SEVERAL = {"=|": "=~", "!=|": "!~"}


def _matcher(one: Json) -> str:
    operator, value = as_text(one.get("operator")) or "=", "".join(texts_in(one.get("value")))
    if operator in _SEVERAL:
        operator, value = _SEVERAL[operator], "|".join(map(re.escape, texts_in(one.get("values")) or [value]))
    return as_text(one.get("key")) + operator + (value if operator in "<>" else orjson.dumps(value).decode())


def filtered(kind: str, expr: str, filters: Sequence[Json]) -> str:
    """Loki's go after the last parser, if there is one, so that they can test parsed labels."""
    added = [_matcher(one) for one in filters if as_text(one.get("key"))]
    if not added:
        return expr

    def selector(match: re.Match[str]) -> str:
        parts = match.groupdict()
        if parts["matchers"] is not None:
            own = filter(None, [parts["matchers"].strip().rstrip(",")])
            return match[0][: match.start("matchers") - match.start()] + ", ".join([*own, *added]) + "}"
        is_metric = parts.get("name") and parts["call"] is None and match[0].lower() not in _KEYWORDS
        return f"{match[0]}{{{', '.join(added)}}}" if is_metric else match[0]

    if kind == "prometheus":
        return _PROMQL.sub(selector, expr)
    if ends := [match.end() for match in _LOGQL_PARSER.finditer(expr) if match["parser"]]:
        return f"{expr[: ends[-1]].rstrip()} | {' | '.join(added)} {expr[ends[-1] :]}"
    return _LOGQL.sub(selector, expr)
