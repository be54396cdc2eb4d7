"""Finds where a rule works out the request's quantity, so that a replay can hold it at any level."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from obsbench_environment.grafana.alerting import Evaluation
from obsbench_environment.grafana.bodies import Json
from obsbench_environment.wire import Handler
from obsbench_verifiers.checks.alerts.condition import MINUTE, Condition, Flags, Subject, subject_of
from obsbench_verifiers.checks.alerts.offsets import brought_forward
from obsbench_verifiers.checks.alerts.rules import Rule, RuleSet, is_math, reads, text_of, with_text
from obsbench_verifiers.checks.alerts.terms import Term, terms_of

FEWEST_VALUES = 5
MOST_TERMS = 60
# As a share of the threshold: rounding, and no more.
EXACT = 1e-4
# A fair variant of a query is within the margin at this share of the minutes.
MOSTLY = 0.95

type Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Place:
    """A term whose value is `scale` times the quantity, plus `shift`, in the minutes in which it has one."""

    rule_uid: str
    ref_id: str
    term: Term
    scale: float
    shift: float
    present: Flags


@dataclass
class Search:
    """For one subject. `readings` has a row for each fair reading, and a column for each of `minutes`."""

    rules: RuleSet
    grafana: Handler
    condition: Condition
    subject: Subject
    subjects: Sequence[Subject]
    readings: Floats
    minutes: range
    # The seconds to take off each `offset` in the queries.
    lag: float = 0
    # The values of every term and node that was run.
    seen: list[Floats] = field(default_factory=list)
    # The subjects that any of those had a value for.
    covered: set[Subject | None] = field(default_factory=set)

    def places(self) -> list[Place]:
        """The earliest on each path, since any threshold is applied after them."""
        found: list[Place] = []
        derived: list[str] = []
        for rule in self.rules.rules:
            count = len(found)
            for math in (False, True):
                nodes = [node for node in rule["data"] if is_math(node) == math]
                if len(found) == count and not (math and _reads_any(rule, derived)):
                    for node in nodes:
                        found += self._among(terms_of(text_of(node)), rule, node, derived)
            if rule.get("record") and (len(found) > count or _reads_any(rule, derived)):
                derived.append(rule["record"]["metric"])
        return found

    def comes_close(self) -> bool:
        """Whether anything that the rule works out is the quantity in some unit, give or take the margin."""
        evaluations = self._run(self.rules.alert)
        nodes = (self._values(evaluations, node["refId"]) for node in self.rules.alert["data"])
        return any(self._is_close(values, row) for values in (*self.seen, *nodes) for row in self.readings)

    def _among(self, terms: Sequence[Term], rule: Rule, node: Json, derived: Sequence[str]) -> list[Place]:
        found: list[Place] = []
        for term in terms:
            if (term.over and found) or len(self.seen) >= MOST_TERMS:
                continue
            if any(reads(term.text, metric) for metric in derived):
                found += self._among(term.parts, rule, node, derived)
            elif inner := term.compares and self._among(term.parts, rule, node, derived):
                found += inner
            elif line := self._line(values := self._values_of(term, rule, node)):
                found.append(Place(rule["uid"], node["refId"], term, *line, np.isfinite(values)))
            elif not term.compares and np.isfinite(values).any():
                found += self._among(term.parts, rule, node, derived)
        return found

    def _values_of(self, term: Term, rule: Rule, node: Json) -> Floats:
        alone = with_text(node, term.text)
        if is_math(node):
            data = [alone if one is node else one for one in rule["data"]]
        else:
            instant = {"instant": True, "range": False, "queryType": "instant"}
            data = [alone | {"model": alone["model"] | instant}]
        states = {"noDataState": "OK", "execErrState": "OK"}
        evaluations = self._run({"data": data, "condition": node["refId"], **states})
        self.seen.append(self._values(evaluations, node["refId"]))
        return self.seen[-1]

    def _run(self, rule: Rule) -> list[Evaluation]:
        data = [_without_lag(node) for node in rule["data"]]
        variant = RuleSet({**rule, "data": data, "interval": MINUTE}, self.rules.recordings)
        variant = variant.rewritten(lambda _, node: brought_forward(text_of(node), self.lag))
        return variant.replay(self.grafana, self.minutes[0], self.minutes[-1])

    def _values(self, evaluations: Sequence[Evaluation], ref_id: str) -> Floats:
        values = np.full(len(self.minutes), np.nan)
        for index, evaluation in enumerate(evaluations):
            numbers = evaluation.numbers.get(ref_id, ())
            about = [subject_of(dict(number.labels), self.subjects) for number in numbers]
            self.covered.update(about)
            own = [number.value for number, one in zip(numbers, about, strict=True) if one == self.subject]
            if own:  # of several, such as one for each pod, the first shows that this is not the quantity
                values[index] = np.nan if own[0] is None else own[0]
        return values

    def _line(self, values: Floats) -> tuple[float, float] | None:
        for row in self.readings:
            both = np.isfinite(values) & np.isfinite(row)
            own, wanted = values[both], row[both]
            if min(len(set(own)), len(set(wanted))) < FEWEST_VALUES or np.abs(own).max() > 1e100:
                continue
            scale, shift = np.polyfit(wanted, own, 1)
            if np.abs(own - scale * wanted - shift).max() <= abs(EXACT * scale * self.condition.threshold):
                return float(scale), float(shift)
        return None

    @np.errstate(all="ignore")
    def _is_close(self, values: Floats, row: Floats) -> bool:
        """A rule may stay up to a minute behind, as many do to wait for late data."""
        both = np.isfinite(values) & np.isfinite(row)
        now, before = row[both], np.concatenate([row[:1], row[:-1]])[both]
        allowed = np.maximum(self.condition.band, self.condition.margin * np.abs(now))
        low, high = np.fmin(now, before) - allowed, np.fmax(now, before) + allowed
        scaled = (values[both] / 10.0**power for power in range(-3, 4))
        return len(now) >= FEWEST_VALUES and any(
            np.mean((low <= one) & (one <= high)) >= MOSTLY for one in scaled
        )


def _without_lag(node: Json) -> Json:
    """A query may wait up to a minute for late data, and would then read other scrapes than the reference."""
    window = node.get("relativeTimeRange") or {}
    if not 0 < (lag := window.get("to") or 0) <= MINUTE:
        return node
    return node | {"relativeTimeRange": {"from": window["from"] - lag, "to": 0}}


def _reads_any(rule: Rule, metrics: Sequence[str]) -> bool:
    return any(reads(text_of(node), metric) for node in rule["data"] for metric in metrics)


def held_at(rules: RuleSet, places: Sequence[Place], level: float) -> RuleSet:
    def text(rule: Rule, node: Json) -> str:
        written = text_of(node)
        here = (one for one in places if (one.rule_uid, one.ref_id) == (rule["uid"], node["refId"]))
        for place in sorted(here, key=lambda one: -one.term.start):
            held = place.term.held_at(place.scale * level + place.shift)
            written = written[: place.term.start] + held + written[place.term.end :]
        return written

    return rules.rewritten(text)
