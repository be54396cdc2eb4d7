"""Personas: who a model plays when it stands in for the person asking."""

from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from obsbench_language.yaml_files import FileError, read_as

BUILT_IN = Path(str(files(__package__)))

type Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


class Persona(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    goal: Text
    personality: Text
    # The most messages that it sends, the opening one included.
    turns: int = Field(default=6, ge=2, le=50)


def find_persona(name_or_path: str) -> tuple[str, Persona]:
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.yaml"))}
    path = built_in.get(name_or_path.lower(), Path(name_or_path))
    if not path.exists():
        raise FileError(f"unknown persona {name_or_path!r}: give {', '.join(built_in)} or a file")
    return path.stem, read_as(path, Persona)
