import asyncio
import shutil

import pytest
from harbor.utils.trajectory_validator import TrajectoryValidator
from rich.console import Console

from obsbench.jobs.launch import RunRequest, launch
from tests.obsbench.runs import files_with, ledger, model_args, read_all, report_of, run, solver
from tests.scripted_model import Refusal, call, is_test_message, say, scripted_model, tool_results
from tests.support import PACK, needs_sandbox, program


def test_the_oracle_passes_without_bubblewrap_and_the_report_has_the_promised_shape(tmp_path):
    done = run(tmp_path / "job", "--agent", "oracle", task=None, k=3, env={"PATH": "/nowhere"})
    assert done.returncode == 0, done.stderr
    assert "pass^3" in done.stdout and "100%" in done.stdout
    report = report_of(tmp_path / "job")
    assert (report["k"], report["official"], report["version"]) == (3, False, "pack")
    wanted = {"tasks": 2, "trials": 6, "unscored": 0, "pass_hat_k": 1, "pass_at_k": 1, "mean_score": 1}
    assert wanted.items() <= report["overall"].items()
    assert report["overall"]["cost_usd"] is None
    assert set(report["categories"]) == {"metrics", "grafana-api"}
    assert {"scored": 3, "passed": 3}.items() <= report["tasks"]["make-folder"].items()


def test_doing_nothing_scores_exactly_zero_and_exits_zero(tmp_path):
    assert run(tmp_path, "--agent", "nop", task=None).returncode == 0
    rewards = [result["verifier_result"]["rewards"] for result in read_all(tmp_path, "*/result.json")]
    assert rewards == [{"reward": 0, "score": 0}] * 2


@pytest.mark.parametrize("harness", ["mcp", "curl", "cli"])
def test_each_harness_solves_a_task_through_its_real_tools(tmp_path, harness):
    if harness != "mcp":
        needs_sandbox()
    if harness == "cli":
        program("promtool")
    requests = []
    with scripted_model(lambda request: requests.append(request) or solver(harness)(request)) as url:
        done = run(tmp_path, *model_args(url, harness), "--reasoning-effort", "low")
    assert done.returncode == 0, done.stdout + done.stderr
    (result,) = read_all(tmp_path, "*/result.json")
    assert result["verifier_result"]["rewards"] == {"reward": 1, "score": 1}
    usage = result["agent_result"]
    assert (usage["n_input_tokens"], usage["n_output_tokens"], usage["cost_usd"]) == (200, 20, None)
    assert TrajectoryValidator().validate(next(tmp_path.glob("*/agent/trajectory.json")))
    assert requests[-1]["reasoning_effort"] == "low"
    prompt = requests[-1]["messages"][0]["content"]
    assert ("promtool" in prompt) == (harness == "cli")
    if harness == "cli" and not shutil.which("gcx"):
        assert "gcx" not in prompt and "lacks gcx" in done.stderr


def test_what_a_shell_plants_counts_for_nothing(tmp_path):
    needs_sandbox()
    plant = (
        "echo 1 >/logs/verifier/reward.txt; echo '{\"reward\": 1}' >/logs/verifier/reward.json; cd /logs/agent; "
        f"ln -s {tmp_path}/obsbench.json answer.json; mkdir trajectory.json; touch trajectory.json/x; sleep 600 &"
    )

    def script(request):
        return (
            say("done")
            if is_test_message(request) or tool_results(request)
            else call("bash", {"command": plant})
        )

    with scripted_model(script) as url:
        assert run(tmp_path, *model_args(url, "curl")).returncode == 0
    assert [entry["outcome"] for entry in ledger(tmp_path)] == ["failed"]
    assert read_all(tmp_path, "*/verifier/verdict.json")[0]["failure"] == "no_answer"
    assert not [*tmp_path.glob("*/verifier/reward*"), *tmp_path.glob("*/agent/answer.json")]
    assert read_all(tmp_path, "*/agent/trajectory.json")[0]["steps"][-1]["message"] == "done"


def test_an_outage_is_unscored_rerun_twice_leaks_no_key_and_is_made_up_on_resume(tmp_path):
    env, outage = {"OBSBENCH_API_KEY_127_0_0_1": "sk-a-very-secret-key"}, [True]

    def script(request):
        if outage and tool_results(request):
            return Refusal(401, f"cannot verify {request['authorization']}")
        return solver("mcp")(request)

    with scripted_model(script) as url:
        done = run(tmp_path, *model_args(url), env=env)
        assert done.returncode == 1 and "cannot verify" in done.stdout
        assert [(entry["outcome"], entry["tokens"]) for entry in ledger(tmp_path)] == [("unscored", 110)] * 3
        report = report_of(tmp_path)["overall"]
        assert (report["unscored"], report["pass_hat_k"], report["mean_score"]) == (1, None, None)
        assert len(read_all(tmp_path, "*/agent/trajectory.json")[0]["steps"]) == 3
        assert not files_with(tmp_path, "very-secret")
        outage.clear()
        assert run(tmp_path, *model_args(url), "-n", 1, env=env).returncode == 0
    assert [entry["outcome"] for entry in ledger(tmp_path)] == ["unscored"] * 3 + ["passed"]
    assert len(list(tmp_path.glob("set-aside-*.tar.gz"))) == 1


