"""Loaded data, kept on disk so that only a world's first trial pays for loading it."""

import fcntl
import json
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

# Two seeds of the whole suite on all real servers.
MAX_BYTES = 12 * 2**30
INDEX = "index.json"

type Notes = Mapping[str, Any]
type Loader = Callable[[Path], Notes]


def cache_folder() -> Path:
    return user_cache_path("obsbench") / "loaded"


def copy_of(key: str, load: Loader, target: Path | None) -> Notes:
    """Copies the entry to `target`, and returns what its loader noted. A damaged entry is loaded again."""
    root = cache_folder()
    root.mkdir(parents=True, exist_ok=True)
    entry = root / key
    with _locked(entry, fcntl.LOCK_EX):
        notes = _notes_if_whole(entry)
        if is_new := notes is None:
            shutil.rmtree(entry, ignore_errors=True)
            (entry / "data").mkdir(parents=True)
            notes = load(entry / "data")
            # Written last: an entry without its index is one whose load was cut short.
            (entry / INDEX).write_text(json.dumps({"notes": notes, "files": _checksums(entry / "data")}))
        (entry / INDEX).touch()
        if target:
            shutil.copytree(entry / "data", target, dirs_exist_ok=True)
        if is_new:
            _evict(root)
    return notes


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="obsbench-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def _locked(entry: Path, how: int) -> Iterator[None]:
    with entry.with_name(f"{entry.name}.lock").open("a") as lock:
        fcntl.flock(lock, how)
        yield


def _checksums(folder: Path) -> dict[str, int]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): zlib.crc32(path.read_bytes()) for path in files}


def _notes_if_whole(entry: Path) -> Notes | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        index = json.loads((entry / INDEX).read_bytes())
        if index["files"] == _checksums(entry / "data"):
            return dict(index["notes"])
    return None


def _evict(root: Path) -> None:
    """Least recently used first, and never an entry that someone holds."""
    entries = []
    for entry in root.iterdir():
        with suppress(OSError):
            if entry.is_dir():
                used = (entry / INDEX).stat().st_mtime if (entry / INDEX).exists() else 0
                entries.append((used, sum(path.stat().st_size for path in entry.rglob("*")), entry))
    total = sum(size for _, size, _ in entries)
    for _, size, entry in sorted(entries):
        if total > MAX_BYTES:
            with suppress(BlockingIOError), _locked(entry, fcntl.LOCK_EX | fcntl.LOCK_NB):
                shutil.rmtree(entry, ignore_errors=True)
                total -= size
