"""The operators' semantics are pinned through PromQL. These check the numerics against plain Python."""

import json
import math
import statistics

import numpy as np
import pytest

from obsbench_environment.stores import vectors
from obsbench_environment.stores.vectors import EvaluationError, Grid, Grouping, Matching


def grid(*rows):
    """Each row is (labels, values), with None for a step at which the series is absent."""
    present = np.array([[value is not None for value in values] for _, values in rows])
    return Grid([labels for labels, _ in rows], np.array([values for _, values in rows], float), present)


def table(result):
    body = json.loads(vectors.matrix_json(result, np.arange(result.steps) * 1000))
    return [(series["metric"], {time: float(value) for time, value in series["values"]}) for series in body]


@pytest.mark.parametrize(
    ("value", "prometheus", "loki"),
    [
        (1.0, "1", "1"),
        (-0.0, "-0", "-0"),
        (10.05, "10.05", "10.05"),
        (1e-6, "0.000001", "0.000001"),
        (1.5e-7, "1.5e-07", "0.00000015"),
        (1e20, "1" + "0" * 20, "1" + "0" * 20),
        (1e21, "1e+21", "1" + "0" * 21),
        (math.nan, "NaN", "NaN"),
        (math.inf, "+Inf", "+Inf"),
        (-math.inf, "-Inf", "-Inf"),
    ],
)
def test_floats_are_spelled_as_go_spells_them(value, prometheus, loki):
    for exponents, text in ((True, prometheus), (False, loki)):
        one = grid(({}, [value]))
        assert json.loads(vectors.vector_json(one, 1500, exponents))[0]["value"] == [1.5, text]
        assert json.loads(vectors.matrix_json(one, np.array([-1500]), exponents))[0]["values"] == [
            [-1.5, text]
        ]


def test_any_float_survives_rendering():
    random = np.random.RandomState(1)
    values = random.standard_normal((7, 3000)) * 10.0 ** random.randint(-25, 25, (7, 3000))
    whole = Grid([{"row": str(row)} for row in range(7)], values, random.random_sample(values.shape) < 0.8)
    for row, (_, samples) in enumerate(table(whole)):
        assert samples == {step: values[row, step] for step in np.flatnonzero(whole.present[row])}


@pytest.mark.parametrize(
    ("operator", "plain"),
    [
        ("sum", math.fsum),
        ("avg", statistics.fmean),
        ("min", min),
        ("count", len),
        ("stddev", statistics.pstdev),
    ],
)
def test_aggregations_agree_with_exact_arithmetic(operator, plain):
    random = np.random.RandomState(2)
    values = random.choice([1e18, -1e18, 0.1, 3.0, -7.5], (30, 40))
    present, groups = random.random_sample(values.shape) < 0.6, random.randint(0, 6, 30)
    whole = Grid(
        [{"group": str(group), "row": str(row)} for row, group in enumerate(groups)], values, present
    )
    result = table(vectors.aggregate(operator, whole, Grouping(("group",))))
    assert len(result) == len(set(groups))
    for labels, samples in result:
        members = present & (groups == int(labels["group"]))[:, None]
        wanted = {
            step: plain(values[members[:, step], step].tolist()) for step in np.flatnonzero(members.any(0))
        }
        assert samples == pytest.approx(wanted, rel=1e-9)


def test_series_that_take_turns_may_share_a_match_group():
    many = grid(({"pod": "a"}, [1, 2, None]))
    versions = grid(({"pod": "a", "v": "1"}, [10, None, 5]), ({"pod": "a", "v": "2"}, [None, 20, 5]))
    on_pod = Grouping(("pod",))
    assert table(vectors.binary("*", many, versions, Matching(on_pod))) == [({"pod": "a"}, {0: 10, 1: 40})]
    assert table(vectors.binary("*", many, versions, Matching(on_pod, "left", ("v",)))) == [
        ({"pod": "a", "v": "1"}, {0: 10}),
        ({"pod": "a", "v": "2"}, {1: 40}),
    ]
    with pytest.raises(EvaluationError, match="found duplicate series"):
        vectors.binary("*", grid(({"pod": "a"}, [1, 2, 3])), versions, Matching(on_pod))
