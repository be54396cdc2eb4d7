class TaskError(Exception):
    """A task is written wrongly, or its reference answer cannot be had. Never the agent's fault."""


class MissingValue(TaskError):
    """A template asked for something that this world lacks. While drawing, that means a redraw."""


class EvidenceError(Exception):
    """Evidence is missing or unusable, so the trial has no score."""
