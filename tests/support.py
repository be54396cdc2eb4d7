"""What tests need from outside the checkout. Each helper skips the test when its thing is absent."""

import shutil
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
