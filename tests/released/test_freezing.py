import pytest

from obsbench import manifest
from obsbench.freezing import freeze
from obsbench_language.errors import TaskError
from obsbench_tasks import released
from obsbench_tasks.catalog import BUILT_IN, OFFICIAL_SEED, VERSION, load, select
from obsbench_tasks.instance import Instance, draw_instance
from tests.commands import invoke


@pytest.fixture(scope="module")
def tasks():
    return select(["slowest-route", "self-time"])


@pytest.fixture
def stated(tasks):
    return {**manifest.rules(), "instances": manifest.entries(tasks)}


def test_a_frozen_suite_gives_back_its_manifest_instances_and_files(tasks, stated, tmp_path, monkeypatch):
    monkeypatch.setattr(released, "FOLDER", tmp_path)
    monkeypatch.setattr(manifest, "read", lambda: stated)
    monkeypatch.setattr("obsbench.cli.tasks.chosen_tasks", lambda ids: tasks)
    invoke("tasks", "freeze")
    monkeypatch.setitem(released.ARCHIVES, VERSION, tmp_path / f"{VERSION}.zip")
    frozen = released.Release(VERSION)
    assert frozen.manifest == stated
    for task in tasks:
        stored = Instance.model_validate_json(frozen.instance(task.id))
        assert stored.rubric.model_dump_json() == draw_instance(task, OFFICIAL_SEED).rubric.model_dump_json()
        assert stored.digest() == stated["instances"][task.id]["digest"]
        assert load(frozen.tasks / task.category / f"{task.id}.yaml") == task
    code = "traces/self_time.py"
    assert (frozen.tasks / code).read_bytes() == (BUILT_IN / code).read_bytes()


def test_a_suite_that_has_left_its_manifest_is_not_frozen(tasks, stated, tmp_path):
    archive = tmp_path / "v9.zip"
    with pytest.raises(TaskError, match=f"differ from the manifest: {tasks[1].id}\\."):
        freeze(stated, tasks[:1], BUILT_IN, archive)
    stated["instances"]["self-time"]["digest"] = "0"
    with pytest.raises(TaskError, match=r"differ from the manifest: self-time\."):
        freeze(stated, tasks, BUILT_IN, archive)
    assert not archive.exists()


def test_an_archive_is_never_replaced(tasks, stated, tmp_path):
    (archive := tmp_path / "v9.zip").write_text("frozen")
    with pytest.raises(TaskError, match="does not change"):
        freeze(stated, tasks, BUILT_IN, archive)
    assert archive.read_text() == "frozen"
