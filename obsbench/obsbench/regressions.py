"""A regression list: instances to run again, each a task and a seed."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path
from textwrap import indent
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field

from obsbench_language.yaml_files import Word, read_as
from obsbench_leaderboard.files import write_whole


class Regression(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    task: Word
    seed: int = Field(ge=0, lt=2**63)


class RegressionList(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    instances: list[Regression]


def read(path: Path) -> list[Regression]:
    return list(dict.fromkeys(read_as(path, RegressionList).instances))


def add(path: Path, task: str, seed: int) -> bool:
    """Makes the list if there is none. Returns False when it has that instance already."""
    listed, new = read(path) if path.exists() else [], Regression(task=task, seed=seed)
    if new in listed:
        return False
    content = path.read_bytes() if path.exists() else b""
    old = content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    whole = yaml.safe_dump(RegressionList(instances=[*listed, new]).model_dump(), sort_keys=False)
    # People note here why an instance is listed, so the text is kept where it can be, and else the comments.
    comments = "".join(f"{line[line.index('#') :]}\n" for line in old.splitlines() if "#" in line)
    write_whole(path, _extended(old, new) or comments + whole)
    return True


def _extended(text: str, new: Regression) -> str | None:
    """None unless the text ends within a list of `- ` items."""
    root = yaml.compose(text, yaml.CBaseLoader)
    last = root and root.value[-1][1]
    if not isinstance(last, yaml.SequenceNode) or last.flow_style or "\n..." in text:
        return None
    item = indent(yaml.safe_dump([new.model_dump()], sort_keys=False), " " * last.start_mark.column)
    return "\n".join([*text.splitlines(), item])
