"""What the numbers of a replay say of a rule that plainly compares one node with a number.

A fault often jumps far past a threshold, so that firing alone would not tell 5% from 10%.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.grafana.alerting import Evaluation
from obsbench_environment.grafana.bodies import Json, as_list, as_object, as_text
from obsbench_verifiers.checks.alerts.condition import (
    MINUTE,
    ROUNDING,
    Condition,
    Course,
    Subject,
    subject_of,
)
from obsbench_verifiers.checks.alerts.rules import Rule
from obsbench_verifiers.checks.saved import Wrong

FEWEST_VALUES = 10
_COMPARISON = re.compile(r"\s*\$\{?(\w+)\}?\s*[<>](=?)\s*([0-9]{0,20}\.?[0-9]{1,20})\s*")


def condition_model(rule: Rule) -> Json:
    nodes = map(as_object, as_list(rule.get("data")))
    return next(
        (as_object(one.get("model")) for one in nodes if one.get("refId") == rule.get("condition")), {}
    )


def _limit(evaluator: object) -> float | None:
    is_plain = as_object(evaluator).get("type") in ("gt", "gte", "lt", "lte")
    first = next(iter(as_list(as_object(evaluator).get("params"))), None)
    return first if is_plain and isinstance(first, int | float) else None


def require_prompt_recovery(rule: Rule, condition: Condition) -> None:
    """A recovery threshold far from the rule's own keeps an alert up for as long as the value is between."""
    for written in map(as_object, as_list(condition_model(rule).get("conditions"))[:1]):
        limit, recovery = _limit(written.get("evaluator")), _limit(written.get("unloadEvaluator"))
        if limit is None or recovery is None:
            continue
        gap = limit - recovery if written["evaluator"]["type"].startswith("g") else recovery - limit
        if gap > condition.margin * abs(limit) + ROUNDING:
            raise Wrong(
                f"a recovery threshold of {recovery:g}", f"it must clear once it is back at {limit:g}"
            )


def _comparison(rule: Rule) -> tuple[str, float, bool] | None:
    """The refId that the rule's condition compares with a number, that number, and whether equal counts."""
    model = condition_model(rule)
    expression = as_text(model.get("expression"))
    if model.get("type") == "math" and (match := _COMPARISON.fullmatch(expression)):
        return match[1], float(match[3]), bool(match[2])
    if model.get("type") == "threshold":
        for condition in as_list(model.get("conditions"))[:1]:
            evaluator = as_object(as_object(condition).get("evaluator"))
            if (limit := _limit(evaluator)) is not None:
                return expression.removeprefix("$"), limit, evaluator["type"].endswith("e")
    return None


@dataclass(frozen=True)
class Compared:
    """The rule compares a multiple of the reference with `limit`, which is in the reference's unit."""

    limit: float
    inclusive: bool
    # For each subject, the reference's values at the minutes in which the rule had one.
    seen: Mapping[Subject, Sequence[float]]

    def require_threshold(self, condition: Condition, readings: NDArray[np.float64]) -> None:
        """Of a count, `>= 7` says what `> 6` does."""
        own = condition.excess(np.array(self.limit))
        quiet, loud = condition.excess(np.array(condition.levels(readings)))
        if own < quiet or own > loud or (own == loud and condition.band and not self.inclusive):
            raise Wrong(f"a threshold that comes to {self.limit:.4g}", f"it must be {condition.threshold:g}")

    def require_everyone(self, courses: Mapping[Subject, Course]) -> None:
        """It has no value for a subject, though it has for others that read as much and as little."""
        values = [value for values in self.seen.values() for value in values if value]
        least, most = min(values), max(values)
        for subject, course in courses.items():
            between = np.all((course.readings > least) & (course.readings < most), axis=0)
            if subject not in self.seen and between.sum() >= FEWEST_VALUES:
                raise Wrong(f"a rule that never looks at {' '.join(subject)}", "it must cover that too")


def compared(
    rule: Rule,
    condition: Condition,
    evaluations: Sequence[Evaluation],
    courses: Mapping[Subject, Course],
    minutes: range,
) -> Compared | None:
    """None unless what the rule compares is a multiple of the first reading."""
    if (comparison := _comparison(rule)) is None:
        return None
    ref_id, limit, inclusive = comparison
    pairs, subjects = [], list(courses)
    seen: dict[Subject, list[float]] = {}
    named = cache(lambda labels: subject_of(dict(labels), subjects))
    for evaluation in (one for one in evaluations if one.time in minutes):
        for number in evaluation.numbers.get(ref_id, ()):
            if (subject := named(number.labels)) is not None and number.value is not None:
                reading = courses[subject].readings[0, (evaluation.time - minutes[0]) // MINUTE]
                pairs.append((number.value, reading))
                seen.setdefault(subject, []).extend([reading] if math.isfinite(reading) else [])
    values = np.array(pairs).reshape(-1, 2)
    own, wanted = values[np.isfinite(values).all(axis=1) & (values[:, 1] != 0)].T
    # The query may have a threshold of its own, unless it gives values on both sides of the request's.
    excess = condition.excess(wanted)
    if len(set(wanted)) < FEWEST_VALUES or excess.min() >= -condition.band or excess.max() <= condition.band:
        return None
    scale = float(np.median(own / wanted))
    if scale > 0 and np.allclose(own / wanted, scale, rtol=0.005, atol=0):
        return Compared(float(f"{limit / scale:.9g}"), inclusive, seen)
    return None
