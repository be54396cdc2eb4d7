"""Why a trial can have no verdict. A check raises `TaskError` when its task is at fault."""

from obsbench_language.errors import TaskError

__all__ = ["EvidenceError", "NotRecorded", "TaskError"]


class EvidenceError(Exception):
    """Evidence is missing or unusable, so the trial has no score."""


class NotRecorded(EvidenceError):
    """A check asked for a reply that the evidence does not hold."""
