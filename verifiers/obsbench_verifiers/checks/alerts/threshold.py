"""Reads a rule's threshold, where that can be done with certainty.

A fault often jumps far past a threshold, so that firing alone would not tell 5% from 10%.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from obsbench_environment.grafana.alerting import Evaluation
from obsbench_environment.grafana.bodies import as_list, as_object, as_text
from obsbench_verifiers.checks.alerts.condition import MINUTE, Condition, Course, Subject, subject_of

FEWEST_VALUES = 10
_COMPARISON = re.compile(r"\s*\$\{?(\w+)\}?\s*[<>]=?\s*([0-9]{0,20}\.?[0-9]{1,20})\s*")


def _comparison(rule: Mapping[str, Any]) -> tuple[str, float] | None:
    """The refId that the rule's condition compares with a number, and that number."""
    nodes = map(as_object, as_list(rule.get("data")))
    model = next(
        (as_object(one.get("model")) for one in nodes if one.get("refId") == rule.get("condition")), {}
    )
    expression = as_text(model.get("expression"))
    if model.get("type") == "math" and (match := _COMPARISON.fullmatch(expression)):
        return match[1], float(match[2])
    if model.get("type") == "threshold":
        for condition in as_list(model.get("conditions"))[:1]:
            evaluator = as_object(as_object(condition).get("evaluator"))
            for limit in as_list(evaluator.get("params"))[:1]:
                if evaluator.get("type") in ("gt", "gte", "lt", "lte") and isinstance(limit, int | float):
                    return expression.removeprefix("$"), limit
    return None


def threshold_of(
    rule: Mapping[str, Any],
    condition: Condition,
    evaluations: Sequence[Evaluation],
    courses: Mapping[Subject, Course],
    minutes: range,
) -> float | None:
    """In the reference's unit. None unless what the rule compares is a multiple of the first reading."""
    if (comparison := _comparison(rule)) is None:
        return None
    pairs, subjects = [], list(courses)
    named = cache(lambda labels: subject_of(dict(labels), subjects))
    for evaluation in (one for one in evaluations if one.time in minutes):
        for number in evaluation.numbers.get(comparison[0], ()):
            subject = named(number.labels)
            if subject is not None and number.value is not None:
                minute = (evaluation.time - minutes[0]) // MINUTE
                pairs.append((number.value, courses[subject].readings[0, minute]))
    values = np.array(pairs).reshape(-1, 2)
    own, wanted = values[np.isfinite(values).all(axis=1) & (values[:, 1] != 0)].T
    # Without values on the quiet side, the query may have a threshold of its own.
    if len(set(wanted)) < FEWEST_VALUES or not (condition.excess(wanted) < -condition.band).any():
        return None
    scale = float(np.median(own / wanted))
    return (
        comparison[1] / scale if scale > 0 and np.allclose(own / wanted, scale, rtol=0.005, atol=0) else None
    )
