"""YAML as people mean it: `no` and `1.10` stay text, and a repeated key is an error."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from obsbench_verifiers.errors import TaskError

MAX_BYTES = 2**20
MAX_NODES = 200_000
MAX_DEPTH = 60


class _Loader(yaml.CSafeLoader):
    yaml_implicit_resolvers = {}  # noqa: RUF012 (PyYAML's own way to start afresh)


for _tag, _pattern, _first in (
    ("bool", r"true|True|TRUE|false|False|FALSE", "tTfF"),
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("int", r"-?(0|[1-9][0-9]*)", "-0123456789"),
    ("float", r"-?(0|[1-9][0-9]*)\.([0-9]*[1-9]|0)", "-0123456789"),
    ("merge", r"<<", "<"),
):
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), list(_first))


class YamlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            if path.stat().st_size > MAX_BYTES:
                raise TaskError(f"{path}: the file is over {MAX_BYTES} bytes")
            loader = _Loader(path.read_bytes())
            self._root = loader.get_single_node()
            self._check_nodes()
            self.data: Any = loader.construct_document(self._root) if self._root else None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise TaskError(
                f"{path}:{line}: {error.problem}. Quote text that starts with `{{` or has `: `."
            ) from None
        except (OSError, yaml.YAMLError) as error:
            raise TaskError(f"{path}: {error}") from None

    def where(self, location: Sequence[str | int]) -> str:
        """`file:line` of the deepest part of `location` that the file has."""
        node, line = self._root, 0
        for part in location:
            if isinstance(node, yaml.MappingNode):
                key, node = next((pair for pair in node.value if pair[0].value == part), (None, node))
                line = key.start_mark.line if key else line
            elif isinstance(node, yaml.SequenceNode) and isinstance(part, int) and part < len(node.value):
                node = node.value[part]
                line = node.start_mark.line
        return f"{self.path}:{line + 1}"

    def _check_nodes(self) -> None:
        pending: list[tuple[Any, int]] = [(self._root, 0)]
        for _ in range(MAX_NODES):
            if not pending:
                return
            node, depth = pending.pop()
            if depth > MAX_DEPTH:
                raise TaskError(f"{self.path}: it is nested over {MAX_DEPTH} deep")
            if isinstance(node, yaml.SequenceNode):
                pending += [(item, depth + 1) for item in node.value]
            elif isinstance(node, yaml.MappingNode):
                seen = set()
                for key, value in node.value:
                    if str(key.value) in seen:
                        raise TaskError(
                            f"{self.path}:{key.start_mark.line + 1}: {key.value!r} is given twice"
                        )
                    seen.add(str(key.value))
                    pending.append((value, depth + 1))
        raise TaskError(f"{self.path}: it has over {MAX_NODES} values once its aliases are expanded")
