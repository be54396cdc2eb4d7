"""What tests need from outside the checkout. Each helper skips the test when its thing is absent."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the reference data in ../shared/{name}")
    return path


def program(name):
    path = shutil.which(name)
    if path is None:
        pytest.skip(f"needs {name} on PATH")
    return path


PACK = ROOT / "tests" / "pack"
OBSBENCH = [sys.executable, "-P", "-m", "obsbench"]


def obsbench(*args, env=None, cwd=None):
    """Runs the command as a user would, without the keys of whoever runs the tests."""
    return subprocess.run(
        [*OBSBENCH, *map(str, args)], capture_output=True, text=True, env=clean_env(env), cwd=cwd, timeout=500
    )


def clean_env(extra=None):
    return {
        **{k: v for k, v in os.environ.items() if "API_KEY" not in k and "AUTH_TOKEN" not in k},
        **(extra or {}),
    }


def needs_sandbox():
    from obsbench_environment.sandbox.bubblewrap import SandboxError, check_sandbox

    try:
        check_sandbox()
    except SandboxError as error:
        pytest.skip(str(error))


def pack_instance(task_id, seed=1):
    from obsbench_tasks.catalog import select
    from obsbench_tasks.instance import draw_instance

    (task,) = select([task_id], folder=PACK)
    return task, draw_instance(task, seed)
