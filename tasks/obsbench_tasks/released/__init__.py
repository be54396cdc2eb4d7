"""Earlier versions of the suite, as data: no later change to a task or to the world can alter them.

`VERSION.zip` holds `manifest.json`, each official instance as `instances/ID.json`, and the task files
under `tasks/`, which packs of that version's format may include.
"""

import json
import os
import zipfile
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
ARCHIVES = {path.stem: path for path in sorted(FOLDER.glob("v*.zip"))}


class Release:
    def __init__(self, version: str) -> None:
        self._root = zipfile.Path(ARCHIVES[version])
        self.tasks = self._root / "tasks"

    @cached_property
    def manifest(self) -> Mapping[str, Any]:
        stated: Mapping[str, Any] = json.loads((self._root / "manifest.json").read_bytes())
        return stated

    def instance(self, task: str) -> bytes:
        """The official one, as JSON."""
        return (self._root / "instances" / f"{task}.json").read_bytes()


@cache
def release(version: str) -> Release:
    return Release(version)


# A forked process would share its parent's place in each open archive.
os.register_at_fork(after_in_child=release.cache_clear)
