"""Makes a task's solutions and mistakes ready to run, whether they are steps or Python."""

from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance
from obsbench_tasks.solving.functions import PythonProgram
from obsbench_tasks.solving.steps import StepProgram

type Program = StepProgram | PythonProgram


def program_of(task: Task, name: str, instance: Instance) -> Program:
    """It holds nothing of the instance but what the instruction shows."""
    script = task.script(name)
    if script.python:
        return PythonProgram.of(task, name, instance.shown, instance.rubric.form)
    return StepProgram.compile(script, instance.shown)
