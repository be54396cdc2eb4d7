"""Grades stored evidence again with today's checks. It starts no server and calls no model."""

import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from obsbench.jobs.folder import write_whole
from obsbench_leaderboard.jobs import Job
from obsbench_leaderboard.report import SCORED
from obsbench_tasks.format import Task
from obsbench_tasks.instance import draw_instance, scenario_of
from obsbench_verifiers.errors import EvidenceError, TaskError
from obsbench_verifiers.evidence import Evidence
from obsbench_verifiers.grading import grade
from obsbench_verifiers.verdict import Verdict


@dataclass(frozen=True)
class Regraded:
    """`verdict` is None when `problem` says why the trial could not be graded again."""

    trial: str
    was_passed: bool
    was_score: float
    verdict: Verdict | None = None
    problem: str | None = None

    @property
    def changed(self) -> bool:
        return self.verdict is not None and (self.verdict.passed, self.verdict.score) != (
            self.was_passed,
            self.was_score,
        )


def regrade(job: Job, tasks: Mapping[str, Task]) -> Iterator[Regraded]:
    """Writes nothing. Instances are drawn afresh, so no template or check from the job's folder is run."""
    seed, scored = job.settings["seed"], job.trials[job.trials["status"].isin(SCORED)]
    by_task = {str(task): rows.to_dict("records") for task, rows in scored.groupby("task")}
    for name in sorted(by_task, key=lambda name: scenario_of(tasks[name], seed) if name in tasks else ""):
        instance = draw_instance(tasks[name], seed) if name in tasks else None
        for row in by_task[name]:
            was = (row["trial"], row["status"] == "passed", row["score"])
            try:
                if instance is None:
                    raise TaskError(f"there is no task {name}; a private pack needs --tasks-from")
                if row["digest"] != instance.digest():
                    raise TaskError("what the agent saw is not what this task shows now")
                evidence = Evidence.load(job.folder / row["trial"] / "verifier" / "evidence.json.gz")
                yield Regraded(*was, verdict=grade(instance.rubric, evidence))
            except (EvidenceError, TaskError) as error:
                yield Regraded(*was, problem=str(error))


def store(trial: Path, verdict: Verdict) -> None:
    """Keeps the earlier verdict beside the new one. Harbor's result goes last, so a crash repeats this."""
    path = trial / "verifier" / "verdict.json"
    earlier = json.loads(path.read_bytes())
    if (revised := earlier | verdict.model_dump(mode="json")) != earlier:
        shutil.copyfile(
            path, path.with_name(f"verdict-{len(list(path.parent.glob('verdict-*.json'))) + 1}.json")
        )
        write_whole(path, json.dumps(revised, indent=1))
    result = json.loads((trial / "result.json").read_bytes())
    result["verifier_result"]["rewards"] = verdict.rewards
    write_whole(trial / "result.json", json.dumps(result, indent=4))
