"""A criterion is one question for a judge, written in a versioned rubric file."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from obsbench_environment.plugins import Plugins
from obsbench_language.yaml_files import FileError, Word, read_as

RUBRICS = Plugins[Path]("obsbench.judges", "rubric", lambda plugin: isinstance(plugin, Path))

type Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000)]


class Criterion(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    id: Annotated[Word, Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,59}$")]
    version: Annotated[int, Field(ge=1)]
    # Every category when empty.
    categories: Sequence[Word] = ()
    question: Text
    passes: Text = Field(alias="pass")
    fails: Text = Field(alias="fail")
    unknown: Text = "The transcript and the ground truth do not settle it."

    @property
    def fingerprint(self) -> str:
        """So that verdicts from before and after an edit never mix, even if the version was not raised."""
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def applies_to(self, category: str) -> bool:
        return not self.categories or category in self.categories


def load_criteria(paths: Sequence[Path] = (), only: Sequence[str] = ()) -> list[Criterion]:
    """The installed ones and those at `paths`, or of them just the ids in `only`."""
    criteria: dict[str, Criterion] = {}
    for path in dict.fromkeys(path.resolve() for path in (*RUBRICS.values(), *paths)):
        criterion = read_as(path, Criterion)
        if criteria.setdefault(criterion.id, criterion) is not criterion:
            raise FileError(f"{path}: another rubric has the id {criterion.id!r}. Give this one its own.")
    wanted = dict.fromkeys(name.lower() for name in only)
    if unknown := [name for name in wanted if name not in criteria]:
        raise FileError(f"no rubric has the id {unknown[0]!r}. There are: {', '.join(criteria)}.")
    return [criteria[name] for name in wanted or criteria]
