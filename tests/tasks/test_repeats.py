"""`each` and `some_of`, with which a task's starting state differs in size from seed to seed."""

import pytest

from obsbench_language.errors import MissingValue
from obsbench_language.templates import render
from obsbench_tasks.catalog import select
from obsbench_tasks.instance import draw_instance
from tests.tasks.packs import GOOD, problems, write_pack

NOTE = "post: /api/annotations, body: {text: 'note {{ item }}'}"


def test_a_call_and_a_permission_are_made_for_each_item(tmp_path):
    more = f"""
setup: [{{each: "{{{{ range(2) }}}}", {NOTE}}}, {{each: [], {NOTE}}}]
may_change: [{{Each: [a, b], kind: annotation, text: "{{{{ item }}}}"}}]
"""
    (task,) = select(folder=write_pack(tmp_path, GOOD, GOOD + more))
    instance = draw_instance(task, 1)
    assert [call["body"]["text"] for call in instance.setup] == ["note 0", "note 1"]
    assert [one.text for one in instance.rubric.may_change] == ["a", "b"]


@pytest.mark.parametrize(
    ("calls", "problem"),
    [
        (f"{{each: '{{{{ range(101) }}}}', {NOTE}}}", "setup.0.each: it must give a list of at most 100"),
        (f"{{each: words, {NOTE}}}", "setup.0.each: it must give a list"),
        (f"{{each: [1, 2, 3], {NOTE}}}, {{post: /api/folders, body: {{}}}}", "setup.1: "),
    ],
)
def test_a_problem_is_placed_at_the_entry_that_has_it(tmp_path, calls, problem):
    assert problem in problems(write_pack(tmp_path, GOOD, f"{GOOD}\nsetup: [{calls}]"))


def test_some_of_gives_different_items_in_any_order():
    def drawn(arguments, seed):
        return tuple(render(f"{{{{ range(4) | some_of({arguments}) }}}}", {"seed": seed, "draw": 0}))

    pairs = {drawn("'a', 2", seed) for seed in range(200)}
    assert pairs == {(one, other) for one in range(4) for other in range(4) if one != other}
    assert sorted(drawn("'a'", 1)) == [0, 1, 2, 3]
    with pytest.raises(MissingValue, match="fewer than 5"):
        drawn("'a', 5", 1)
