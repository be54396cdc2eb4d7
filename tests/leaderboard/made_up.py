"""Job folders with chosen outcomes, in the shape that a run leaves."""

import json

TIMING = {"started_at": "2024-01-01T00:00:00Z", "finished_at": "2024-01-01T00:00:10Z"}


def make_job(folder, outcomes, k=3, cost=0.5, **settings):
    """`outcomes` maps `category/task` to one letter a trial: Passed, Wrong, Abstained, Unscored, Corrupt."""
    folder.mkdir(exist_ok=True)
    tasks = {}
    for name, letters in outcomes.items():
        category, task = name.split("/")
        twin = task.removeprefix("not-") if task.startswith("not-") else None
        tasks[task] = {"category": category, "tags": ["negative" if twin else "easy"], "twin": twin}
        for number, letter in enumerate(letters):
            trial = folder / f"{task}__{number}"
            (trial / "verifier").mkdir(parents=True)
            result = {
                "task_name": f"obsbench/{task}",
                "reward_valid": letter != "U",
                "verifier_result": {
                    "rewards": {"reward": int(letter == "P"), "score": {"W": 0.5, "A": 0}.get(letter, 1)}
                },
                "exception_info": {"exception_type": "Unscored", "exception_message": "=cmd()"}
                if letter == "U"
                else None,
                "agent_result": {
                    "n_input_tokens": 90,
                    "n_output_tokens": 10,
                    "cost_usd": cost,
                    "metadata": {"steps": 4},
                },
                "agent_execution": TIMING,
            }
            (trial / "result.json").write_text(json.dumps(result)[: 20 if letter == "C" else None])
            verdict = {
                "failure": {"W": "wrong", "A": "abstained"}.get(letter),
                "unsupported": int(letter == "A"),
            }
            (trial / "verifier" / "verdict.json").write_text(json.dumps(verdict))
    stored = {"format": 1, "version": "v1", "seed": 1, "k": k, "tasks": tasks, "unofficial": [], **settings}
    (folder / "obsbench.json").write_text(json.dumps(stored))
    return folder
