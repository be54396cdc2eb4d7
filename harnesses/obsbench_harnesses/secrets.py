"""Keeps API keys out of job folders: providers quote them in errors, and people put them in options."""

import os
import re
from collections.abc import Sequence
from urllib.parse import quote

SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|AUTH(?!OR_|ORITY|_SOCK)", re.IGNORECASE)
URL_CREDENTIALS = re.compile(r"(?<=://)[^/@\s]+(?=@)")
SHORTEST_SECRET = 8
HIDDEN = "[hidden]"
# Keys that their issuers mark as such, for an agent that does not keep its key in a variable.
MARKED_KEY = re.compile(
    r"\b(?:c?sk-|gsk_|xai-|hf_|AIza|nvapi-|pplx-|glsa_|ghp_)(?=[\w-]{0,200}\d)[\w-]{16,}", re.ASCII
)
LABELLED_KEY = re.compile(
    r"(?i:\b(bearer +|(?:api[ _-]?key|key|token)[^\n:=]{0,12}[:=][ '\"]*))(?=[\w.+/-]{0,200}\d)[\w.+/=-]{8,}"
)
WORD = re.compile(r"[\w-]{16,}", re.ASCII)
RANDOM_PART = re.compile(r"(?=[a-z]{0,40}\d)(?=\d{0,40}[a-z])[a-z\d]{12}", re.IGNORECASE)
# Not a count or a port, as in `--max-tokens 100`, nor the next option, as in `--no-auth --verbose`.
_MAY_BE_SECRET = r"(?!\d{1,6}(?![^\s/&,}])|--)"
_LABEL = r"(?i:key|token|secret|password|credential|auth|authorization)s?(?![a-z])[\w-]*"
SECRET_OPTION = re.compile(rf"-[\w-]*{_LABEL}")
SECRET_WORD = re.compile(rf"\A([\w.-]*{_LABEL}\s*[=:]\s*+){_MAY_BE_SECRET}.+", re.DOTALL)
# In a script, a URL or JSON.
SECRET_WITHIN = re.compile(
    rf"""({_LABEL}["']?\s*[=:]\s*+|(?<!\S)-[\w-]*{_LABEL}\s++){_MAY_BE_SECRET}"""
    r"""("[^"]*"|'[^']*'|(?i:bearer |basic )?[^\s&]+)"""
)


def secret_variables() -> dict[str, str]:
    named = {name: os.environ[name] for name in os.environ if SECRET_NAME.search(name)}
    return {name: value for name, value in named.items() if len(value) >= SHORTEST_SECRET}


def without_secrets(text: str) -> str:
    for name, value in secret_variables().items():
        text = text.replace(value, f"[{name}]").replace(quote(value, safe=""), f"[{name}]")
    return MARKED_KEY.sub(HIDDEN, URL_CREDENTIALS.sub("[credentials]", text))


def without_possible_keys(text: str) -> str:
    """For the errors and logs of code that is not ours: also hides whatever looks random, ids included."""
    text = LABELLED_KEY.sub(rf"\1{HIDDEN}", without_secrets(text))
    return WORD.sub(lambda word: HIDDEN if RANDOM_PART.search(word[0]) else word[0], text)


def without_certain_keys(text: str) -> str:
    """For answers and evidence, where a variable such as SORT_KEY=checkout must change nothing."""
    for name, value in secret_variables().items():
        if re.search(r"\d", value) and re.search(r"[A-Za-z]", value) and not value.startswith("/"):
            text = text.replace(value, f"[{name}]")
    return MARKED_KEY.sub(HIDDEN, text)


def without_named_secrets(words: Sequence[str]) -> list[str]:
    """Also hides a value that only its name gives away, as in `--token X` and `Authorization: X`."""
    shown = []
    for before, word in zip(("", *words), words, strict=False):
        if SECRET_OPTION.fullmatch(before) and re.match(_MAY_BE_SECRET, word):
            word = HIDDEN
        word = SECRET_WORD.sub(rf"\1{HIDDEN}", word)
        shown.append(without_secrets(SECRET_WITHIN.sub(rf"\1{HIDDEN}", word)))
    return shown


def holds_secret(word: str) -> bool:
    return without_named_secrets([word]) != [word]
