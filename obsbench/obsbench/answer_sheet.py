"""What `tasks show --answers` prints."""

from collections.abc import Iterator

from obsbench.episode import Episode, open_stack
from obsbench.play import describe
from obsbench_language.errors import TaskError
from obsbench_tasks.format import Task
from obsbench_tasks.instance import Instance
from obsbench_tasks.proof import applicable
from obsbench_tasks.solving import program_of
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.evidence import Claim
from obsbench_verifiers.grading import with_facts


def answer_sheet(task: Task, instance: Instance) -> Iterator[str]:
    """For a task's author: the hidden values, and each script's answer and verdict."""
    yield f"scenario {instance.scenario}, draw {instance.draw}"
    yield from (f"redrawn: {reason}" for reason in instance.redraws)
    with open_stack(instance) as stack:
        stack.shut_out_agent()
        names = with_facts(instance.rubric, stack.admin)
    yield from (f"{name} = {quote(names[name])}" for name in (*task.vars, *task.facts))
    for name in applicable(task, (*task.solutions, *task.mistakes), instance):
        with Episode(instance) as episode:
            try:
                answer = program_of(task, name, instance).run(episode)
            except TaskError as error:
                yield f"\n{name}: {error}"
                continue
            verdict, _ = episode.finish(Claim(answer_file=answer))
        kind = "solution" if name in task.solutions else "mistake"
        yield f"\n{kind} {name}: {answer}\n{describe(verdict)}"
