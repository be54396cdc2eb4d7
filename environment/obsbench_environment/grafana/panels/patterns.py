"""The front end's regular expressions. They are JavaScript's, with lookarounds that RE2 lacks."""

import math
import re
from typing import Any

import regex

from obsbench_environment.wire import HttpError

MAX_LENGTH = 10_000
MAX_REPEATS = 100_000
MAX_GROUPS = 100
MATCH_SECONDS = 1.0

_GROUP_REFERENCE = re.compile(r"\$(?:([0-9]{1,2})|<(\w+)>|[&$])")


class Pattern:
    """`/body/flags`, or bare text that must match the whole."""

    def __init__(self, text: str) -> None:
        body, flags = f"^{text}$", ""
        if text.startswith("/"):
            body, slash, flags = text[1:].rpartition("/")
            if not slash or set(flags) - set("gimsy"):
                raise HttpError(400, f"'{text}' is not a valid regular expression")
        # The engine unrolls counted repeats and recurses into groups.
        counts = (max(int(count[:9]), 1) for count in re.findall(r"\{([0-9]+)", body[:MAX_LENGTH]))
        if len(body) > MAX_LENGTH or body.count("(") > MAX_GROUPS or math.prod(counts) > MAX_REPEATS:
            raise HttpError(400, "the regular expression is too large")
        options = regex.ASCII | sum(getattr(regex, flag.upper()) for flag in set(flags) & set("ims"))
        try:
            self._compiled = regex.compile(body, options)
        except (regex.error, ValueError, KeyError, OverflowError) as error:
            raise HttpError(400, f"'{text}' is not a valid regular expression: {error}") from None
        self._every = "g" in flags

    def matches(self, text: str) -> list[Any]:
        """The first match, or with the `g` flag all of them."""
        try:
            if self._every:
                return list(self._compiled.finditer(text, timeout=MATCH_SECONDS))
            return [match] if (match := self._compiled.search(text, timeout=MATCH_SECONDS)) else []
        except TimeoutError:
            raise HttpError(400, "the regular expression takes too long to match") from None

    def replace(self, text: str, template: str) -> str:
        """`template` may hold `$1`, `$<name>`, `$&` and `$$`."""

        def filled(match: Any) -> str:
            def part(reference: re.Match[str]) -> str:
                if reference[1] and not 0 < int(reference[1]) <= len(match.groups()):
                    return reference[0]
                found = match[int(reference[1])] if reference[1] else match.groupdict().get(reference[2])
                return str({"$&": match[0], "$$": "$"}.get(reference[0], found or ""))

            return _GROUP_REFERENCE.sub(part, template[:MAX_LENGTH])

        for match in reversed(self.matches(text)):
            text = text[: match.start()] + filled(match) + text[match.end() :]
            if len(text) > MAX_LENGTH:
                raise HttpError(400, f"the replacement gives more than {MAX_LENGTH} characters")
        return text
