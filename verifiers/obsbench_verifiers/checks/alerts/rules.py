"""A saved alert rule together with the recording rules that it reads, and variants of the two."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from obsbench_environment.grafana.alerting import Evaluation, replay_rule
from obsbench_environment.grafana.bodies import Json, as_object, as_text
from obsbench_environment.grafana.query.model import EXPRESSION_UIDS
from obsbench_environment.wire import Handler
from obsbench_verifiers.checks.alerts.thinning import thinned

type Rule = Mapping[str, Any]


def is_math(node: Json) -> bool:
    return node["datasourceUid"] in EXPRESSION_UIDS and as_object(node.get("model")).get("type") == "math"


def text_of(node: Json) -> str:
    """A node's PromQL, LogQL or math. Empty for any other kind."""
    return as_text(as_object(node.get("model")).get("expression" if is_math(node) else "expr"))


def with_text(node: Json, text: str) -> Json:
    if text == text_of(node):
        return node
    return node | {"model": node["model"] | {"expression" if is_math(node) else "expr": text}}


def reads(text: str, metric: str) -> bool:
    return bool(re.search(rf"(?<![\w:]){re.escape(metric)}(?![\w:])", text))


@dataclass(frozen=True)
class RuleSet:
    alert: Rule
    # Each comes after those that it reads.
    recordings: Sequence[Rule] = ()

    @classmethod
    def of(cls, alert: Rule, saved: Iterable[Rule]) -> "RuleSet":
        unread, found, readers = [rule for rule in saved if rule.get("record")], list[Rule](), [alert]
        while readers:
            text = " ".join(text_of(node) for rule in readers for node in rule["data"])
            readers = [rule for rule in unread if reads(text, rule["record"]["metric"])]
            unread = [rule for rule in unread if rule not in readers]
            found = readers + found
        return cls(thinned(alert), [thinned(rule) for rule in found])

    @property
    def rules(self) -> list[Rule]:
        return [*self.recordings, self.alert]

    def texts(self) -> Iterator[str]:
        return (text_of(node) for rule in self.rules for node in rule["data"])

    def rewritten(self, text: Callable[[Rule, Json], str]) -> "RuleSet":
        *recordings, alert = (
            {**rule, "data": [with_text(node, text(rule, node)) for node in rule["data"]]}
            for rule in self.rules
        )
        return RuleSet(alert, recordings)

    def replay(self, grafana: Handler, start: int, end: int) -> list[Evaluation]:
        return replay_rule(grafana, self.alert, self.alert["interval"], start, end, self.recordings)
