"""Kubernetes's label and field selectors."""

import re
from collections.abc import Mapping

from obsbench_environment.wire import HttpError

_TERM = re.compile(r"(?:\([^()]*+\)|[^,])++")
_FORM = re.compile(r"(!?)\s*+([\w./-]++)\s*+(?:(==?|!=)\s*+(.*)|(in|notin)\s*+\((.*)\))?", re.DOTALL)


def selects(selector: str, values: Mapping[str, str]) -> bool:
    """Terms such as `a=b`, `a!=b`, `a`, `!a`, `a in (b, c)` and `a notin (b)`, joined by commas."""
    return all(_holds(term.strip(), values) for term in _TERM.findall(selector))


def _holds(term: str, values: Mapping[str, str]) -> bool:
    if not (parts := _FORM.fullmatch(term)):
        raise HttpError(400, f"unable to parse requirement: {term[:200]}")
    absent, key, operator, value, set_operator, members = parts.groups()
    if operator:
        return (values.get(key) == value) != (operator == "!=")
    if set_operator:
        return (values.get(key) in [one.strip() for one in members.split(",")]) == (set_operator == "in")
    return (key in values) != bool(absent)
