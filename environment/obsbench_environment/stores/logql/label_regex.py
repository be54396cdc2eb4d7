"""What the regex of a label filter really matches.

Loki's manual says that it must match the whole value. But Loki 3.6 rewrites some simple patterns as
substring searches: `5.*` matches 405, and `warn|warning` matches prewarn. An agent must get the same
answer on either stack, so this does the same.
"""

import re
from itertools import groupby, pairwise
from os.path import commonprefix

_CHARACTER = r"(?:[^\\.+*?()|\[\]{}^$]|\\[^\w\s])"
_CHOICE = re.compile(
    rf"(\.\*\??)?({_CHARACTER}+)(?:\((?:\?:)?({_CHARACTER}+(?:\|{_CHARACTER}*)+)\))?(\.\*\??)?(?:\|(?!$)|$)"
)
_WRAPPED = re.compile(r"\((?:\?:)?([^()?][^()]*)\)")
_LONGEST = 2000


def effective_regex(pattern: str) -> str:
    """A regex to search the value with."""
    flags = "(?i)" if pattern.startswith("(?i)") else ""
    body = pattern.removeprefix(flags)
    if wrapped := _WRAPPED.fullmatch(body):
        body = wrapped[1]
    if body in ("", ".*", ".+"):
        return "(?s)." if body == ".+" else ""
    choices = _literal_choices(body) if len(body) <= _LONGEST else None
    if choices is None or _has_character_class([text for text, _ in choices]):
        return f"^(?:{pattern})$"
    alternatives = []
    for _, run in groupby(choices, key=lambda choice: choice[0][0]):
        members = list(run)
        for text, starred in members:
            literal = re.escape(text.strip("\0"))
            alternatives.append(literal if starred or len(members) > 1 else f"^{literal}$")
    return flags + "|".join(alternatives)


def _literal_choices(body: str) -> list[tuple[str, bool]] | None:
    """Each alternative's text, with NUL in place of `.*`, and whether it has one."""
    choices, position = [], 0
    while position < len(body):
        if not (match := _CHOICE.match(body, position)):
            return None
        before, after = "\0" * bool(match[1]), "\0" * bool(match[4])
        if match[3] and before and after:
            return None
        endings = re.findall(rf"(?:^|\|)({_CHARACTER}*)", match[3] or "")
        texts = [re.sub(r"\\(.)", r"\1", match[2] + ending) for ending in endings]
        if _has_character_class(texts):
            return None
        choices += [(before + text + after, bool(before or after)) for text in texts]
        position = match.end()
    return choices


def _has_character_class(texts: list[str], depth: int = 0) -> bool:
    """Go factors out common prefixes, and then joins neighbouring single characters, as in `50[03]`."""
    runs = [list(run) for _, run in groupby(texts, key=lambda text: text[:1])]
    single = [len(run) == 1 and len(run[0]) == 1 and run[0] != "\0" for run in runs]
    if depth > 20 or any(first and second for first, second in pairwise(single)):
        return True
    return any(
        _has_character_class([text[len(commonprefix(run)) :] for text in run], depth + 1)  # noqa: RUF071 - not paths
        for run in runs
        if len(run) > 1 and run[0][:1] not in ("", "\0")
    )