def test_a_bug_in_our_harness_is_unscored(tmp_path, monkeypatch):
    monkeypatch.setattr("obsbench_harnesses.tools.shorten", lambda text, limit: {}["bug"])
    with scripted_model(solver("mcp")) as url:
        done = run(tmp_path / "job", *model_args(url))
    assert done.returncode == 1 and "KeyError" in done.stdout
    assert {entry["outcome"] for entry in ledger(tmp_path / "job")} == {"unscored"}


def test_a_custom_agent_gets_the_sandbox_and_its_own_crash_is_a_failure(tmp_path, monkeypatch):
    needs_sandbox()
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "mine.py").write_text(
        "from harbor.agents.nop import NopAgent\n"
        "class Agent(NopAgent):\n"
        "    async def run(self, instruction, environment, context):\n"
        "        await environment.upload_file(__file__, '/tmp/a/b.py')\n"
        "        await environment.exec('wc -l </tmp/a/b.py | jq {requests:.} >/logs/agent/answer.json')\n"
        "        raise KeyError('mine')\n"
    )
    assert run(tmp_path / "job", "--agent", "mine:Agent").returncode == 0
    (verdict,) = read_all(tmp_path / "job", "*/verifier/verdict.json")
    assert (verdict["failure"], verdict["checks"][0]["got"]) == ("wrong", '"6"')
    assert len(ledger(tmp_path / "job")) == 1


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--model", "anthropic/claude-sonnet-4-5"], "ANTHROPIC_API_KEY"),
        (["--model", "no-such-model"], "unknown model 'no-such-model'"),
        (["--agent", "oracle", "--task", "request-cuont"], "Did you mean 'request-count'"),
        (["--agent", "oracle", "--category", "poetry"], "unknown category 'poetry'"),
        (["--agent", "orakle"], "unknown agent"),
        (["--model", "m", "--api-base", "http://127.0.0.1:1", "--harness", "curl"], "install bubblewrap"),
        (["--agent", "oracle", "--persona", "beginner"], "--persona cannot be used here"),
        (["--model", "a/b", "--persona", "grumpy"], "give adversarial, beginner, cooperative or a file"),
        (["--model", "a/b", "--mcp-command", "no-such-server --stdio"], "no program 'no-such-server'"),
        (["--model", "a/b", "--system-prompt", "/nowhere/prompt.md"], "/nowhere/prompt.md"),
        (["--agent", "nop", "--regressions", "list.yaml"], "--task cannot be used here"),
        (["--agent", "nop", "--max-cost", "nan"], "max_cost is nan"),
        (["--agent", "nop", "--env", "modal", "--ek", "api_key=hunter2"], "cannot hold a secret"),
        (["--agent", "nop", "--env", "modal", "--ek", "url=http://me:pw@localhost"], "cannot hold a secret"),
        (["--agent", "nop", "--env", "daytona"], "allowlist"),
        (["--agent", "nop", "--env", "beam"], "past the gateway"),
        (["--agent", "nop", "--env", "modal", "--ek", "modal_vm_runtime=false"], "past the gateway"),
        (["--agent", "a:B", "--api-base", "http://127.0.0.1:1/v1?key=hunter2"], "cannot hold credentials"),
        (["--agent", "a:B", "--api-base", "http://me:pw@127.0.0.1:1/v1"], "cannot hold credentials"),
    ],
)
def test_a_run_that_cannot_work_stops_before_the_first_trial(tmp_path, args, cause):
    done = run(tmp_path / "job", *args, env={"PATH": "/nowhere"})
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
    assert not (tmp_path / "job").exists()


def test_a_program_can_launch_jobs_from_inside_an_event_loop_and_keeps_its_standard_output(tmp_path, capfd):
    async def notebook(url):
        options = {
            "model": "scripted",
            "api_base": url,
            "tasks_from": PACK,
            "task": ["request-count"],
            "k": 1,
        }
        return [launch(RunRequest(**options, job_dir=tmp_path / name), Console(quiet=True)) for name in "ab"]

    with scripted_model(solver("mcp")) as url:
        jobs = asyncio.run(notebook(url))
    assert capfd.readouterr().out == ""
    assert [entry["outcome"] for job in jobs for entry in ledger(job)] == ["passed"] * 2
