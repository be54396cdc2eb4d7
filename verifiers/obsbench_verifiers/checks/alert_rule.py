"""`alert_rule`: a saved rule fires when it should, and only then, on histories that the agent never saw."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Annotated, ClassVar

from pydantic import Field, model_validator

from obsbench_environment.grafana.alerting import Evaluation, Instance
from obsbench_environment.grafana.bodies import as_object, as_text
from obsbench_environment.grafana.query.model import EXPRESSION_UIDS
from obsbench_environment.grafana.times import duration_seconds, prometheus_duration, rfc3339
from obsbench_verifiers.checks.alerts.condition import (
    EARLY_MINUTES,
    MINUTE,
    Condition,
    Course,
    Subject,
    subject_of,
)
from obsbench_verifiers.checks.alerts.histories import History, Wanted, histories
from obsbench_verifiers.checks.alerts.routing import USUAL_GROUP_WAIT, group_wait, receivers
from obsbench_verifiers.checks.alerts.rules import Rule, RuleSet
from obsbench_verifiers.checks.alerts.threshold import compared, require_prompt_recovery
from obsbench_verifiers.checks.alerts.trials import Incident
from obsbench_verifiers.checks.base import Case, Check, Finding, quote
from obsbench_verifiers.checks.saved import Wrong, failure, find_saved

# Every fault starts within this, and no routine scrape gap does.
REPLAYED_SECONDS = 330 * MINUTE


class AlertRule(Check):
    """Names an existing rule by `uid`, or a new one by its title."""

    revision: ClassVar[int] = 4

    uid: str | None = None
    title: str = ""
    folder: str | None = None
    condition: Condition
    # One with no fault is always added.
    histories: Annotated[Sequence[Wanted], Field(min_length=1)]
    # It must also cover subjects that do not exist yet, so it may not list them.
    any_subject: bool = False
    # Where the request says which the rule may read.
    datasources: Sequence[str] = ()
    # Of every alert that fires.
    labels: Mapping[str, str] = {}
    receiver: str | None = None
    # The rule may not name a contact point itself.
    by_policy: bool = False
    # The summary must say which subject it is about.
    summary: bool = False

    @model_validator(mode="after")
    def _names_one_rule(self) -> "AlertRule":
        if bool(self.uid) == bool(self.title):
            raise ValueError("it needs either `uid` or `title`")
        return self

    def expected(self, case: Case) -> str:
        condition = self.condition
        return (
            f"a rule {quote(self.uid or self.title)} that fires when {quote(condition.query[0])} has been "
            f"{'below' if condition.above is None else 'above'} {condition.threshold:g} "
            f"for {prometheus_duration(condition.wait)}"
        )

    def judge(self, case: Case) -> Finding:
        end = case.names["now"] // MINUTE * MINUTE
        minutes = range(end - REPLAYED_SECONDS, end + 1, MINUTE)
        try:
            rule = self._saved(case)
            self._require_form(rule)
            rules = RuleSet.of(rule, case.after["alert_rule"].values())
            for history in histories(case, self.histories, self.condition, minutes):
                self._replay(case, rules, history, minutes)
        except Wrong as wrong:
            return Finding(False, wrong.got, wrong.why)
        return Finding(True, "such a rule", "it fired when it should, and only then, on unseen histories")

    def _saved(self, case: Case) -> Rule:
        """A namesake that runs, in any folder, notifies people too. A paused draft does not."""
        alerting = {uid: rule for uid, rule in case.after["alert_rule"].items() if not rule.get("record")}
        state = {**case.after, "alert_rule": alerting}
        found = find_saved(state, "alert_rule", self.uid, self.title, self.folder)
        rule = min(found, key=lambda one: bool(one.get("isPaused")))
        for other in find_saved(state, "alert_rule", self.uid, self.title, None):
            is_rival = other in found or other["uid"] not in case.before["alert_rule"]
            if other is not rule and is_rival and not other.get("isPaused"):
                raise Wrong(f"a second rule {quote(other['title'])}", "one was asked for")
        return rule

    def _require_form(self, rule: Rule) -> None:
        if rule.get("isPaused"):
            raise Wrong("a paused rule", "it never fires")
        # A history need not last until its fault is over.
        if duration_seconds(kept := as_text(rule.get("keep_firing_for")) or "0s") > self.condition.grace:
            late = f"it must clear within {prometheus_duration(self.condition.grace)}"
            raise Wrong(f"a rule that keeps firing for {kept}", late)
        if self.condition.exact:
            require_prompt_recovery(rule, self.condition)
        read = {query["datasourceUid"] for query in rule["data"]} - set(EXPRESSION_UIDS)
        if self.datasources and not read <= set(self.datasources):
            raise Wrong(f"a rule on {quote(sorted(read))}", f"it may read {' and '.join(self.datasources)}")

    def _replay(self, case: Case, rules: RuleSet, history: History, minutes: range) -> None:
        rule, interval = rules.alert, rules.alert["interval"]
        evaluations = rules.replay(case.probe(history.key), minutes[0], minutes[-1])
        subjects = list(history.courses)
        examples: dict[Subject, Instance] = {}
        for index, time in enumerate(minutes):
            evaluation = evaluations[(time - minutes[0]) // interval]
            try:
                firing = _firing(evaluation, subjects)
                _require_due(firing, history.courses, index)
            except Wrong as wrong:
                where = f"at {rfc3339(time)} in {history.key[0]}, draw {history.key[1]}"
                raise Wrong(f"{wrong.got} ({where})", wrong.why) from None
            examples |= firing
        self._require_interval(interval)
        self._require_design(case, rules, history, evaluations, minutes)
        for subject, instance in examples.items():
            self._require_delivery(case, rule, subject, instance.labels)

    def _require_interval(self, interval: int) -> None:
        """A fault may happen to begin just before an evaluation, and the next one need not."""
        if interval > self.condition.delay + EARLY_MINUTES * MINUTE:
            late = f"it may be at most {prometheus_duration(self.condition.delay)} late"
            raise Wrong(f"a rule that is evaluated every {prometheus_duration(interval)}", late)

    def _require_pending_period(self, rule: Rule, is_plain: bool) -> None:
        """Fair readings may cross the threshold minutes apart, and any wait between them looks on time."""
        condition, interval = self.condition, rule["interval"]
        pending = math.ceil(duration_seconds(rule["for"]) / interval) * interval
        # A rule that is not plain may do its waiting in the query.
        least = condition.wait - EARLY_MINUTES * MINUTE if is_plain else 0
        if not least <= pending <= condition.wait + condition.delay:
            wanted = f"the condition must hold for {prometheus_duration(condition.wait)}"
            raise Wrong(f"a pending period of {rule['for']}", wanted)

    def _require_design(
        self, case: Case, rules: RuleSet, history: History, evaluations: Sequence[Evaluation], minutes: range
    ) -> None:
        """What firing at the right times does not show."""
        courses, subject, condition = history.courses, history.incident, self.condition
        if subject is None:
            return
        grafana = case.probe(history.key)
        incident = Incident(rules, grafana, condition, subject, courses, minutes)
        if plain := compared(rules.alert, condition, evaluations, courses, minutes):
            plain.require_threshold(condition, courses[subject].readings)
            plain.require_everyone(courses)
        else:
            incident.require_threshold()
        if condition.exact:
            self._require_pending_period(rules.alert, is_plain=plain is not None)
        incident.require_room_for_all()
        if self.any_subject:
            incident.require_no_list(case.names["truth"]["names"].values())

    def _require_delivery(self, case: Case, rule: Rule, subject: Subject, labels: Mapping[str, str]) -> None:
        if not self.labels.items() <= labels.items():
            raise Wrong(f"an alert labelled {quote(labels)}", f"it must have {quote(self.labels)}")
        if self.by_policy and rule.get("notification_settings"):
            raise Wrong("a rule with its own contact point", "it must go through the notification policies")
        if self.receiver:
            folder = case.after["folder"].get(rule["folderUID"], {}).get("title", "")
            policy = case.after["policy"]["root"]
            sent = {**labels, "grafana_folder": folder, "__alert_rule_uid__": rule["uid"]}
            reached = receivers(rule, policy, sent)
            if reached != {self.receiver}:
                raise Wrong(f"an alert that goes to {quote(sorted(reached))}", f"it is for {self.receiver}")
            if (held := group_wait(rule, policy, sent)) > max(self.condition.delay, USUAL_GROUP_WAIT):
                raise Wrong(f"a group wait of {held:g} s", "its notification would come too late")
        if self.summary:
            summary = as_text(as_object(rule.get("annotations")).get("summary"))
            actions = re.findall(r"\{\{([^{}]*[lL]abels[^{}]*)\}\}", summary)
            words = chain.from_iterable(re.findall(r"\w+", action) for action in actions)
            shows_all = any(action.strip(" -") in ("$labels", ".Labels") for action in actions)
            if not (shows_all or {labels.get(word) for word in words}.issuperset(subject)):
                raise Wrong(f"the summary {quote(summary)}", f"it does not name {' '.join(subject)}")


def _firing(evaluation: Evaluation, subjects: Sequence[Subject]) -> dict[Subject, Instance]:
    if evaluation.error:
        raise failure("an evaluation that", evaluation.error, evaluation.status)
    firing = {}
    for instance in evaluation.instances:
        if instance.state == "NoData":
            raise Wrong("a no-data alert", "that notifies someone, while no data was lost")
        if instance.state == "Alerting":
            subject = subject_of(instance.labels, subjects)
            if subject is None:
                raise Wrong(f"an alert labelled {quote(instance.labels)}", "it names no one thing in trouble")
            if subject in firing:
                raise Wrong(f"several alerts{_about(subject)}", "one was asked for")
            firing[subject] = instance
    return firing


def _require_due(firing: Mapping[Subject, Instance], courses: Mapping[Subject, Course], minute: int) -> None:
    for subject, course in courses.items():
        if subject in firing and not course.may_fire[minute]:
            raise Wrong(f"an alert{_about(subject)}", "the condition had not held, or not for long enough")
        if subject not in firing and course.must_fire[minute]:
            raise Wrong(f"no alert{_about(subject)}", "the condition had held for longer than allowed")


def _about(subject: Subject) -> str:
    return f" for {' '.join(subject)}" if subject else ""
