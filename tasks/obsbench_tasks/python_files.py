"""Gathers the source of a task's Python solutions, and of what they import. Nothing here runs any of it."""

import ast
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from obsbench_language.errors import TaskError, hint
from obsbench_language.yaml_files import MAX_BYTES, FileError, Source
from obsbench_tasks.sources import BUILT_IN, FORMAT, MOST_BYTES, built_in, folder_of, require_inside

MOST_MODULES = 100
# The oldest that a sandbox or an agent's image is expected to have.
OLDEST_PYTHON = (3, 10)


@dataclass(frozen=True)
class _Import:
    """A relative one. In `from .a import b`, `b` may be a file in `a/` or a name in `a.py`."""

    line: int
    level: int
    module: str
    name: str


@dataclass(frozen=True)
class _Outline:
    functions: frozenset[str]
    imports: tuple[_Import, ...]


def file_of(category: str, reference: str) -> tuple[str, str]:
    """The file, from the pack's folder, and the function that `python: MODULE.FUNCTION` names."""
    module, _, function = reference.partition(".")
    return f"{category}/{module}.py", function


def is_built_in(code: Mapping[str, str]) -> bool:
    """By content, so that nothing which a pack or a job folder says can make it so."""
    return all(
        ".." not in path and (BUILT_IN / path).is_file() and _text_of(BUILT_IN / path) == source
        for path, source in code.items()
    )


class PythonFiles:
    """One task's. As with includes, a pack's own file comes before the built-in one of that name."""

    def __init__(self, task: Source) -> None:
        self._folder = folder_of(task)
        self._pack = folder_of(self._folder)
        self._category = self._folder.name.lower()
        self.code: dict[str, str] = {}

    def add(self, reference: str) -> None:
        path, function = file_of(self._category, reference)
        if not (file := self._find(path)):
            known = [one.stem for one in self._folder.iterdir() if one.suffix == ".py"]
            raise TaskError(f"there is no file {path}. {hint(Path(path).stem, known)}")
        self._read(path, file)
        if function not in (functions := _outline(self.code[path]).functions):
            raise TaskError(f"{file} defines no function `{function}`. {hint(function, functions)}")

    def _find(self, path: str) -> Source | None:
        folder, _, name = path.rpartition("/")
        own = self._folder / name if folder == self._category else self._pack / path
        if isinstance(own, Path) and own.is_file():
            require_inside(own, Path(str(self._pack)))
        return next((file for file in (own, built_in(FORMAT) / path) if file.is_file()), None)

    def _read(self, path: str, file: Source) -> None:
        if path in self.code:
            return
        self.code[path] = source = _text_of(file)
        if len(self.code) > MOST_MODULES or sum(map(len, self.code.values())) > MOST_BYTES:
            raise FileError(
                f"{file}:1: it takes the task past {MOST_MODULES} files or {MOST_BYTES >> 20} MiB."
            )
        try:
            imports = _outline(source).imports
        except SyntaxError as error:
            raise FileError(f"{file}:{error.lineno or 1}: {error.msg}. Correct the Python.") from None
        except (RecursionError, MemoryError):
            raise FileError(f"{file}:1: it is nested too deeply.") from None
        for one in imports:
            found = next(self._imported(path, one), None)
            if found is None:
                written = f"from {'.' * one.level}{one.module} import {one.name}"
                raise FileError(f"{file}:{one.line}: `{written}` names no Python file of the pack.")
            self._read(*found)

    def _imported(self, importer: str, one: _Import) -> Iterator[tuple[str, Source]]:
        module = posixpath.normpath(posixpath.join(importer, *[".."] * one.level, *one.module.split(".")))
        for path in (f"{module}.py" if one.module else "", posixpath.normpath(f"{module}/{one.name}.py")):
            if path and not path.startswith("..") and (file := self._find(path)):
                yield path, file


def _text_of(file: Source) -> str:
    try:
        with file.open("r", encoding="utf-8-sig") as opened:
            text = opened.read(MAX_BYTES + 1)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise FileError(f"{file}:{line}: {error.reason}. Save the file as UTF-8 text.") from None
    except OSError as error:
        raise FileError(f"{file}: {error.strerror}") from None
    if len(text) > MAX_BYTES:
        raise FileError(f"{file}:1: it is over {MAX_BYTES >> 20} MiB.")
    return text


@lru_cache(maxsize=512)
def _outline(source: str) -> _Outline:
    tree = ast.parse(source, feature_version=OLDEST_PYTHON)
    return _Outline(
        frozenset(node.name for node in tree.body if isinstance(node, ast.FunctionDef)),
        tuple(
            _Import(node.lineno, node.level, node.module or "", alias.name)
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom) and node.level
            for alias in node.names
        ),
    )
