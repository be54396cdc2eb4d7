"""Short replays of a changed rule, for what no history shows: where its threshold is, and whom it watches."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from obsbench_environment.grafana.alerting.matchers import from_parts, matches
from obsbench_environment.stores.parsing import unquote
from obsbench_environment.wire import Handler, HttpError
from obsbench_verifiers.checks.alerts.condition import (
    MINUTE,
    Condition,
    Course,
    Subject,
    is_count,
    subject_of,
)
from obsbench_verifiers.checks.alerts.offsets import lag_of
from obsbench_verifiers.checks.alerts.quantity import FEWEST_VALUES, MOST_TERMS, Search, held_at
from obsbench_verifiers.checks.alerts.rules import RuleSet, text_of
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.saved import Wrong

# The minutes around the alert in which the rule's terms are compared with the reference.
BEFORE, AFTER = 40, 20
NEWCOMER = "newcomer"
_MATCHER = re.compile(r"""(?<=\w)\s*+(=~?)\s*+("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)""")
# Unless it has a grouping, before or after, with which it only picks among one subject's series.
_FEW = re.compile(r"\b(?:topk|bottomk)\s*+\(\s*+([0-9]{1,9})\s*+,(?!.*\)\s*+(?:by|without)\b)", re.DOTALL)
_NUMBER = re.compile(r"(?<![\w.])[0-9]*\.?[0-9]+(?![\w.])")


@dataclass(frozen=True)
class Incident:
    """One subject of a history, at the first minute in which it must have an alert."""

    rules: RuleSet
    grafana: Handler
    condition: Condition
    subject: Subject
    courses: Mapping[Subject, Course]
    minutes: range

    @property
    def subjects(self) -> list[Subject]:
        return list(self.courses)

    @property
    def _due(self) -> int:
        return int(self.courses[self.subject].must_fire.argmax())

    def require_threshold(self) -> None:
        """The quantity is held just short of the margin, then just past it."""
        span = slice(max(self._due - BEFORE, 0), self._due + AFTER)
        condition, readings = self.condition, self.courses[self.subject].readings[:, span]
        if not condition.band or len(set(readings[np.isfinite(readings)])) < FEWEST_VALUES:
            return
        minutes = self.minutes[span]
        # As it is written first, since a short offset may be part of the quantity, as in `x - x offset 1m`.
        searches = [
            Search(self.rules, self.grafana, condition, self.subject, self.subjects, readings, minutes, lag)
            for lag in sorted({0, lag_of(self.rules)})
        ]
        for search in searches:
            if places := search.places():
                break
        else:
            if condition.exact:
                self._require_likeness(searches)
            return
        if len(search.seen) < MOST_TERMS:
            self._require_everyone(search.covered, span)
        # Where the rule falls back on another source, holding what was found would not hold the quantity.
        due = self._due - span.start
        if not np.any([place.present[due] for place in places]):
            return
        quiet, loud = condition.levels(readings)
        wanted = f"its threshold must be {condition.threshold:g}"
        if self._fires(held_at(self.rules, places, quiet)):
            raise Wrong(f"an alert at a steady {quiet:.4g}", wanted)
        if not self._fires(held_at(self.rules, places, loud)):
            raise Wrong(f"no alert at a steady {loud:.4g}", wanted)

    def _require_likeness(self, searches: Sequence[Search]) -> None:
        """With neither the quantity nor its threshold, a rule may still be another way to say the same."""
        limit, close = self.condition.threshold, any(search.comes_close() for search in searches)
        if not close and self._states([limit]):
            got = quote([text for text in self.rules.texts() if text])
            raise Wrong(f"the queries {got}", f"they do not come to {quote(self.condition.query[0])}")
        # Of a share, the rest may be compared. Of a count, `>= 7` says what `> 6` does.
        if close and not self._states([limit, 1 - limit, *[limit + 1] * is_count(searches[0].readings)]):
            raise Wrong("a comparison with another number", f"its threshold must be {limit:g}")

    def _require_everyone(self, covered: Collection[Subject | None], span: slice) -> None:
        """What reads zero may be missing from a rule, as a service with no errors has no series of them."""
        for subject, course in self.courses.items():
            readings = course.readings[:, span]
            if subject not in covered and np.all(np.abs(readings) > 0, axis=0).sum() >= FEWEST_VALUES:
                raise Wrong(f"a rule that never looks at {' '.join(subject)}", "it must cover that too")

    def require_room_for_all(self) -> None:
        """A history has one subject in trouble, and another day may have all of them."""
        for found in _FEW.finditer(" ".join(self.rules.texts())):
            if int(found[1]) < len(self.courses) and not _FEW.search(self.condition.query[0]):
                raise Wrong(f"a rule that alerts on at most {found[1]}", "each one in trouble needs an alert")

    def require_no_list(self, components: Collection[str]) -> None:
        """Takes the subject for a new one: matchers that know it only by its name no longer match."""
        pairs = []
        for value in self.subject:
            name = max((one for one in components if one in value), key=len, default=value)
            pairs += [(value, value.replace(name, NEWCOMER)), (name, NEWCOMER)]
        lists = []

        def blinded(matcher: re.Match[str]) -> str:
            try:
                wanted = from_parts("a", matcher[1], unquote(matcher[2]))
            except (ValueError, HttpError):
                return matcher[0]
            if not any(matches(wanted, {"a": old}) and not matches(wanted, {"a": new}) for old, new in pairs):
                return matcher[0]
            lists.append(matcher[2])
            return f'="{NEWCOMER}"'

        variant = self.rules.rewritten(lambda rule, node: _MATCHER.sub(blinded, text_of(node)))
        if lists and not self._fires(variant):
            raise Wrong(f"a rule for only {quote(lists[0][1:-1])}", "it must cover those that come later too")

    def _fires(self, variant: RuleSet) -> bool:
        due, interval = self.minutes[self._due], variant.alert["interval"]
        start = due - self.condition.wait - self.condition.delay - 2 * MINUTE
        last = variant.replay(self.grafana, start - (start - self.minutes[0]) % interval, due)[-1]
        return any(subject_of(one.labels, self.subjects) == self.subject for one in last.firing)

    def _states(self, limits: Collection[float]) -> bool:
        """Whether one of them is written in the rule, in any unit."""
        models = str([node["model"] for rule in self.rules.rules for node in rule["data"]])
        numbers = np.array([float(text) for text in _NUMBER.findall(models)])
        wanted = np.outer(np.abs(list(limits)), 10.0 ** np.arange(-3, 4)).ravel()
        return bool(np.isclose(numbers[:, None], wanted, rtol=self.condition.margin, atol=0).any())
