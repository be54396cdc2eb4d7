"""Finds where saved work names today's services, routes or versions, and so would miss tomorrow's."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from os.path import commonprefix
from string import ascii_lowercase, ascii_uppercase, digits

import re2

from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_environment.grafana.interpolation import references
from obsbench_environment.grafana.panels.data import text_of
from obsbench_environment.grafana.panels.transformations import enabled_steps

_LITERAL = re.compile(
    r"""(?P<sign>[!=]~|!?=|<>)?\s*(?P<quote>["'`])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)"""
)
_ALPHABETS = (ascii_lowercase, ascii_uppercase, digits)
_SHIFTED = str.maketrans("".join(_ALPHABETS), "".join(one[1:] + one[0] for one in _ALPHABETS))
# Words that say what kind of thing a name is, and that a new name would share.
_KINDS = (
    "api",
    "app",
    "cache",
    "db",
    "pg",
    "postgres",
    "redis",
    "server",
    "service",
    "store",
    "svc",
    "worker",
)
_QUIET = re2.Options()
_QUIET.log_errors = False


def new_names(names: Collection[str]) -> set[str]:
    """Names that follow the same conventions, and that nobody could have listed."""
    shared = commonprefix(list(names))  # noqa: RUF071 (these are no paths)
    made = {shared + "zq"}
    for name in names:
        made.add(shared + name.removeprefix(shared).translate(_SHIFTED))
        made.add(re.sub(r"[^\W_]+", lambda word: word[0] if word[0] in _KINDS else "zq", name))
    return made - set(names)


def literals(query: str, matchers_only: bool) -> Iterator[str]:
    """The strings in a query that select, rather than exclude, and that hold no variable."""
    signs = ("=", "=~") if matchers_only else ("=", "=~", None)
    for match in _LITERAL.finditer(query):
        if match["sign"] in signs and not references(match["text"]):
            yield match["text"].replace("\\\\", "\\")


def excluded_list(text: str) -> str | None:
    """Several alternatives in a negative matcher or a lookahead, or as many negative matchers."""
    found = [match["text"] for match in _LITERAL.finditer(text) if match["sign"] in ("!=", "!~")]
    listed = "|".join(filter(None, found + re.findall(r"\(\?!([^)]*)", text)))
    return listed if listed.count("|") >= 2 else None


def filter_values(panel: Json) -> Iterator[str]:
    """The values and field names that the panel's transformations keep."""
    for options in (as_object(step.get("options")) for step in enabled_steps(panel)):
        yield from map(text_of, as_list(as_object(options.get("include")).get("names")))
        for one in as_list(options.get("filters")) if options.get("type") != "exclude" else ():
            config = as_object(as_object(one).get("config"))
            if config.get("id") in ("equal", "regex"):
                yield as_text(as_object(config.get("options")).get("value"))


def fixed_among(patterns: Iterable[str], names: Collection[str], new: Collection[str]) -> str | None:
    """The first of the patterns that selects some of the names, and could select no new one."""
    for pattern in patterns:
        if pattern in names:
            return pattern
        with suppress(re2.error):
            matches = re2.compile(pattern, _QUIET).fullmatch
            if any(map(matches, names)) and not any(map(matches, new)):
                return pattern
    return None
