"""Finds what an agent saved, by the names that the request gave it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from obsbench_environment.grafana.bodies import as_text
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.state import State

# Every namesake must be right, so that saving several guesses wins nothing. This bounds the work.
MOST_NAMESAKES = 3
NOT_SUPPORTED = 501
_VARIABLE = re.compile(r"\$\w+|\$\{[^}]{1,200}\}|\[\[[^\]]{1,200}\]\]")
_FOLDER_KEYS = {"dashboard": "folderUid", "alert_rule": "folderUID"}


class Wrong(Exception):
    """What was saved is not what was asked for."""

    def __init__(self, got: str, why: str) -> None:
        super().__init__(why)
        self.got, self.why = got, why


def failure(subject: str, error: str, status: int) -> Wrong:
    why = "obsbench cannot run that" if status == NOT_SUPPORTED else "it must run"
    return Wrong(f"{subject} fails with {quote(error)}", why)


def same_title(saved: object, asked: str) -> bool:
    """Whatever the letter case and punctuation, and with any variable in the title left out."""
    words = (re.findall(r"\w+", _VARIABLE.sub(" ", title).casefold()) for title in (as_text(saved), asked))
    return next(words) == next(words)


def few[T](found: Sequence[T], described: str) -> Sequence[T]:
    if not found:
        raise Wrong(f"no {described}", "it was not saved under that name")
    if len(found) > MOST_NAMESAKES:
        raise Wrong(f"{len(found)} times a {described}", "one was asked for")
    return found


def find_saved(
    state: State, kind: str, uid: str | None, title: str, folder: str | None
) -> Sequence[Mapping[str, Any]]:
    """By uid if there is one, or else by title. `folder` is a title."""
    described = f"{kind.replace('_', ' ')} {quote(uid or title)}"
    found = [
        one
        for key, one in state[kind].items()
        if (key == uid if uid else same_title(one.get("title"), title))
    ]
    if folder is not None:
        folders = [key for key, one in state["folder"].items() if same_title(one["title"], folder)]
        found = [one for one in found if one.get(_FOLDER_KEYS[kind]) in folders]
        described += f" in the folder {quote(folder)}"
    return few(found, described)
