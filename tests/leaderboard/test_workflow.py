"""The workflow's step that fetches a pull request, run on a local repository."""

import os
import subprocess

import pytest
import yaml

from tests.support import ROOT, program

JOBS = yaml.safe_load((ROOT / ".github/workflows/leaderboard.yml").read_text())["jobs"]
FOLDER = "submissions/obsbench/v1/agent__model"


def test_only_publishing_has_a_secret():
    assert [name for name, job in JOBS.items() if "secrets." in str(job) or "environment" in job] == [
        "publish"
    ]


@pytest.mark.parametrize(
    ("paths", "accepted"),
    [
        ([f"{FOLDER}/metadata.yaml", f"{FOLDER}/job/ledger.jsonl"], True),
        ([f"{FOLDER}/metadata.yaml", "verifications/obsbench/v1/agent__model.json"], False),
        ([f"{FOLDER}/metadata.yaml", f"{FOLDER}-2/metadata.yaml"], False),
        (["submissions/obsbench/v1/two\nlines/metadata.yaml"], False),
        ([FOLDER], False),
        ([], False),
    ],
)
def test_a_pull_request_may_change_one_submission_and_nothing_else(tmp_path, paths, accepted):
    hub = tmp_path / "hub"
    hub.mkdir()

    def git(*args):
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        subprocess.run([program("git"), *settings, *args], cwd=hub, check=True, capture_output=True)

    def commit(*names):
        for name in names:
            (hub / name).parent.mkdir(parents=True, exist_ok=True)
            (hub / name).write_text(name)
        git("add", ".")
        git("commit", "--allow-empty", "-m", "Change")

    git("init", "-b", "main")
    commit("README.md")
    git("checkout", "--detach")
    commit(*paths)
    git("update-ref", "refs/pr/7", "HEAD")
    git("checkout", "main")
    commit("data/merged-meanwhile")

    (script,) = (step["run"] for step in JOBS["validate"]["steps"] if step.get("id") == "fetch")
    places = {"DATASET_URL": hub, "RUNNER_TEMP": tmp_path, "GITHUB_OUTPUT": tmp_path / "output"}
    env = {"PATH": os.environ["PATH"], "NUMBER": "7", "GITHUB_STEP_SUMMARY": os.devnull, **places}
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], env=env, capture_output=True, text=True)
    assert (done.returncode == 0, "::error::" not in done.stdout) == (accepted, accepted), done.stderr
    assert (tmp_path / "dataset" / FOLDER).exists() == accepted
    if accepted:
        assert (tmp_path / "output").read_text() == f"folder={FOLDER}\n"
