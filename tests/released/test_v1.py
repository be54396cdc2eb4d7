"""What the release of suite v1 wrote still opens. In `v1.tar.xz`, only folder names were changed."""

import gzip
import json
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from obsbench_environment.wire import Request
from obsbench_language.errors import TaskError
from obsbench_tasks.catalog import select
from obsbench_tasks.instance import Instance
from obsbench_tasks.released import release
from obsbench_verifiers.checks.panel import Panel
from tests.obsbench.runs import command, report_of


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("v1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def no_worlds(monkeypatch):
    monkeypatch.setattr(
        "obsbench_tasks.instance.world_stores", lambda *world: pytest.fail("a world was drawn")
    )


def edit(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))


@pytest.mark.parametrize(("job", "trials"), [("official", 4), ("seed-5", 2), ("half-right", 1)])
def test_a_job_reports_and_regrades_as_it_did(stored, no_worlds, job, trials):
    assert report_of(stored / job)["version"] == "v1"
    done = command("regrade", stored / job)
    assert done.stdout == f"{trials} scored trials: 0 changed, 0 could not be regraded.\n", done.stderr
    assert command("report", stored / job, "--html", stored / "report.html").returncode == 0


def test_partial_credit_keeps_the_rule_of_its_version(stored):
    assert report_of(stored / "half-right")["overall"]["mean_score"] == 0.5


@pytest.mark.parametrize(("job", "task"), [("official", "slowest-route"), ("seed-5", "error-page")])
def test_regrading_reads_the_answer_again_and_runs_no_check_from_the_folder(stored, job, task):
    (verifier,) = (stored / job).glob(f"{task}__*/verifier")
    evidence = json.loads(gzip.decompress((verifier / "evidence.json.gz").read_bytes()))
    evidence["claim"] = {"final_message": "I forget."}
    (verifier / "evidence.json.gz").write_bytes(gzip.compress(json.dumps(evidence).encode()))
    always = [{"state": {"that": "anything", "find": "1", "test": "true"}}]
    edit(verifier / "instance.json", lambda instance: instance["rubric"].update(checks=always))
    assert "passed with 1, now failed with 0" in command("regrade", stored / job).stdout


def test_an_earlier_result_stands_only_where_a_newer_check_lacks_evidence(stored, monkeypatch):
    (verdict,) = (stored / "official").glob("add-route-traffic__*/verifier/verdict.json")
    monkeypatch.setattr(Panel, "judge", lambda self, case: case.probe(("healthy", 77))(Request.get("/new")))
    monkeypatch.setattr(Panel, "revision", 99)
    assert "0 changed, 0 could not" in command("regrade", stored / "official").stdout
    edit(verdict, lambda old: [check.update(revision=99) for check in old["checks"]])
    assert "the evidence has no reply" in command("regrade", stored / "official").stdout


def test_a_packs_job_regrades_with_its_checks_as_they_are_now(stored):
    regrade = ("regrade", stored / "pack-job", "--tasks-from", stored / "pack")
    assert "2 scored trials: 0 changed, 0 could not" in command(*regrade).stdout
    task = stored / "pack" / "metrics" / "our-slowest-route.yaml"
    task.write_text(task.read_text() + "checks: [{close: {id: more, got: p95, want: 99, within: 1}}]\n")
    assert "now failed" in command(*regrade).stdout
    task.write_text(task.read_text() + "prompt: Another question.\n")
    assert "not what this task shows now" in command(*regrade).stdout


def test_a_pack_of_format_1_includes_the_files_that_it_was_written_for(stored):
    (task,) = select(["our-slowest-route"], folder=stored / "pack")
    frozen = Instance.model_validate_json(release("v1").instance("slowest-route")).rubric
    assert task.format == 1 and list(task.checks) == list(frozen.checks)
    done = command("tasks", "check", "--tasks-from", stored / "pack")
    assert "Tasks proven: 2 of 2" in done.stdout, done.stdout


def test_a_task_of_format_2_says_so_itself(stored):
    (stored / "pack" / "metrics" / "_part.yaml").write_text("format: 2")
    (stored / "pack" / "metrics" / "new.yaml").write_text("include: [slowest-route, _part]")
    with pytest.raises(TaskError, match="Add `format: 2`"):
        select(["new"], folder=stored / "pack")


def test_a_submission_validates_and_builds_under_its_own_version(stored, no_worlds):
    (submission,) = stored.glob("dataset/submissions/obsbench/v1/*")
    assert "pass^3 100%" in command("leaderboard", "validate", submission).stdout
    assert command("leaderboard", "build", stored / "dataset", "--out", stored / "out").returncode == 0
    board = pd.read_parquet(stored / "out" / "dataset" / "data" / "leaderboard.parquet")
    assert set(board["version"]) == {"v1"} and set(board["pass_hat_k"]) == {1}


def test_every_official_instance_is_there():
    frozen = release("v1")
    drawn = {
        name: Instance.model_validate_json(frozen.instance(name)) for name in frozen.manifest["instances"]
    }
    assert len(drawn) == 140 and {(one.version, one.seed) for one in drawn.values()} == {("v1", 9000000001)}
