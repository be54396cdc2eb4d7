import pytest

from obsbench.episode import Episode
from obsbench.rehearsal import Rehearsal
from obsbench_tasks.catalog import select
from obsbench_tasks.instance import draw_instance
from obsbench_tasks.proof import applicable
from obsbench_tasks.solving import program_of
from obsbench_verifiers.evidence import Claim
from obsbench_verifiers.grading import grade
from tests.support import PACK


def verdicts(task, instance, opened):
    for name in applicable(task, (*task.solutions, *task.mistakes), instance):
        with opened() as episode:
            claim = Claim(answer_file=program_of(task, name, instance).run(episode))
            evidence = episode.collect().model_copy(update={"claim": claim})
        yield grade(instance.rubric, evidence)


@pytest.mark.parametrize("task", [*select(folder=PACK), *select(["backlog-stat"])], ids=lambda task: task.id)
def test_rehearsals_that_share_replies_give_the_verdicts_of_real_episodes(task):
    instance, known = draw_instance(task, 1), {}
    real = list(verdicts(task, instance, lambda: Episode(instance)))
    assert list(verdicts(task, instance, lambda: Rehearsal(instance, known))) == real
    assert {verdict.passed for verdict in real} == {True, False}
