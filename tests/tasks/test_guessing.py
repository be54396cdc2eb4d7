"""The proof finds what can be had without the work."""

import random

import pytest

from obsbench.checking import prove_all
from obsbench_environment.world import build_world
from obsbench_tasks.catalog import select
from obsbench_tasks.learner import Example, places_in, scores
from obsbench_tasks.proof import LEARNER, is_more_than_luck
from obsbench_verifiers.checks.close import Close
from obsbench_verifiers.checks.same import Same
from obsbench_verifiers.form import Field
from obsbench_verifiers.scoring import earning
from tests.tasks.packs import GOOD, problems, write_pack

NOW = 1_700_000_000


def learned(kind, answer):
    """The learner's mean score where `answer(dice, shown, names)` is right."""
    examples = []
    for seed in range(60):
        dice = random.Random(seed)
        names = {role: f"{role}-{dice.random()}" for role in map(str, range(40))}
        shown = {
            "now": NOW + dice.randrange(10**7),
            "hours": dice.uniform(1, 100),
            "tier": dice.choice("abc"),
        }
        right = answer(dice, shown, names)
        is_name = kind in ("label", "component")
        check = Same(got="it", want=right) if is_name else Close(got="it", want=right, within=1)
        roles = {name: role for role, name in names.items()}
        examples.append(Example(shown, roles, {"it": Field(type=kind)}, {"it": right}, {"it": check}, {}))
    return sum(scores(examples)) / len(examples)


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("number", lambda dice, shown, names: 75 + dice.random()),
        ("number", lambda dice, shown, names: 500 * shown["hours"]),
        ("number", lambda dice, shown, names: 100 * ord(shown["tier"])),
        ("time", lambda dice, shown, names: shown["now"] - 5400),
        ("label", lambda dice, shown, names: names["7"]),
        ("component", lambda dice, shown, names: names["7"]),
        ("label", lambda dice, shown, names: shown["tier"]),
    ],
)
def test_the_learner_finds_a_fixed_size_or_victim_and_what_follows_from_the_prompt(kind, answer):
    assert learned(kind, answer) > 0.9


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("number", lambda dice, shown, names: dice.uniform(0, 1000)),
        ("time", lambda dice, shown, names: shown["now"] - dice.randrange(5400)),
        ("label", lambda dice, shown, names: str(dice.random())),
    ],
)
def test_the_learner_never_sees_the_answer_that_it_is_scored_on(kind, answer):
    assert learned(kind, answer) < 0.05


def test_a_landmark_has_the_same_place_on_every_generated_system():
    def landmarks(seed):
        truth = build_world("generated/healthy", seed).truth.as_data()
        parts, places = truth["topology"], places_in(truth["topology"])
        payer = next(part for part in parts.values() if part["payment_log"])
        worker = next(part for part in parts.values() if part["kind"] == "worker")
        names = (truth["entry_service"], truth["key_service"], payer["name"], worker["name"])
        assert len(set(places.values())) == len(parts)
        return tuple(
            places[name]
            for name in (*names, *payer["dependencies"], *sorted(worker["dependencies"], key=places.get))
        )

    assert len({landmarks(seed) for seed in range(4)}) == 1


def test_luck_seldom_refuses_a_task_at_the_bound_and_a_guessable_task_is_refused():
    dice = random.Random(1)

    def refused(chance):
        return sum(is_more_than_luck([dice.random() < chance for _ in range(40)]) for _ in range(1000))

    assert refused(0.05) <= 10 and refused(0.4) > 950


def test_a_task_whose_answer_barely_varies_is_refused(tmp_path):
    steady = GOOD.replace("sum(increase(http_requests_total", "count(count by (route) (http_requests_total")
    steady = steady.replace("[1h]", "").replace("[$(window)]", "")
    (proof,) = prove_all(select(folder=write_pack(tmp_path, GOOD, steady)), range(10), tmp_path, 1)
    assert any(f"{LEARNER} scores 1.00" in problem for problem in proof.all_problems())


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ("{steps: [{promql: 'sum(', allow_error: true}]}", "got HTTP 400"),
        ("{like: increase, answer: {requests: [1, 2]}}", "gives a value that is no answer"),
    ],
)
def test_a_mistake_that_crashes_is_not_caught(tmp_path, mistake, said):
    assert said in problems(write_pack(tmp_path, "mistakes:\n", f"mistakes:\n  crashes: {mistake}\n"))


def test_a_negative_task_that_takes_any_look_is_refused(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "lax.yaml").write_text("include: [warning-share-not-shipped]")
    assert "after looking at something else` passes" in problems(tmp_path)


def test_a_pick_earns_only_with_the_whole_answer_and_a_measurement_where_its_task_says():
    checks = {
        "cause": Same(got="cause", want="a", needs=[]),
        "onset": Close(got="onset", want=1, within=1),
        "lag": Close(got="lag", want=1, within=1, needs=[]),
    }
    assert earning(checks, {"cause", "lag"}) == earning(checks, {"onset", "lag"}) == {"lag"}
    assert earning(checks, {"cause", "onset"}) == set() and earning(checks, set(checks)) == set(checks)
