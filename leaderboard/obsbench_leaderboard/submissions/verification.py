"""A maintainer's rerun on a private seed. Only its count of passes for each task is ever stored."""

from dataclasses import asdict
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from obsbench_leaderboard.report import task_totals
from obsbench_leaderboard.submissions.layout import SubmissionError, refuse
from obsbench_leaderboard.submissions.validation import Submission, Suites, check_job, validate

# Outside `submissions/`, which is all that a pull request may touch.
VERIFICATIONS = "verifications/obsbench"


class Verification(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal[1] = 1
    passed: dict[str, NonNegativeInt]


def verify(folder: Path, rerun: Path, suites: Suites) -> tuple[Submission, Verification, Path]:
    """Writes the record into the repository that holds the submission."""
    submission = validate(folder, suites, errata=True)
    checked = check_job(rerun, suites, private_seed=True)
    theirs, ours = asdict(submission.identity), asdict(checked.identity)
    refuse(
        f"the rerun's {name} is {ours[name]}, and the submission's is {theirs[name]}"
        for name in theirs
        if theirs[name] != ours[name]
    )
    totals = task_totals(checked.job)
    verification = Verification(passed={task: int(totals[task]["passed"]) for task in sorted(totals)})
    path = _path(folder.resolve().parents[3], submission)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(verification.model_dump_json(indent=1) + "\n", "utf-8")
    return submission, verification, path


def read_verification(root: Path, submission: Submission) -> Verification | None:
    if not (path := _path(root, submission)).exists():
        return None
    try:
        found = Verification.model_validate_json(path.read_bytes())
    except ValueError as error:
        raise SubmissionError(f"{path} cannot be read: {error}") from None
    if found.passed.keys() != submission.job.tasks.keys() or max(found.passed.values()) > submission.job.k:
        raise SubmissionError(f"{path} is not of this submission's tasks and trials")
    return found


def _path(root: Path, submission: Submission) -> Path:
    return root / VERIFICATIONS / submission.identity.version / f"{submission.identity.name}.json"
