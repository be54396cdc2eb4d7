import json
import shutil

from obsbench.jobs.cases import pack_version
from obsbench_tasks.catalog import BUILT_IN
from obsbench_tasks.sources import VERSION
from tests.obsbench.runs import command, read_all, report_of, run
from tests.support import PACK


def test_a_changed_check_regrades_stored_evidence_and_keeps_the_earlier_verdict(tmp_path):
    job, task = tmp_path / "job", shutil.copytree(PACK, tmp_path / "pack") / "metrics" / "request-count.yaml"
    assert run(job, "--agent", "oracle").returncode == 0

    def regrade(old, new):
        task.write_text(task.read_text().replace(old, new))
        return command("regrade", job, "--tasks-from", tmp_path / "pack")

    assert "passed with 1, now failed with 0" in regrade("{{ total }}", "{{ total * 2 }}").stdout
    assert [verdict["passed"] for verdict in read_all(job, "*/verifier/verdict*.json")] == [True, False]
    assert report_of(job)["overall"]["pass_hat_k"] == 0
    refused = regrade("How many", "How few")
    assert refused.returncode == 1 and "not what this task shows now" in refused.stdout


def test_a_pack_and_the_built_in_tasks_never_grade_each_others_jobs(tmp_path):
    """A pack may copy a built-in task and change only its checks, which no digest notices."""
    job, settings = tmp_path / "job", tmp_path / "job" / "obsbench.json"
    assert run(job, "--agent", "nop").returncode == 0
    for option in ([], ["--tasks-from", BUILT_IN]):
        refused = command("regrade", job, *option)
        assert refused.returncode == 2 and "give that pack's folder" in refused.stderr
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"version": VERSION}))
    refused = command("regrade", job, "--tasks-from", PACK)
    assert refused.returncode == 2 and "leave out --tasks-from" in refused.stderr


def test_a_pack_never_passes_for_a_version_or_for_real_incidents(tmp_path):
    names = [pack_version(tmp_path / "team" / name) for name in ("v1", "incidents", "mine")]
    assert names == ["team-v1", "team-incidents", "mine"]
