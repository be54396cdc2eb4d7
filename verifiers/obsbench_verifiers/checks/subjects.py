"""Whether a query could have shown something about one component."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

import orjson
import re2

from obsbench_environment.gateway.audit import Exchange

# The labels and attributes whose values are, or contain, a component's name.
NAMING = re.compile(r"service|job|container|pod|app|instance|persistentvolumeclaim|consumergroup|target")
TEXT = r"""(?:"(?P<quoted>(?:[^"\\]|\\.)*+)"|`(?P<raw>[^`]*+)`|'(?P<single>(?:[^'\\]|\\.)*+)')"""
MATCHER = re.compile(rf"(?<![\w.])(?P<label>[\w.]++)\s*+(?P<operator>=~|!~|!=|=)\s*+{TEXT}")
LINE_FILTER = re.compile(rf"\|[=~]\s*+{TEXT}")
LONGEST_PATTERN = 2000


@dataclass(frozen=True)
class _Matcher:
    operator: str
    value: str
    # Whether the value is a component's whole name, and so not that of a pod or a volume.
    is_name: bool

    def finds(self, name: str) -> bool:
        """A pod's or a volume's name has its component's inside it."""
        if self.is_name:
            return self.value == name
        if re.search(rf"(?<![a-z0-9]){re.escape(name)}(?![a-z0-9])", self.value):
            return True
        with suppress(re2.error):
            if "~" in self.operator and len(self.value) <= LONGEST_PATTERN:
                pattern = re2.compile(self.value, _QUIET)
                return any(pattern.fullmatch(form) for form in (name, f"{name}-0", f"data-{name}-0"))
        return False

    def admits(self, name: str) -> bool:
        return self.finds(name) != self.operator.startswith("!")


_QUIET = re2.Options()
_QUIET.log_errors = False


def could_show(subject: str, others: Collection[str], words: Collection[str], query: str, reply: str) -> bool:
    """It asks for the subject by name, or it lists components without leaving the subject out.

    Where it asks by name and nothing comes back, a line filter must have been one for `words`.
    """
    matchers = list(_matchers(query, others))
    aimed = [one for one in matchers if one.operator in ("=", "=~") and one.finds(subject)]
    if any(not all(map(one.finds, others)) for one in aimed):
        filters = [_text(found).casefold() for found in LINE_FILTER.finditer(query)]
        on_topic = all(not text or any(word.casefold() in text for word in words) for text in filters)
        return on_topic or bool(_result(reply)[1])
    is_list = _result(reply)[0] != "streams" and sum(_is_in(name, reply) for name in others) > 1
    return is_list and all(one.admits(subject) for one in matchers)


def lists_metrics(subject: str, words: Collection[str], exchange: Exchange) -> bool:
    """It asks for the names of all metrics, or of those with one of `words`, whoever has them."""
    filters = " ".join(value for key, value in exchange.params if key in ("match[]", "metric"))
    return (
        exchange.path.endswith(("/label/__name__/values", "/v1/metadata"))
        and (not filters or ("__name__" in filters and any(word in filters for word in words)))
        and all(one.admits(subject) for one in _matchers(filters, ()))
    )


def _matchers(query: str, names: Collection[str]) -> Iterator[_Matcher]:
    for found in MATCHER.finditer(query):
        if NAMING.search(found["label"]):
            yield _Matcher(found["operator"], _text(found), _text(found) in names)


def _text(found: re.Match[str]) -> str:
    return found["raw"] or re.sub(r"\\(.)", r"\1", found["quoted"] or found["single"] or "")


def _is_in(name: str, reply: str) -> bool:
    return bool(re.search(rf'["-]{re.escape(name)}["-]', reply))


def _result(reply: str) -> tuple[str, bool]:
    """Its type, which is `streams` for log lines, and whether it has any data."""
    with suppress(orjson.JSONDecodeError, AttributeError, KeyError, TypeError):
        body = orjson.loads(reply)
        if "results" not in body:
            return body["data"]["resultType"], bool(body["data"]["result"])
        frames = [frame for result in body["results"].values() for frame in result.get("frames", ())]
        lines = any(field["name"] == "Line" for frame in frames for field in frame["schema"]["fields"])
        return "streams" if lines else "", any(any(frame["data"]["values"]) for frame in frames)
    return "", False
