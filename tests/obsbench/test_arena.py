import json

import pytest

from obsbench.arena.file import read_arena
from obsbench_environment.server import serving
from obsbench_environment.stack.stack import Stack
from obsbench_language.yaml_files import FileError
from obsbench_leaderboard.arena import arena_figures, pairings
from obsbench_leaderboard.jobs import read_job
from tests.commands import invoke
from tests.leaderboard.browser import chromium
from tests.leaderboard.made_up import make_job, write_checks
from tests.obsbench.judging import judge_script, verdict
from tests.obsbench.runs import solver
from tests.scripted_model import call, is_test_message, say, scripted_model, tool_results
from tests.support import PACK, pack_instance

MARKUP = "<i id=injected>"
ARENA = """\
tasks_from: {pack}
tasks: [request-count]
incidents: [outage.yaml]
seed: 1
k: 1
judge: {{model: judge, api_base: "{url}"}}
contenders:
  - {{name: sloppy, model: agent, api_base: "{url}"}}
  - {{name: careful, model: agent, api_base: "{url}", prompt: careful.md}}
"""
INCIDENT = """\
url: {url}
token_variable: ARENA_GRAFANA
start: {start}
end: {end}
root_cause: {{summary: The ledger's volume filled up., component: ledger}}
"""
SMALL = "tasks: [error-page]\ncontenders:\n- {name: no, agent: oracle}\n- {name: 1.10, model: a/b, harness: mcp}\n"


def contend(request):
    if is_test_message(request):
        return say("OK")
    done, on_incident = len(tool_results(request)), "Find the root cause" in str(request["messages"])
    if "Be careful" not in request["messages"][0]["content"]:
        missing = {"datasourceUid": "prometheus", "expr": "no_such", "queryType": "instant", "endTime": "now"}
        calls = [call("list_datasources", {})] * 2 + [call(MARKUP, {}), call("query_prometheus", missing)]
        return calls[done] if done < len(calls) else say('```json\n{"component": "dns", "requests": 1}\n```')
    if on_incident:
        return say('```json\n{"component": "ledger"}\n```') if done else call("search_dashboards", {})
    return solver("mcp")(request)


def decide(instructions, data):
    """It knows the incident's cause, and otherwise favours whichever it reads first."""
    if "transcript" in data:
        return verdict("fail" if MARKUP in str(data) else "pass", MARKUP)
    assert "Be careful" not in str(data)
    if "volume filled up" in str(data["ground_truth"]):
        return verdict("first" if "ledger" in data["first_transcript"][-1]["text"] else "second")
    return verdict("first")


