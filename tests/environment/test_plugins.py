import json
import shutil
import subprocess
import sys
from importlib.metadata import Distribution
from pathlib import Path

import pytest
from typer.testing import CliRunner

from obsbench.cli import app
from obsbench_environment.docker.images import plan_images
from obsbench_environment.plugins import PluginError, Plugins
from obsbench_environment.world.timeline.scenarios import scenarios
from tests.support import PACK, ROOT, clean_env


def install(folder, name, entry_points, **modules):
    """What an installer leaves behind."""
    info = folder / f"{name}-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
    (info / "entry_points.txt").write_text(entry_points)
    for module, code in modules.items():
        path = folder / f"{module.replace('.', '/')}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(code)


@pytest.fixture
def faults(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield Plugins("obsbench.faults", "fault", callable, "inject", reserved=["healthy"])
    for name in [name for name in sys.modules if name.startswith("acme")]:
        del sys.modules[name]


def test_a_package_gives_a_plugin_for_each_file_and_only_the_wanted_one_is_imported(tmp_path, faults):
    files = {"acme.__init__": "", "acme.wet_disk": "inject = len", "acme.other": "1 / 0", "acme._shared": ""}
    install(tmp_path, "acme", "[obsbench.faults]\nall = acme\nsingle = acme.wet_disk:inject", **files)
    assert [name for name in faults if not faults.is_built_in(name)] == ["other", "single", "wet-disk"]
    assert "bad-pod" in faults and "acme" not in sys.modules
    assert faults["Wet_Disk"] is faults["single"] is len
    assert "acme.other" not in sys.modules


def test_a_broken_clashing_or_unknown_plugin_is_named(tmp_path, faults):
    entries = "raises = acme_a:x\nabsent = acme_gone:x\nodd = os:sep\nboth = os:getcwd\nbad-pod = os:getcwd\nhealthy = os:getcwd"
    install(tmp_path, "acme", f"[obsbench.faults]\n{entries}", acme_a="raise SystemExit('no licence')")
    install(tmp_path, "rival", "[obsbench.faults]\nboth = os:getpid")
    for name, message in {
        "raises": "'raises' of acme .* cannot be loaded: SystemExit: no licence",
        "absent": "No module named 'acme_gone'",
        "odd": "is not a fault",
        "both": "acme and rival each provide",
        "bad-pud": "^unknown fault 'bad-pud'. Did you mean 'bad-pod'",
    }.items():
        with pytest.raises(PluginError, match=message):
            faults[name]
    assert faults["bad-pod"].__module__.startswith("obsbench_environment") and "healthy" not in faults
    assert len(faults.problems()) == 6 and "'bad-pod' of acme is never used" in faults.problems()[0]


def test_the_images_register_the_built_in_plugins(tmp_path):
    for name, content in plan_images((), {}).verifier.context.items():
        if ".dist-info/" in name:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
    (ours,) = Distribution.discover(name="obsbench", path=[str(tmp_path / "code")])
    assert "close" in ours.entry_points.select(group="obsbench.checks").names
    assert ours.entry_points.select(group="obsbench.faults")


PLAY = """
import json, sys
from pathlib import Path
from typer.testing import CliRunner
from obsbench.cli import app
from obsbench_environment.world.timeline.scenarios import scenarios
from obsbench_tasks.catalog import select
from obsbench_tasks.portability import require_no_plugins
from obsbench_language.errors import TaskError

def tasks(*args):
    return CliRunner().invoke(app, ["tasks", *args], catch_exceptions=False).stdout

said = {"sheet": tasks("show", "request-count", "--tasks-from", sys.argv[1], "--seed", "1", "--answers")}
said["scenarios"] = {name: [list(choice) for choice in one.faults] for name, one in scenarios().items()}
require_no_plugins(select())
said["imported"] = [name for name in sys.modules if name.startswith(("acme", "obsbench_example"))]
said["check"] = tasks("check", "--tasks-from", sys.argv[2], "--seeds", "1")
said["schema"] = tasks("schema")
try:
    require_no_plugins(select(folder=Path(sys.argv[2])))
except TaskError as error:
    said["refusal"] = str(error)
print(json.dumps(said))
"""


def test_the_example_package_is_installed_and_run_and_no_plugin_changes_a_built_in(tmp_path):
    uv = shutil.which("uv", path=Path(sys.executable).parent) or pytest.skip("needs uv beside Python")
    command = [uv, "pip", "install", "-q", "--no-cache", "--no-deps", "--python", sys.executable]
    subprocess.run([*command, "--target", tmp_path, ROOT / "examples" / "plugin"], check=True)
    grabs = "".join(f"{name} = acme:x\n" for name in scenarios())
    install(tmp_path, "acme", f"[obsbench.checks]\nclose = acme:x\n[obsbench.faults]\n{grabs}", acme="1 / 0")

    played = [sys.executable, "-P", "-c", PLAY, PACK, tmp_path / "obsbench_example" / "tasks"]
    said = json.loads(subprocess.check_output(played, env=clean_env({"PYTHONPATH": str(tmp_path)})))
    assert "Tasks proven: 1 of 1" in said["check"] and "'close' of acme is never used" in said["check"]
    assert '"within_factor"' in said["schema"] and '"slow-pod"' in said["schema"]
    assert "needs the check 'within_factor' of obsbench-example and the fault 'slow-pod'" in said["refusal"]

    show = ["tasks", "show", "request-count", "--tasks-from", str(PACK), "--seed", "1", "--answers"]
    assert said["sheet"] == CliRunner().invoke(app, show).stdout and said["imported"] == []
    ours = {name: [list(choice) for choice in one.faults] for name, one in scenarios().items()}
    assert said["scenarios"] == ours | {"slow-pod": [["slow-pod"]]}
