"""Takes keys out of the files that an agent which is not ours has left in a job."""

import gzip
from collections.abc import Callable
from pathlib import Path

from obsbench_harnesses.secrets import without_certain_keys, without_possible_keys

MAX_BYTES = 256 * 2**20
LOGS = ("trial.log", "job.log")


def scrub_trial(folder: Path) -> None:
    evidence = folder / "verifier" / "evidence.json.gz"
    for parent, _, names in folder.walk():
        for path in (parent / name for name in names):
            _scrub(
                path, without_possible_keys if path.name in LOGS else without_certain_keys, path == evidence
            )


def scrub_log(job_folder: Path) -> None:
    _scrub(job_folder / "job.log", without_possible_keys, is_packed=False)


def _scrub(path: Path, clean: Callable[[str], str], is_packed: bool) -> None:
    if path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
        return
    content = path.read_bytes()
    text = (gzip.decompress(content) if is_packed else content).decode(errors="surrogateescape")
    if (cleaned := clean(text)) != text:
        content = cleaned.encode(errors="surrogateescape")
        partial = path.with_name(f"{path.name}.partial")
        partial.unlink(missing_ok=True)  # the agent may have left a link under this name
        partial.write_bytes(gzip.compress(content, mtime=0) if is_packed else content)
        partial.replace(path)