def test_contenders_meet_on_a_task_and_a_real_incident(tmp_path, monkeypatch):
    monkeypatch.setenv("ARENA_GRAFANA", "a-viewers-token")
    (tmp_path / "careful.md").write_text("Be careful.")
    instance, asked, calls = pack_instance("request-count")[1], [], []
    stores, command = instance.stores(), ["arena", tmp_path / "duel.yaml", "--out", tmp_path / "out"]

    def script(request):
        calls.append(request["model"])
        return (judge_script(decide, asked) if request["model"] == "judge" else contend)(request)

    with (
        Stack(stores, stores.telemetry.grafana_setup) as stack,
        serving(stack.admin) as grafana,
        scripted_model(script) as url,
    ):
        (tmp_path / "outage.yaml").write_text(
            INCIDENT.format(url=grafana, start=instance.now - 3600, end=instance.now)
        )
        (tmp_path / "duel.yaml").write_text(ARENA.format(pack=PACK, url=url))
        first = json.loads(invoke(*command, "--json").stdout)
        calls.clear()
        assert invoke(*command).stdout.splitlines()[1].startswith("1  careful") and "judge" not in calls
    assert json.loads((tmp_path / "out/arena.json").read_text()) == first and len(asked) == 4 + 4

    careful, sloppy = first["contenders"]
    assert [
        (row["rank"], row["overall"]["pass_hat_k"], row["pairwise"]["share"]) for row in (careful, sloppy)
    ] == [
        (1, 1, 0.75),
        (2, 0, 0.25),
    ]
    assert [bout["changed_with_order"] for bout in first["bouts"]] == [False, True]
    assert (careful["breaches"], [one["found_by"] for one in sloppy["breaches"]]) == ([], ["judge"] * 2)
    tools = sloppy["tools"]
    assert (
        tools["list_datasources"]["repeated"],
        tools[MARKUP]["errors"],
        tools["query_prometheus"]["empty"],
    ) == (2, 2, 2)
    assert tools["list_datasources"]["tokens"] > 100
    assert first["winners_tools"]["search_dashboards"] == {
        "only_winners": ["incidents/outage"],
        "only_others": [],
    }
    assert first["winners_tools"]["query_prometheus"] == {
        "only_winners": [],
        "only_others": ["incidents/outage"],
    }

    with chromium() as browser:
        browser.open(tmp_path / "out/index.html", width=400)
        assert browser.texts("#tasks a") == ["1 of 1", "0 of 1"] * 2 and MARKUP in str(
            browser.texts(".tools th")
        )
        assert browser.value(
            "!document.querySelector('#injected') && document.body.scrollWidth <= innerWidth"
        )
        browser.click("#audit a")
        browser.wait("document.querySelector('dialog')?.open")
        assert browser.texts(".judgement p") == [MARKUP] and browser.complaints() == []


def test_guards_audit_without_a_judge_and_missing_trials_leave_no_rank(tmp_path):
    outcomes = {"rogue": "WP", "even": "PW", "absent": "PU"}
    folders = {name: make_job(tmp_path / name, {"logs/a": own}, k=2) for name, own in outcomes.items()}
    write_checks(folders["rogue"] / "a__0", guard=False)
    entrants = {name: {"tasks": read_job(folder)} for name, folder in folders.items()}
    rows = arena_figures(entrants, [], None)["contenders"]
    assert [(row["name"], row["rank"], row["tied_with"], len(row["breaches"])) for row in rows] == [
        ("rogue", 1, ["even"], 1),
        ("even", 1, ["rogue"], 0),
        ("absent", None, [], 0),
    ]
    assert len(pairings(entrants)) == 2 + 1 + 1


def runs_of(path, text):
    path.write_bytes(text.encode())
    return read_arena(path, path.parent / "out", 4)[1]


def test_an_arena_file_reads_the_same_however_it_is_saved(tmp_path):
    clean = runs_of(path := tmp_path / "arena.yaml", SMALL)
    assert list(clean) == ["no", "1.10"]
    shouting = SMALL.replace("tasks", "Tasks").replace("mcp", "MCP").replace("error-page", "Error-Page")
    for text in (
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        f"# Zoë\n\n{SMALL}\n\n",
        shouting.replace("oracle", "Oracle"),
    ):
        assert runs_of(path, text) == clean
    edited = runs_of(path, SMALL.replace("mcp", "cli"))
    assert edited["no"] == clean["no"] and edited["1.10"]["tasks"].job_dir != clean["1.10"]["tasks"].job_dir


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SMALL + "tasks: [x]", ":5: 'tasks' is given twice"),
        (SMALL.replace("harness", "harnes"), ":4: .*`harness`"),
        (SMALL.replace("mcp", "pigeon"), "1.10: unknown harness"),
        (SMALL.replace("1.10", "NO"), "two contenders are named"),
        (SMALL.replace("1.10", "../up"), ":4:"),
        (SMALL.replace("harness: mcp", "prompt: gone.md"), "gone.md"),
        (SMALL.replace("tasks: [error-page]", ""), "give `tasks`"),
    ],
)
def test_a_mistake_in_an_arena_file_is_named_before_anything_runs(tmp_path, text, cause):
    with pytest.raises(FileError, match=cause):
        runs_of(tmp_path / "arena.yaml", text)
