"""Turns the suite into the archive from which `obsbench_tasks.released` reads it."""

import io
import json
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from obsbench import manifest
from obsbench_language.errors import TaskError
from obsbench_tasks.format import Task
from obsbench_tasks.instance import by_world, draw_instance
from obsbench_tasks.sources import YAML

REMEDY = "Freeze from a commit in which the suite is as it was released."


def freeze(stated: Mapping[str, Any], tasks: Iterable[Task], files: Path, archive: Path) -> None:
    """Writes nothing unless the tasks still give the instances of the manifest, `stated`."""
    if archive.exists():
        raise TaskError(f"{archive} exists, and a frozen suite does not change")
    members, entries = {"manifest.json": json.dumps(stated, indent=1).encode()}, {}
    for task in by_world(tasks, stated["seed"]):
        instance = draw_instance(task, stated["seed"])
        entries[task.id] = manifest.entry_of(task, instance)
        members[f"instances/{task.id}.json"] = instance.model_dump_json().encode()
    listed = stated["instances"]
    if changed := sorted(name for name in {*entries, *listed} if entries.get(name) != listed.get(name)):
        raise TaskError(f"these tasks differ from the manifest: {', '.join(changed)}. {REMEDY}")
    for file in files.glob("*/*"):
        if file.suffix in (*YAML, ".py"):
            members[f"tasks/{file.relative_to(files).as_posix()}"] = file.read_bytes()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as opened:
        for name, content in sorted(members.items()):
            # A bare ZipInfo has a fixed date, so one suite always gives one archive.
            opened.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    archive.write_bytes(packed.getvalue())
