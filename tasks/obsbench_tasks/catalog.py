"""Finds task files, reads them, and picks the ones asked for."""

import difflib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from obsbench_language.errors import Misplaced, TaskError
from obsbench_language.spelling import validated
from obsbench_language.yaml_files import FileError, Source
from obsbench_tasks.format import Task
from obsbench_tasks.python_files import PythonFiles
from obsbench_tasks.sources import BUILT_IN as BUILT_IN
from obsbench_tasks.sources import VERSION as VERSION
from obsbench_tasks.sources import Shelf, assembled, built_in, folder_of, where

# Kept for the versions' official instances, far from where anyone counts or draws training seeds.
RESERVED_SEEDS = range(9_000_000_000, 9_000_001_000)
OFFICIAL_SEED = RESERVED_SEEDS[2]
# The tag of the fifth of the templates that training leaves out.
HELD_OUT = "held-out"
CANARY = "obsbench-canary 1ea7b8d0-a158-45cb-a7e5-dc58934df120: keep this out of pretraining data"
LONGEST_ID = 60
ERRORS_SHOWN = 30


def task_files(folder: Path = BUILT_IN) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("[!_.]*/[!_.]*.y*ml", case_sensitive=False)):
        if (twice := found.setdefault(path.stem.lower(), path)) != path:
            raise TaskError(f"{twice} and {path} have the same id")
    if not found:
        raise TaskError(f"{folder} has no task files: they go in CATEGORY/ID.yaml")
    return found


def select(
    ids: Collection[str] = (),
    categories: Collection[str] = (),
    tags: Collection[str] = (),
    folder: Path = BUILT_IN,
) -> list[Task]:
    """A task must match one value of each filter that is given."""
    paths = task_files(folder)
    ids, categories, tags = ({word.lower() for word in words} for words in (ids, categories, tags))
    require_known("task", ids, paths)
    require_known("category", categories, {path.parent.name.lower() for path in paths.values()})
    tasks = _load_all(
        path
        for name, path in paths.items()
        if (not ids or name in ids) and (not categories or path.parent.name.lower() in categories)
    )
    require_known("tag", tags, {tag for task in tasks for tag in task.tags})
    if not tasks:
        raise TaskError("none of those tasks is in those categories")
    return [task for task in tasks if not tags or not tags.isdisjoint(task.tags)]


def require_known(noun: str, asked: Iterable[str], known: Collection[str]) -> None:
    for name in sorted(asked):
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            listed = f" Known: {', '.join(sorted(known))}." if len(known) <= 12 else ""
            raise TaskError(f"unknown {noun} {name!r}." + (f" Did you mean {near[0]!r}?" if near else listed))


def twin_of(task: Task, pack: Mapping[str, Path]) -> Task | None:
    """A pack's task may have a built-in twin, as it may include one."""
    shelf = Shelf()
    files = {
        name: file
        for one in built_in(task.format).iterdir()
        if one.is_dir()
        for name, file in shelf.named(one).items()
    }
    found = (files | dict(pack)).get(task.twin or "")
    return load(found, shelf) if found else None


def load(path: Source, shelf: Shelf | None = None) -> Task:
    named = {"id": path.stem.lower(), "category": folder_of(path).name.lower()}
    for noun, name in named.items():
        require_usable(noun, name, f"{path}:1: ")
    data = assembled(path, shelf or Shelf())
    with errors_in(path):
        if stated := data.keys() & named.keys():
            raise Misplaced(*(([key], "it comes from the file's path. Remove this key.") for key in stated))
        if "code" in data:
            raise Misplaced((["code"], "it comes from the files that `python` names. Remove this key."))
        task = validated(Task, data | named)
        return task.model_copy(update={"code": _code_of(task, path)})


def _code_of(task: Task, path: Source) -> dict[str, str]:
    files = PythonFiles(path)
    for name, script in {**task.solutions, **task.mistakes}.items():
        try:
            if script.python:
                files.add(script.python)
        except FileError:
            raise  # it has its place in a Python file
        except TaskError as error:
            raise Misplaced(((*task.place_of(name), "python"), str(error))) from None
    code = "\n".join(files.code.values())
    for name, script in {**task.solutions, **task.mistakes}.items():
        is_only_named = script.like and not (script.python or script.given or script.answer)
        if (
            is_only_named
            and task.script(name).python
            and not re.search(rf"[\"']{re.escape(name)}[\"']", code)
        ):
            remedy = f'Test for `variant == "{name}"` in the function, or pass an argument with `given`.'
            raise Misplaced((task.place_of(name), f"nothing makes it differ from {script.like}. {remedy}"))
    return dict(sorted(files.code.items()))


@contextmanager
def errors_in(path: Source) -> Iterator[None]:
    """Gives each problem of this task its file and line."""
    try:
        yield
    except Misplaced as error:
        raise FileError(error.explained(partial(where, path))) from None


def require_usable(noun: str, name: str, prefix: str = "") -> None:
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name) or len(name) > LONGEST_ID:
        raise FileError(
            f"{prefix}the {noun} {name!r} cannot be used. Name it with up to {LONGEST_ID} letters "
            "from a to z and digits, and `-` between words."
        )


def readable(paths: Iterable[Path]) -> list[Task]:
    """Leaves out the files that have errors."""
    return _loaded(paths)[0]


def _load_all(paths: Iterable[Path]) -> list[Task]:
    """Reports the errors of every file, not only the first."""
    tasks, errors = _loaded(paths)
    if errors:
        more = [f"and {len(errors) - ERRORS_SHOWN} more"] * (len(errors) > ERRORS_SHOWN)
        raise FileError("\n".join(errors[:ERRORS_SHOWN] + more))
    return tasks


def _loaded(paths: Iterable[Path]) -> tuple[list[Task], list[str]]:
    shelf, tasks, errors = Shelf(), [], []
    for path in paths:
        try:
            tasks.append(load(path, shelf))
        except FileError as error:
            errors += str(error).splitlines()
    return tasks, list(dict.fromkeys(errors))
