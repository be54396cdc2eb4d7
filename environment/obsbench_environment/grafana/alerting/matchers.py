"""Label matchers, of which silences, notification policies and filters are made."""

import re
from collections.abc import Mapping

from obsbench_environment.grafana.bodies import Fields, Json
from obsbench_environment.stores.parsing import compile_regex
from obsbench_environment.wire import HttpError, Request

_FILTER = re.compile(r"([^=!~]+)(=~|!~|!=|=)(.*)", re.DOTALL)
_TERM = re.compile(r'(?:"[^"]*+"|[^,])++')


def matcher(body: Fields) -> Json:
    found = {
        "name": body.text("name"),
        "value": body.text("value"),
        "isRegex": body.flag("isRegex"),
        "isEqual": body.flag("isEqual") or "isEqual" not in body,
    }
    if not found["name"]:
        raise HttpError(400, "invalid label matcher: the name is empty")
    if found["isRegex"]:
        try:
            compile_regex(body.text("value"))
        except ValueError as error:
            raise HttpError(400, f"invalid label matcher: {error}") from None
    return found


def from_parts(name: str, operator: str, value: str) -> Json:
    if operator not in ("=", "!=", "=~", "!~"):
        raise HttpError(400, f'unsupported match type "{operator}" in matcher')
    return matcher(
        Fields({"name": name, "value": value, "isRegex": "~" in operator, "isEqual": "!" not in operator})
    )


def from_text(text: str) -> list[Json]:
    """`severity="page"`, or several with commas between, in braces or not."""
    found = []
    for term in _TERM.findall(text.strip().removeprefix("{").removesuffix("}")):
        if not (parts := _FILTER.fullmatch(term)):
            raise HttpError(400, f"bad matcher format: {text}")
        found.append(from_parts(parts[1].strip(), parts[2], parts[3].strip().strip('"')))
    return found


def filters(request: Request) -> list[Json]:
    return [one for text in request.param_list("filter") for one in from_text(text)]


def matches(condition: Json, labels: Mapping[str, str]) -> bool:
    value, wanted = labels.get(condition["name"], ""), condition["value"]
    same = bool(compile_regex(wanted).fullmatch(value)) if condition["isRegex"] else value == wanted
    return same is condition["isEqual"]
