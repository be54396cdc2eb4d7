"""Puts a task together from its file, the files that it includes and the routines that it uses."""

from collections.abc import Collection, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

from obsbench_language.errors import Location, hint
from obsbench_language.yaml_files import FileError, MarkedMapping, Source, YamlFile
from obsbench_tasks.released import release

VERSION = "v2"
BUILT_IN = Path(str(files(__package__))) / VERSION
FORMAT = 2
# Holds lists of steps that several scripts share.
ROUTINES = "_routines"
INCLUDE = "include"
USE = "use"
# The lists that a file adds to when an included file has them too. It replaces any other.
ADDED_TO = ("checks", "fit")
YAML = (".yaml", ".yml")
# Each counts a file every time that it is included or used.
MOST_FILES = 400
MOST_BYTES = 4 * 2**20
DEEPEST = 20


class Shelf:
    """Reads each file and lists each folder once, however many tasks want it."""

    def __init__(self) -> None:
        self._files: dict[str, YamlFile] = {}
        self._folders: dict[str, dict[str, Source]] = {}

    def file(self, path: Source) -> YamlFile:
        if str(path) not in self._files:
            if isinstance(path, Path) and (pack := path.parent.parent) != BUILT_IN:
                require_inside(path, pack)
            self._files[str(path)] = YamlFile(path)
        return self._files[str(path)]

    def named(self, folder: Source) -> dict[str, Source]:
        if str(folder) not in self._folders:
            listed: list[Source] = list(folder.iterdir()) if folder.exists() else []
            self._folders[str(folder)] = {
                file.stem.lower(): file for file in sorted(listed, key=str) if file.suffix.lower() in YAML
            }
        return self._folders[str(folder)]


def require_inside(path: Path, pack: Path) -> None:
    if not path.resolve().is_relative_to(pack.resolve()):
        raise FileError(f"{path}:1: it links to a file outside {pack}. Copy that file here.")


def folder_of(path: Source) -> Source:
    """The type stubs lose the type of a `zipfile.Path`'s parent."""
    return cast(Source, path.parent)


def built_in(stated_format: object) -> Source:
    """The suite whose files a task of this format includes. Format 1 may leave the key to those files."""
    return BUILT_IN if str(stated_format) == str(FORMAT) else release("v1").tasks


def assembled(path: Source, shelf: Shelf) -> dict[str, Any]:
    return _Assembly(path, shelf, marked=False).task()


def where(path: Source, location: Location) -> str:
    """`file:line` of a value in the assembled task, or of the nearest thing around it."""
    shelf = Shelf()
    found = shelf.file(path).where(location)
    value: Any = _Assembly(path, shelf, marked=True).task()
    for part in location:
        if isinstance(value, Mapping):
            value = value.get(part, _keys_in_lower_case(value).get(str(part).lower()))
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            break
        found = getattr(value, "where", found)
    return found


class _Assembly:
    def __init__(self, path: Source, shelf: Shelf, marked: bool) -> None:
        self._path, self._shelf, self._marked = path, shelf, marked
        own = shelf.file(path).data
        self._format = _keys_in_lower_case(own).get("format") if isinstance(own, Mapping) else None
        self._files = self._bytes = 0

    def task(self) -> dict[str, Any]:
        task = self._with_includes((self._path,))
        if self._format is None and str(task.get("format")) == str(FORMAT):
            raise FileError(
                f"{self._path}:1: a task of format {FORMAT} says so itself. Add `format: {FORMAT}`."
            )
        return task

    def _with_includes(self, trail: tuple[Source, ...]) -> dict[str, Any]:
        """The files that `include` names, in order, and then this file's own keys over them."""
        file, data = self._read(trail[-1])
        if not isinstance(data, Mapping):
            what = "an included file" if trail[1:] else "a task file"
            raise FileError(f"{file.path}:1: {what} is a mapping, with keys such as `prompt` and `checks`")
        own = _keys_in_lower_case(data)
        if len(own) < len(data):
            twice = next(
                key for key in reversed(list(data)) if [*map(str.lower, data)].count(key.lower()) > 1
            )
            raise FileError(f"{file.where([twice])}: {twice.lower()!r} is given twice. Keep one.")
        for group in ("solutions", "mistakes"):
            if isinstance(scripts := own.get(group), dict):
                own[group] = _like(
                    scripts, {n: self._script(s, file, (group, n)) for n, s in scripts.items()}
                )
        names = own.pop(INCLUDE, None) or []
        merged: dict[str, Any] = {}
        for name in names if isinstance(names, list) else [names]:
            part = self._find(name, folder_of(file.path), trail, file, (INCLUDE,))
            merged = _merged(merged, self._with_includes((*trail, part)), ADDED_TO)
        return _merged(merged, own, ADDED_TO)

    def _script(self, script: Any, file: YamlFile, location: Location) -> Any:
        if not isinstance(script, dict):
            return script
        expanded = {
            key: self._steps(steps, file, (*location, key), ())
            for key, steps in script.items()
            if key.lower() in ("steps", "then") and isinstance(steps, list)
        }
        return _like(script, script | expanded)

    def _steps(self, steps: list[Any], file: YamlFile, at: Location, trail: tuple[Source, ...]) -> list[Any]:
        expanded = []
        for index, step in enumerate(steps):
            if not (isinstance(step, Mapping) and USE in (named := _keys_in_lower_case(step))):
                expanded.append(step)
                continue
            if len(step) > 1:
                raise FileError(
                    f"{file.where((*at, index))}: `use` stands alone. Make the rest another step."
                )
            routines = folder_of(folder_of(self._path)) / ROUTINES
            path = self._find(named[USE], routines, trail, file, (*at, index, USE))
            routine, data = self._read(path)
            if not isinstance(data, list):
                raise FileError(f"{path}:1: a routine is a list of steps")
            expanded += self._steps(data, routine, (), (*trail, path))
        return expanded

    def _find(
        self, name: Any, folder: Source, trail: Collection[Source], file: YamlFile, at: Location
    ) -> Source:
        """Among the files of a pack's folder, and then those of the built-in folder of the same name."""
        known = self._shelf.named(built_in(self._format) / folder.name.lower()) | self._shelf.named(folder)
        path = known.get(str(name).lower())
        if path is None:
            problem = f"names no file in {folder.name}/. {hint(name, known)}"
        elif path in trail:
            problem = "goes in a circle. Move what the files share to another."
        elif len(trail) > DEEPEST or self._files > MOST_FILES or self._bytes > MOST_BYTES:
            problem = f"takes the task past {MOST_FILES} files, {DEEPEST} levels or {MOST_BYTES >> 20} MiB."
        else:
            return path
        raise FileError(f"{file.where(at)}: `{at[-1]}: {name!s:.100}` {problem}")

    def _read(self, path: Source) -> tuple[YamlFile, Any]:
        file = self._shelf.file(path)
        self._files += 1
        self._bytes += file.size
        return file, file.marked() if self._marked else file.data


def _keys_in_lower_case(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in mapping.items()}


def _like(original: Mapping[str, Any], content: dict[str, Any]) -> dict[str, Any]:
    """A changed mapping keeps the original's mark, if it has one."""
    return MarkedMapping.at(original.where, content) if isinstance(original, MarkedMapping) else content


def _merged(base: Mapping[str, Any], over: Mapping[str, Any], added_to: Collection[str]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        old = base.get(key)
        if isinstance(old, Mapping) and isinstance(value, Mapping):
            value = _like(value, _merged(old, value, ()))
        elif key in added_to and isinstance(old, list) and isinstance(value, list):
            value = old + value
        merged[key] = value
    return merged
