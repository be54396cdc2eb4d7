import pytest

from obsbench_language.errors import TaskError
from obsbench_tasks.catalog import select

PART = """
format: 1
tags: [easy]
scenarios: [healthy]
vars: {first: 1, second: 2}
prompt: How many?
answer: {n: count}
fit: [first]
checks: [{close: {got: n, want: 1, within: 0}}]
solutions: {count: {steps: [{promql: up}], answer: {n: 1}}}
mistakes: {two: {answer: {n: 2}}, three: {answer: {n: 3}}}
"""


def loaded(folder, **files):
    (folder / "metrics").mkdir()
    for name, text in files.items():
        (folder / "metrics" / f"{name}.yaml").write_text(text)
    return {task.id: task for task in select(folder=folder)}


def test_mappings_merge_checks_add_up_and_the_rest_is_replaced(tmp_path):
    own = """
include: [_part]
tests: Counting.
tags: [hard]
vars: {third: 3, first: 0}
fit: [third]
checks: [{looked: {}}]
solutions: {count: {then: [{promql: down}]}}
"""
    tasks = loaded(tmp_path, _part=PART, one=own, two="{include: One, scenarios: [bad-pod]}")
    assert list(tasks) == ["one", "two"]
    for task in tasks.values():
        assert list(task.vars.items()) == [("first", 0), ("second", 2), ("third", 3)]
        assert (task.tags, task.fit) == (["hard"], ["first", "third"])
        assert [kind for check in task.checks for kind in check] == ["close", "looked"]
        assert [step.promql for step in task.script("count").steps] == ["up", "down"]
    assert [task.scenarios for task in tasks.values()] == [["healthy"], ["bad-pod"]]


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("include: [one]", "goes in a circle"),
        ("include: [../metrics/one]", "names no file"),
        ("[a, list]", r"_part.yaml:1: an included file is a mapping"),
    ],
)
def test_a_bad_include_is_named(tmp_path, part, message):
    with pytest.raises(TaskError, match=message):
        loaded(tmp_path, _part=part, one="include: [_part]")
