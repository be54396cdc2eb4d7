"""Starts a task, and keeps its pack's schema."""

from importlib.resources import files
from pathlib import Path

from obsbench_language.errors import TaskError
from obsbench_tasks.catalog import BUILT_IN, CANARY, require_usable
from obsbench_tasks.schema import FILE_NAME, schema_text


def write_new_task(folder: Path, category: str, task_id: str, in_python: bool) -> list[Path]:
    """Returns the task's file, and then that of its solution if it has one."""
    require_usable("id", task_id)
    require_usable("category", category)
    path, module = folder / category / f"{task_id}.yaml", _module_for(task_id)
    texts = {path: _starter("task.yaml") + _starter("steps.yaml")}
    if in_python:
        texts = {
            path: _starter("task.yaml") + _starter("python.yaml").replace("MODULE", module),
            path.with_name(f"{module}.py"): _starter("solution.py"),
        }
    others = folder.glob("*/*.y*ml", case_sensitive=False)
    for taken in (*(other for other in others if other.stem.lower() == task_id), *filter(Path.exists, texts)):
        raise TaskError(f"{taken} exists already. Choose another id.")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_schema(folder)
    for file, text in texts.items():
        file.write_text(f"# {CANARY}\n{text}" if is_the_suite(folder) else text, encoding="utf-8")
    return list(texts)


def _module_for(task_id: str) -> str:
    name = task_id.replace("-", "_")
    return name if name.isidentifier() else f"task_{name}"


def _starter(name: str) -> str:
    return files(__package__).joinpath("starter", name).read_text(encoding="utf-8")


def write_schema(folder: Path) -> Path:
    if not folder.is_dir():
        raise TaskError(f"{folder} is not a folder. Start a pack with `obsbench tasks new`.")
    path, text = folder / FILE_NAME, schema_text(as_installed=not is_the_suite(folder))
    path.unlink(missing_ok=True)  # a pack from someone else could have a link here
    path.write_text(text, encoding="utf-8")
    return path


def is_the_suite(folder: Path) -> bool:
    return folder.resolve() == BUILT_IN.resolve()
