"""Starts a task, and keeps its pack's schema."""

from importlib.resources import files
from pathlib import Path

from obsbench_tasks.catalog import BUILT_IN, CANARY, require_usable
from obsbench_tasks.schema import FILE_NAME, schema_text
from obsbench_tasks.sources import YAML
from obsbench_verifiers.errors import TaskError


def write_new_task(folder: Path, category: str, task_id: str) -> Path:
    require_usable("id", task_id)
    require_usable("category", category)
    for other in folder.glob("*/*"):
        if other.stem.lower() == task_id and other.suffix.lower() in YAML:
            raise TaskError(f"{other} exists already. Choose another id.")
    text = files(__package__).joinpath("starter.yaml").read_text(encoding="utf-8")
    path = folder / category / f"{task_id}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    write_schema(folder)
    path.write_text(f"# {CANARY}\n{text}" if _is_built_in(folder) else text, encoding="utf-8")
    return path


def write_schema(folder: Path) -> Path:
    if not folder.is_dir():
        raise TaskError(f"{folder} is not a folder. Start a pack with `obsbench tasks new`.")
    path, text = folder / FILE_NAME, schema_text(as_installed=not _is_built_in(folder))
    path.unlink(missing_ok=True)  # a pack from someone else could have a link here
    path.write_text(text, encoding="utf-8")
    return path


def _is_built_in(folder: Path) -> bool:
    return folder.resolve() == BUILT_IN.resolve()
