"""What `--stack` says: which parts are the real servers."""

import re
import shutil
import subprocess
from functools import cache

from obsbench_environment.stack.process import StackError
from obsbench_environment.versions import HOW_TO_GET

PARTS = ("grafana", "prometheus", "loki", "tempo")


def real_parts(stack: str) -> tuple[str, ...]:
    words = set(re.split(r"[\s,]+", stack.lower().strip(" ,")))
    if words in ({"embedded"}, {"real"}):
        return PARTS if "real" in words else ()
    if unknown := words - set(PARTS):
        raise StackError(
            f"unknown stack {min(unknown)!r}: give embedded, real, or a list of {', '.join(PARTS)}"
        )
    return tuple(part for part in PARTS if part in words)


def stack_name(stack: str) -> str:
    """One spelling for each stack."""
    parts = real_parts(stack)
    return "real" if parts == PARTS else ",".join(parts) or "embedded"


def programs_of(stack: str) -> list[str]:
    parts = real_parts(stack)
    return [*parts, "promtool"] if "prometheus" in parts else list(parts)


def find_program(name: str) -> str:
    if (path := shutil.which(name)) is None:
        raise StackError(
            f"{name} is not on PATH: {HOW_TO_GET[name]}. Or use --env docker, whose images have it."
        )
    return path


@cache
def program_version(name: str) -> str:
    said = subprocess.run([find_program(name), "--version"], capture_output=True, text=True, timeout=60)
    return version_in(said.stdout + said.stderr)


def version_in(text: str) -> str:
    found = re.search(r"version:? v?(\d+\.\d+\.\d+)", text, re.IGNORECASE)
    return found[1] if found else "unknown"
