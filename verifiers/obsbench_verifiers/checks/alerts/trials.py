"""Short replays of a changed rule, for what no history shows: where its threshold is, and whom it watches."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from obsbench_environment.grafana.alerting.matchers import from_parts, matches
from obsbench_environment.stores.parsing import unquote
from obsbench_environment.wire import Handler, HttpError
from obsbench_verifiers.checks.alerts.condition import MINUTE, Condition, Course, Subject, subject_of
from obsbench_verifiers.checks.alerts.quantity import FEWEST_VALUES, Search, held_at
from obsbench_verifiers.checks.alerts.rules import RuleSet, text_of
from obsbench_verifiers.checks.base import quote
from obsbench_verifiers.checks.saved import Wrong

# The minutes around the alert in which the rule's terms are compared with the reference.
BEFORE, AFTER = 40, 20
NEWCOMER = "newcomer"
_MATCHER = re.compile(r"""(?<=\w)\s*+(=~?)\s*+("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)""")
_NUMBER = re.compile(r"(?<![\w.])[0-9]*\.?[0-9]+(?![\w.])")


@dataclass(frozen=True)
class Incident:
    """One subject of a history, at the first minute in which it must have an alert."""

    rules: RuleSet
    grafana: Handler
    condition: Condition
    subject: Subject
    subjects: Sequence[Subject]
    course: Course
    minutes: range

    @property
    def _due(self) -> int:
        return int(self.course.must_fire.argmax())

    def require_threshold(self) -> None:
        """The quantity is held just short of the margin, then just past it."""
        span = slice(max(self._due - BEFORE, 0), self._due + AFTER)
        condition, readings = self.condition, self.course.readings[:, span]
        if not condition.band or len(set(readings[np.isfinite(readings)])) < FEWEST_VALUES:
            return
        search = Search(
            self.rules, self.grafana, condition, self.subject, self.subjects, readings, self.minutes[span]
        )
        if not (places := search.places()):
            if condition.exact and self._states_threshold() and not search.comes_close():
                got = quote([text for text in self.rules.texts() if text])
                raise Wrong(f"the queries {got}", f"they do not come to {quote(condition.query[0])}")
            return
        quiet, loud = condition.levels(readings)
        wanted = f"its threshold must be {condition.threshold:g}"
        if self._fires(held_at(self.rules, places, quiet)):
            raise Wrong(f"an alert at a steady {quiet:.4g}", wanted)
        if not self._fires(held_at(self.rules, places, loud)):
            raise Wrong(f"no alert at a steady {loud:.4g}", wanted)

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

    def _states_threshold(self) -> bool:
        """In any unit. A rule that compares with some other number may be another way to say the same."""
        models = str([node["model"] for rule in self.rules.rules for node in rule["data"]])
        numbers = np.array([float(text) for text in _NUMBER.findall(models)])
        wanted = abs(self.condition.threshold) * 10.0 ** np.arange(-3, 4)
        return bool(np.isclose(numbers[:, None], wanted, rtol=self.condition.margin, atol=0).any())
