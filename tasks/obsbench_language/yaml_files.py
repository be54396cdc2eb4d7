"""YAML as people mean it: `no` and `1.10` stay text, and a repeated key is an error."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import BaseModel

from obsbench_language.errors import Location, Misplaced, TaskError
from obsbench_language.spelling import AnyCase, Word, validated

__all__ = ["AnyCase", "FileError", "MarkedMapping", "Source", "Word", "YamlFile", "read_as"]

type Source = Path | zipfile.Path

MAX_BYTES = 2**20
MAX_NODES = 200_000
MAX_DEPTH = 60
# libyaml builds nodes by recursion, and would overflow the stack on a file that opens many more levels.
SAFE_OPENINGS = 2000
CORE = "tag:yaml.org,2002:"
PLAIN_TAGS = {CORE + tag for tag in ("str", "bool", "null", "int", "float", "map", "seq")}


class FileError(TaskError):
    """A file cannot be read. Each line of the message is `file:line: cause`."""


class _Marked:
    """A value that knows its `file:line`."""

    where: str

    @classmethod
    def at(cls, where: str, *content: Any) -> Self:
        marked = cls(*content)
        marked.where = where
        return marked


class MarkedMapping(_Marked, dict[str, Any]):
    pass


class _MarkedList(_Marked, list[Any]):
    pass


class _MarkedText(_Marked, str):
    pass


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {}  # noqa: RUF012 (PyYAML's own way to start afresh)


for _tag, _pattern, _first in (
    ("bool", r"(?i:true|false)", "tTfF"),
    ("null", r"~|(?i:null)|", ["~", "n", "N", ""]),
    ("int", r"0|-?[1-9][0-9]{0,18}", "-0123456789"),
    ("float", r"-?(0|[1-9][0-9]{0,18})\.([0-9]*[1-9]|0)", "-0123456789"),
    ("merge", r"<<", "<"),
):
    _Loader.add_implicit_resolver(CORE + _tag, re.compile(f"(?:{_pattern})$"), list(_first))


def read_as[M: BaseModel](path: Path, model: type[M]) -> M:
    """Keys and `Literal` words may be in any letter case. Raises FileError."""
    file = YamlFile(path)
    try:
        return validated(model, file.data)
    except Misplaced as error:
        raise FileError(error.explained(file.where)) from None


class YamlFile:
    def __init__(self, path: Source) -> None:
        self.path = path
        try:
            content = self._content()
            self._check_depth(content)
            loader = _Loader(content)
            self._root = loader.get_single_node()
            self.size = self._check_nodes() if self._root else 0
            self.data: Any = loader.construct_document(self._root) if self._root else None
        except yaml.MarkedYAMLError as error:
            raise self._error(error.problem_mark, _syntax_problem(error)) from None
        except yaml.reader.ReaderError as error:
            line = content[: error.position].count(b"\n") + 1
            raise FileError(f"{path}:{line}: {error.reason}. Save the file as UTF-8 text.") from None
        except (ValueError, KeyError) as error:
            raise self._error(None, f"a value does not fit its `!!` tag: {error}. Remove the tag.") from None
        except OSError as error:
            raise FileError(f"{path}: {error.strerror}") from None

    def where(self, location: Location) -> str:
        """`file:line` of the deepest part of `location` that the file has."""
        node, line = self._root, 0
        for part in location:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                start = node = node.value[part]
            elif isinstance(node, yaml.MappingNode) and (pairs := _pairs_named(str(part), node.value)):
                start, node = pairs[-1]
            else:
                break
            line = start.start_mark.line
        return f"{self.path}:{line + 1}"

    def marked(self) -> Any:
        """`data` with a `where` on each value, to find one again after files are merged. Scalars are text."""

        def mark(node: Any, start: Any) -> Any:
            where = f"{self.path}:{start.start_mark.line + 1}"
            if isinstance(node, yaml.MappingNode):
                return MarkedMapping.at(where, {key.value: mark(value, key) for key, value in node.value})
            if isinstance(node, yaml.SequenceNode):
                return _MarkedList.at(where, [mark(item, item) for item in node.value])
            return _MarkedText.at(where, "" if node.tag == CORE + "null" else node.value)

        return mark(self._root, self._root) if self._root else None

    def _content(self) -> bytes:
        if self.path.exists() and not self.path.is_file():
            raise FileError(f"{self.path}: it is not a regular file")
        with self.path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise self._error(None, f"the file is over {MAX_BYTES} bytes")
        return content

    def _check_depth(self, content: bytes) -> None:
        if sum(map(content.count, b"[{-:?")) < SAFE_OPENINGS:
            return
        depth = 0
        for event in yaml.parse(content, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH + 1:
                raise self._error(event.start_mark, f"it is nested over {MAX_DEPTH} deep")

    def _check_nodes(self) -> int:
        """Also makes every key text. Returns the file's size with its aliases expanded."""
        pending: list[tuple[Any, int]] = [(self._root, 0)]
        count = size = 0
        while pending:
            node, depth = pending.pop()
            count += 1
            size += len(node.value) + 1
            if depth > MAX_DEPTH:
                raise self._error(node.start_mark, f"it is nested over {MAX_DEPTH} deep")
            if count > MAX_NODES or size > 2 * MAX_BYTES:
                raise self._error(None, f"its aliases expand to over {MAX_NODES} values, or to over 2 MiB")
            if node.tag not in PLAIN_TAGS:
                raise self._error(node.start_mark, "YAML tags are not read. Quote text that starts with `!`.")
            if isinstance(node, yaml.SequenceNode):
                pending += [(item, depth + 1) for item in node.value]
            elif isinstance(node, yaml.MappingNode):
                seen = set()
                for key, value in node.value:
                    if not isinstance(key, yaml.ScalarNode):
                        raise self._error(
                            key.start_mark, "a key must be text. Quote text that starts with `{`."
                        )
                    if key.value in seen:
                        raise self._error(key.start_mark, f"{key.value!r} is given twice. Keep one.")
                    seen.add(key.value)
                    size += len(key.value)
                    if key.tag != CORE + "merge":
                        key.tag = CORE + "str"
                    pending.append((value, depth + 1))
        return size

    def _error(self, mark: Any, message: str) -> FileError:
        return FileError(f"{self.path}:{mark.line + 1 if mark else 1}: {message}")


def _pairs_named(name: str, pairs: Sequence[Any]) -> list[Any]:
    exact = [pair for pair in pairs if pair[0].value == name]
    return exact or [pair for pair in pairs if pair[0].value.lower() == name.lower()]


def _syntax_problem(error: yaml.MarkedYAMLError) -> str:
    remedy = "Indent with spaces, line keys up, and quote text that starts with a symbol or has `: `."
    if error.context and "single document" in error.context:
        return "a file holds one document. Remove this `---`."
    since = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
    return f"{error.problem}{since}. {remedy}"
